"""The first promise: the keys and names that the docs show are there, for a new model and for a released one."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import tck

FORMAT_1 = Path(__file__).parent / "format-1"
KEYS = {
    "info": "path format_version classes embedder size embedding steps scale_layers photos frames labelled_frames "
    "gallery threshold config versions",
    "evaluate": "accuracy mean_class_accuracy count coverage accepted_accuracy unknown_count unknown_accepted auroc "
    "per_class confusions",
    "video": "path width height frames cuts seconds kept dropped warnings",
    "gallery": "points labels classes discounts crowding neighbours temperature floor by_distance by_score bias "
    "threshold",
}


def has(keys, record):
    return set(keys.split()) <= set(record)


@pytest.mark.parametrize("name", ["convnet", "paper", "descriptors"])
def test_every_config_key_is_still_taken(name):
    def within(old, new):
        if isinstance(old, list):
            return len(old) == len(new) and all(map(within, old, new))
        return all(within(value, new[key]) for key, value in old.items()) if isinstance(old, dict) else old == new

    settings = json.loads((FORMAT_1 / name / "manifest.json").read_text())["config"]
    assert within(settings, tck.Config.load(**settings).model_dump(mode="json"))


@pytest.fixture(params=["format 1", "new"])
def any_model(request, model, tmp_path):
    return shutil.copytree(model if request.param == "new" else FORMAT_1 / "convnet", tmp_path / "model")


def test_results_have_the_keys_that_they_had(any_model, files, run, tmp_path):
    video = files / "video.mp4"
    pictures = FORMAT_1 / "pictures"
    assert has(KEYS["info"], run.json("info", any_model)[0])
    assert has(KEYS["info"], tck.add(any_model, pictures))
    assert has(KEYS["info"], tck.remove(any_model, "block-9"))
    (result,) = run.json("evaluate", any_model, pictures)
    assert has(KEYS["evaluate"], result)
    assert has("accuracy count", result["per_class"]["block-1"])
    swapped = shutil.copytree(pictures / "block-1", tmp_path / "swapped/block-2").parent
    assert has("label predicted count", tck.evaluate(any_model, swapped)["confusions"][0])
    assert has("path label confidence", run.json("predict", any_model, pictures)[0])
    assert has("path label confidence time", run.json("predict", any_model, video)[0])
    assert has("path label confidence start end", run.json("predict", any_model, video, "--segments")[0])
    assert run("predict", any_model, video, "--csv").stdout.startswith("path,time,label,confidence\n")
    assert has("path time image guess", run.json("suggest", any_model, "--video", video, "-o", tmp_path / "todo")[0])
    assert has("threshold count coverage", tck.calibrate(any_model, pictures))
    assert has("path verdict doubts", tck.report(any_model, output=tmp_path / "report.html"))
    assert has("path gallery input difference", tck.export(any_model))
    for name in ("manifest.json", "embedder.keras", "embedder.onnx", "curves.csv", "tensorboard"):
        assert (any_model / name).exists()


def test_inspect_and_cache_have_the_keys_that_they_had(files):
    result = tck.inspect([files / "video.mp4", files / "photos"])
    assert has(KEYS["video"], result["files"][0])
    assert has("path width height labels", result["files"][1])
    assert has("path counts duplicates conflicts", result["labels"][0])
    assert has("path bytes limit", tck.cache())


def test_exports_have_the_names_that_they_had(any_model):
    session = onnxruntime.InferenceSession(tck.export(any_model, crop="0,0,9,9")["path"])
    assert [(entry.name, entry.type) for entry in (*session.get_inputs(), *session.get_outputs())] == [
        ("image", "tensor(uint8)"),
        *((name, "tensor(float)") for name in ("embedding", "scores", "confidence")),
        ("label", "tensor(int64)"),
    ]
    assert has("classes threshold crop", session.get_modelmeta().custom_metadata_map)
    assert has(KEYS["gallery"], np.load(tck.export(any_model, embedder_only=True)["gallery"]))


def test_the_other_kinds_export_the_names_that_they_had(tmp_path):
    assert "softmax" in np.load(tck.export(FORMAT_1 / "paper", tmp_path / "p.onnx", embedder_only=True)["gallery"])
    session = onnxruntime.InferenceSession(tck.export(FORMAT_1 / "descriptors", tmp_path / "d.onnx")["path"])
    features = tck.features(FORMAT_1 / "descriptors", FORMAT_1 / "pictures")
    assert session.run(["label"], {"features": features})[0].shape == (8,)
