"""The first promise: a program written against b0082e0 keeps working. Add to these tables; never take away."""

import inspect
import json
import shutil
from functools import reduce
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from tck.cli import main

import tck
from tck.scale import ScaleClassifier, ScaleTransformer

FORMAT_1 = Path(__file__).parent / "format-1"
FUNCTIONS = {
    "add": "model labelled * device='auto' progress",
    "cache": "* clear=False",
    "calibrate": "model labelled * reject=None crop=None device='auto' progress",
    "demo": "output='tck-demo' * steps=None progress",
    "embed": "model paths * fps=12 crop=None device='auto'",
    "evaluate": "model labelled * crop=None device='auto' on_error=None progress",
    "export": "model output=None * format='onnx' embedder_only=False crop=None",
    "features": "model paths",
    "info": "model",
    "inspect": "paths * sheet=None size=None on_error=None progress",
    "predict": "model paths * fps=12 smooth=1.0 segments=False annotate=None embeddings=None crop=None device='auto' "
    "on_error=None",
    "remove": "model classes",
    "report": "model labelled=None * video=() output crop=None device='auto' on_error=None progress",
    "suggest": "model * video n output device='auto' progress",
    "train": "labelled=None * video=() output config=None force=False resume=False progress",
    "Config.load": "file=None * preset='default' settings",
}
ESTIMATORS = (
    "depth=2 * width=None shrink=None pull=0.6 push=0.39 neighbours=None classmates=16 kernels=None "
    "kernel_width='auto' ridge='auto' whiten=True iterations=100 check=True voters=5 search='auto' random_state=0"
)
COMMANDS = {
    "add": "model labelled --device",
    "cache": "--clear",
    "calibrate": "model labelled --reject --crop --device",
    "demo": "-o --output --steps",
    "evaluate": "model labelled --crop --device --json",
    "export": "model --onnx --saved-model -o --output --embedder-only --crop",
    "info": "model --json",
    "inspect": "paths --sheet --size --json",
    "predict": "model paths --json --csv --fps --smooth --segments --annotate --embeddings --crop --device",
    "remove": "model classes",
    "report": "model labelled --video -o --output --crop --device",
    "suggest": "model --video -n -o --output --device --json",
    "train": "labelled --video -o --output --seed --steps --size --preset --scale --features --backbone "
    "--multi-label --config --time-limit --resume --force",
}
KEYS = {
    "info": "path format_version classes embedder size embedding steps scale_layers photos frames labelled_frames "
    "gallery threshold config versions",
    "evaluate": "accuracy mean_class_accuracy count coverage accepted_accuracy unknown_count unknown_accepted auroc "
    "per_class confusions",
    "video": "path width height frames cuts seconds kept dropped warnings",
    "gallery": "points labels classes discounts crowding neighbours temperature floor by_distance by_score bias "
    "threshold",
}


def assert_accepts(function, released):
    parameters = inspect.signature(function).parameters
    by_place, _, by_name = (part.split() for part in released.partition("*"))
    names = [word.partition("=")[0] for word in by_place + by_name]
    places = [name for name, entry in parameters.items() if entry.kind == entry.POSITIONAL_OR_KEYWORD]
    assert places[: len(by_place)] == names[: len(by_place)]
    assert set(names) <= set(parameters)
    for name, _, default in (word.partition("=") for word in by_place + by_name if "=" in word):
        assert repr(parameters[name].default) == default
    assert all(entry.default is not entry.empty for name, entry in parameters.items() if name not in names)


def has(keys, record):
    return set(keys.split()) <= set(record)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_take_what_they_took(name):
    assert_accepts(reduce(getattr, name.split("."), tck), FUNCTIONS[name])


def test_estimators_and_the_error_are_where_they_were():
    assert_accepts(ScaleClassifier, ESTIMATORS)
    assert_accepts(ScaleTransformer, ESTIMATORS)
    assert issubclass(tck.TckError, Exception)


@pytest.mark.parametrize("name", COMMANDS)
def test_commands_take_what_they_took(name):
    parameters = main.commands[name].params
    words = COMMANDS[name].split()
    assert set(words) <= {flag for entry in parameters for flag in entry.opts}
    assert [entry.name for entry in parameters if entry.opts[0][0] != "-"] == [w for w in words if w[0] != "-"]
    assert all(entry.opts[0] in words for entry in parameters if entry.required)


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
    for name in ("manifest.json", "embedder.keras", "embedder.onnx", "reference.npz", "curves.csv", "tensorboard"):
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
