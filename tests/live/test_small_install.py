"""What the small install offers works without the libraries that it leaves out. `.ci/run` also really installs it."""

import re
import shutil
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import tck

ROOT = Path(__file__).parents[2]
REPLACED = {"onnxruntime-gpu", "pillow-heif"}  # by a lighter build of the same library


@pytest.fixture
def small(run):
    """Runs a command in which those libraries cannot be imported, and gives its output and its errors."""
    asked_for = set(re.findall(r'"([\w-]+)"', (ROOT / "exports/runtime/setup.py").read_text()))
    everything = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    left_out = {re.split(r"[^\w-]", line)[0] for line in everything} - asked_for - REPLACED
    modules = [
        module
        for module, owners in packages_distributions().items()
        if {owner.lower().replace("_", "-") for owner in owners} & left_out
    ]
    assert {"tensorflow", "scipy", "sklearn"} <= set(modules)
    hiding = f"import sys\nsys.modules.update(dict.fromkeys({modules!r}))"
    return lambda *arguments: run.process(*arguments, before=hiding).communicate()


@pytest.mark.parametrize("exported", [False, True])
def test_running_a_model_needs_nothing_more(small, finding, trained, files, tmp_path, exported):
    finder, namer = (
        tck.export(folder, tmp_path / f"{number}.onnx")["path"] if exported else folder
        for number, folder in enumerate((finding / "model", trained("pretrained")))
    )
    belt = (finder, finding / "belt.mp4", "--line", "200,0,200,256")
    output, errors = small("watch", *belt, "--keep", tmp_path / "kept", "--port", 0)
    assert output.count('"crossed"') == 4, errors
    output, errors = small("find", *belt, "--annotate", tmp_path / "found.mp4")
    assert "block-1\t2" in output, errors
    output, errors = small("predict", namer, files / "video.mp4", "--segments", "--threshold", 0)
    assert "plain" in output, errors
    output, errors = small("evaluate", finder, finding / "scenes")
    assert "mAP50" in output, errors
    shutil.copytree(files / "new", shutil.copytree(files / "test", tmp_path / "test"), dirs_exist_ok=True)
    output, errors = small("evaluate", namer, tmp_path / "test")
    assert re.search(r"never taught.* of 6;", output), errors


def test_another_command_says_what_to_install(small, files, tmp_path):
    _, errors = small("train", files / "photos", "-o", tmp_path / "model")
    assert "Install all of tck" in errors
    assert "Traceback" not in errors
    assert not (tmp_path / "model").exists()
