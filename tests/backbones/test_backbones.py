import sys

import numpy as np
import pytest

import tck
from tck.backbones.hub import load_backbone
from tck.media.turntable import Block
from tck.neighbours import unit


def tiny(kind):
    models = pytest.importorskip("keras_hub", reason="needs the backbones extra").models
    if kind == "resnet":
        return models.ResNetBackbone([64], [3], [64, 16], [1, 1], [1, 2], "basic_block")
    return models.DINOV2Backbone(8, 1, 16, 2, 16, image_shape=(32, 32, 3), position_embedding_shape=(32, 32))


@pytest.mark.parametrize("kind", ["resnet", "dinov2"])
def test_a_network_from_a_folder_trains_and_exports(files, run, tmp_path, kind):
    tiny(kind).save_to_preset(str(tmp_path / "tiny"))
    sources = (files / "photos", "--video", files / "video.mp4")
    run("train", *sources, "--backbone", tmp_path / "tiny", "--size", 32, "--steps", 150, "-o", tmp_path / "m")
    assert tck.info(tmp_path / "m")["embedding"] == 16
    assert tck.evaluate(tmp_path / "m", files / "test")["accuracy"] > 0.7
    assert tck.export(tmp_path / "m", format="onnx" if kind == "dinov2" else "saved-model")["difference"] < 1e-3


def test_real_resnet18_weights_tell_things_apart():
    pytest.importorskip("keras_hub", reason="needs the backbones extra")
    try:
        pytest.importorskip("huggingface_hub").hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    except Exception as error:
        pytest.skip(f"the hub cannot be reached: {error}")
    views = np.stack([Block(number).view(angle) for number in (1, 2, 3) for angle in (0, 5)]).astype(np.float32)
    features = unit(load_backbone("timm/resnet18.a1_in1k", 96)(views).numpy())
    assert features.shape == (6, 512)
    assert (features[::2] @ features[1::2].T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_bad_backbone_or_a_missing_extra_is_one_line(files, run, tmp_path, monkeypatch):
    pytest.importorskip("keras_hub", reason="needs the backbones extra")
    train = ("train", files / "photos", "-o", tmp_path / "m", "--backbone")
    assert "cannot be fetched or read" in run.fails(*train, files / "photos")
    assert "neither a folder nor a hub name" in run.fails(*train, "./nowhere/at/all")
    monkeypatch.setitem(sys.modules, "keras_hub", None)
    assert "pip install '.[backbones]'" in run.fails(*train, "timm/resnet18.a1_in1k")
