import sys
from pathlib import Path

import numpy as np
import pytest

import tck
from tck.base.neighbours import unit
from tck.embedders.hub import load_backbone
from tck.rendered.turntable import Block


def test_a_transformer_from_a_folder_trains_and_exports(files, run, tiny_backbone, tmp_path):
    sources = (files / "photos", "--video", files / "video.mp4")
    run("train", *sources, "--backbone", tiny_backbone("dinov2"), "--size", 32, "--steps", 150, "-o", tmp_path / "m")
    assert tck.info(tmp_path / "m")["embedding"] == 16
    assert tck.evaluate(tmp_path / "m", files / "test")["accuracy"] > 0.7
    assert tck.export(tmp_path / "m")["difference"] < 1e-3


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


def test_a_converter_that_cannot_be_fetched_is_not_taken_for_none(tiny_backbone, monkeypatch):
    import huggingface_hub
    from huggingface_hub.errors import LocalEntryNotFoundError

    folder = Path(tiny_backbone("resnet"))

    def fetched_all_but_the_converter(repo_id, filename):
        if not (folder / filename).exists():
            raise LocalEntryNotFoundError("the connection broke")
        return str(folder / filename)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fetched_all_but_the_converter)
    with pytest.raises(tck.TckError, match="cannot be downloaded: the hub cannot be reached"):
        load_backbone("maker/network", 32)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: huggingface_hub._CACHED_NO_EXIST)
    assert load_backbone("maker/network", 32).output_shape == (None, 16)
