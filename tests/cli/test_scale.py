import numpy as np
import pytest

import tck
from tck.base.devices import open_session, session_runner
from tck.deploy.saved_model import load_saved_model
from tck.media.images import read_image
from tck.media.paths import media_under

FORCED = (
    "descriptors.codebook = 32\ncascade.check = false\n[[cascade.layers]]\nwidth = 12\n[[cascade.layers]]\nwidth = 5\n"
)


@pytest.mark.parametrize("flags", [("--features", "phog,sift,centrist", "--size", 64), ("--steps", 5, "--size", 32)])
def test_both_exports_carry_the_cascade(files, run, tmp_path, flags):
    (tmp_path / "c.toml").write_text(FORCED)
    model = tmp_path / "m"
    photos = media_under(files / "photos")
    by_hand = flags[0] == "--features"
    run("train", files / "test", *flags, "--scale", "--config", tmp_path / "c.toml", "-o", model)
    facts = tck.info(model)
    assert (facts["scale_layers"], facts["embedding"]) == (2, 5)
    assert tck.evaluate(model, files / "photos")["accuracy"] == 1

    assert ("input is 'features'" in run("export", model, "--onnx").stdout) == by_hand
    run("export", model, "--saved-model")
    inputs = tck.features(model, photos) if by_hand else np.stack([*map(read_image, photos)])
    for graph in (session_runner(open_session(tmp_path / "m.onnx")), load_saved_model(tmp_path / "m.savedmodel")):
        assert [facts["classes"][best] for best in graph(inputs)["scores"].argmax(axis=1)] == [
            p.parent.name for p in photos
        ]
    assert len(tck.add(model, files / "new")["classes"]) == 6


def test_scale_says_when_there_are_too_few_labels(files, run, tmp_path):
    assert (
        "too few labels" in run("train", files / "photos", "--features", "phog", "--scale", "-o", tmp_path / "m").stderr
    )
    assert tck.info(tmp_path / "m")["scale_layers"] == 0


def test_multi_label_tables_are_scored_by_average_precision(files, names, run, tmp_path):
    for folder in ("test", "photos"):
        rows = [
            f'"{str(path).replace(chr(34), chr(34) * 2)}",{label}'
            for number, name in names.items()
            for path in media_under(files / folder / name)
            for label in (f"block-{number}", "odd" if number % 2 else "even")
        ]
        (tmp_path / f"{folder}.csv").write_text("\n".join(["path,label", *rows]))
    train = ("train", tmp_path / "test.csv", "--features", "phog", "-o", tmp_path / "m")
    assert "--multi-label" in run.fails(*train)
    run(*train, "--multi-label")
    assert run.json("evaluate", tmp_path / "m", tmp_path / "photos.csv")[0]["mean_average_precision"] > 0.95
    scores = tck.predict(tmp_path / "m", files / "photos/plain")[0]["scores"]
    assert {name for name, score in scores.items() if score > 0.5} == {"block-1", "odd"}
    run("export", tmp_path / "m")
