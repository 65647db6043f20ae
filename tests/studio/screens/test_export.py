"""Export, in a browser."""

import os
import shutil
import subprocess
import sys

import numpy as np
from PIL import Image

from tck.rendered.turntable import Block, photograph


def recognised(page, file, photo, python):
    if not photo.with_name(file).exists():
        page.downloaded(file, photo.parent)
    (photo.parent / "recognise.py").write_text(page.text("#snippet"))
    return subprocess.check_output([python, "recognise.py", photo.name], cwd=photo.parent, text=True).split()


def test_each_file_has_its_name_and_its_program_gives_the_studios_answer(page, host, workspace_with, tmp_path):
    studio = host(folder := workspace_with("naming"))
    opacity = np.full((96, 96), 255, np.uint8)
    opacity[:12] = 0
    hidden = np.where(opacity[..., None], Block(2).view(45), [255, 0, 255]).astype(np.uint8)
    Image.fromarray(np.dstack([hidden, opacity])).save(photo := tmp_path / "photo.png")
    answer = studio.post("predict", photo.read_bytes())
    python = os.environ.get("TCK_BARE_PYTHON", sys.executable)
    page.open(studio.link("export")).press("Download model.onnx")
    label, confidence = recognised(page, "model.onnx", photo, python)
    assert label == (answer["label"] or "unknown")
    assert abs(float(confidence) - answer["confidence"]) < 0.01

    Image.fromarray(Block(2).view(45)[..., 1].astype(np.uint16) * 257).save(deep := tmp_path / "deep.png")
    Image.fromarray(Block(2).view(45)).save(heic := tmp_path / "photo.heic")
    for each in (deep, heic):
        confidence = studio.post("predict", each.read_bytes())["confidence"]
        assert abs(float(recognised(page, "model.onnx", each, python)[1]) - confidence) < 0.01

    assert "not trained on yet" not in page.text()
    photograph(folder / "things/new", 5, [0])
    page.shows("1 file is not trained on yet")
    page.look("export")
    (tmp_path / "model.onnx").unlink()
    page.select("Size", "Smaller, in 8 bits")
    page.press("Download model-int8.onnx")
    assert recognised(page, "model-int8.onnx", photo, python)[0] in [*studio.classes(), "unknown"]


def test_a_model_of_hand_made_features_gets_true_instructions(page, host, pictures, tmp_path):
    studio = host(shutil.copytree(pictures.with_name("descriptors"), tmp_path / "model"))
    photo = shutil.copyfile(pictures / "block-1/45.png", tmp_path / "photo.png")
    page.open(studio.link("export")).shows("the program needs tck")
    assert "pip install" not in page.text("#commands")
    assert not page.all("button", "Download the page")
    page.press("Download model.onnx")
    label = studio.post("predict", photo.read_bytes())["label"]
    assert recognised(page, "model.onnx", photo, sys.executable)[0] == (label or "unknown")
