import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tck
from tck.base.devices import CUDA, open_session
from tck.media.paths import media_under

PYTHON = os.environ.get("TCK_BARE_PYTHON", sys.executable)  # .ci/run makes one without TensorFlow or tck


def script(name, *arguments):
    command = [PYTHON, Path(__file__).parents[2] / "exports" / name, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result, [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def exported(model, tmp_path_factory):
    return tck.export(model, tmp_path_factory.mktemp("exported") / "m.onnx")["path"]


@pytest.mark.parametrize("name", ["classify_images.py", "classify_kdtree.py"])
def test_image_scripts_agree_with_predict(own_model, files, tmp_path, name):
    tck.add(own_model, files / "new")
    file = tck.export(own_model, tmp_path / "m.onnx", embedder_only="kdtree" in name)["path"]
    Image.open(files / "test/plain/5.png").resize((700, 500)).convert("RGBA").save(tmp_path / "large.png")
    (tmp_path / "bad.png").write_text("no")
    images = [*media_under(files / "test"), *media_under(files / "new"), tmp_path / "large.png"]
    result, records = script(name, file, tmp_path / "bad.png", *images)
    expected = tck.predict(own_model, images)
    assert (result.returncode, result.stderr.count("bad.png: ")) == (1, 1)
    assert [record["label"] for record in records] == [record["label"] for record in expected]
    assert np.allclose([r["confidence"] for r in records], [r["confidence"] for r in expected], atol=1e-3)


def test_the_video_script_labels_every_nth_frame(exported, files, names):
    _, records = script("classify_video.py", exported, files / "video.mp4", "--every", 36)
    assert [(record["time"], record["label"]) for record in records] == list(
        zip((0, 3, 6, 9), names.values(), strict=True)
    )


def test_the_latency_script_reports_and_never_falls_back_silently(exported):
    (timing,) = script("latency.py", exported, "--runs", 3, "--size", "64x48", "--device", "cpu")[1]
    assert timing["provider"] == "CPUExecutionProvider"
    assert timing["median_ms"] > 0
    if CUDA not in open_session(Path(exported)).get_providers():
        result, _ = script("latency.py", exported, "--device", "cuda")
        assert result.returncode == 1
        assert "Install an NVIDIA driver" in result.stderr
