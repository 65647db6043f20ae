"""What the studio hands over: files in the workspace's `exports/`, which the browser also downloads."""

import shutil
from pathlib import Path

import tck
from tck.base.files import replacing
from tck.errors import TckError
from tck.studio.workspace import TEST, Workspace

FILES = {"onnx": "model.onnx", "int8": "model-int8.onnx", "web": "web.zip", "report": "report.html"}

OPENING = """import json
import sys

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

session = onnxruntime.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
names = [*json.loads(session.get_modelmeta().custom_metadata_map["classes"]), "unknown"]
image = np.asarray(ImageOps.exif_transpose(Image.open(sys.argv[1])).convert("RGB"))
"""
NAMING = """label, confidence = session.run(["label", "confidence"], {"image": image[None]})
print(names[label[0]], confidence[0])
"""
FINDING = """for box, label, confidence in zip(*session.run(None, {"image": image[None]})):
    print(names[label], confidence, box.round())
"""
OF_FEATURES = """import sys

import tck  # this model's file takes hand-made features, which only tck computes

print(tck.load({model!r})(sys.argv[1]).label)
"""


def snippet(workspace: Workspace) -> str:
    if workspace.trained().embedder().input_name != "image":
        return OF_FEATURES.format(model=str(workspace.model_folder))
    return OPENING + (FINDING if workspace.trained().finds else NAMING)


def exported_file(workspace: Workspace, kind: str) -> Path:
    if kind not in FILES:
        raise TckError(f"There is no export {kind!r}.")
    return workspace.inside(workspace.root / "exports" / FILES[kind])


def export(workspace: Workspace, kind: str) -> dict[str, object]:
    target = exported_file(workspace, kind)
    model = workspace.trained().folder
    if kind == "report":
        tck.report(
            model, workspace.table("report.csv", workspace.labelled(TEST)), output=target, on_error=lambda _: None
        )
    elif kind == "web":
        site = tck.export(model, workspace.inside(target.with_suffix("")), format="web")["path"]
        with replacing(target) as draft:
            shutil.make_archive(str(draft.with_suffix("")), "zip", site)
    else:
        tck.export(model, target, int8=kind == "int8")
    return {"path": str(target), "bytes": target.stat().st_size}
