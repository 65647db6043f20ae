"""What the studio hands over: files in the workspace's `exports/`, which the browser also downloads."""

import shutil
import zipfile
from pathlib import Path

from starlette.responses import FileResponse, Response

import tck
from tck.base.files import replacing
from tck.errors import TckError
from tck.review.page import write_report
from tck.studio.cameras.settings import SETTINGS_FILE, settings_file
from tck.studio.screens.review import tested
from tck.studio.workspace import Values, Workspace

FILES = {
    "onnx": "model.onnx",
    "int8": "model-int8.onnx",
    "web": "web.zip",
    "report": "report.html",
    "watch": "watch.zip",
}
REPORT_POLICY = "sandbox allow-scripts; frame-ancestors 'none'"  # it has a policy of its own, and needs nothing of ours

OPENING = """session = onnxruntime.InferenceSession("{file}", providers=["CPUExecutionProvider"])
names = [*json.loads(session.get_modelmeta().custom_metadata_map["classes"]), "unknown"]
"""
OF_PIXELS = """import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from PIL import Image, ImageOps
from pillow_heif import register_heif_opener

register_heif_opener()
{opening}photo = ImageOps.exif_transpose(Image.open(sys.argv[1]))
if photo.mode.startswith("I"):  # 16-bit grey
    photo = Image.fromarray(np.round(np.asarray(photo) / 257).astype(np.uint8))
photo = photo.convert("RGBA")
on_white = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo)
inputs = {{"image": np.asarray(on_white.convert("RGB"))[None]}}
"""
OF_FEATURES = """import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
import tck

{opening}inputs = {{"features": tck.features({model!r}, sys.argv[1])}}
"""
PRINTING = {
    "name": """label, confidence = session.run(["label", "confidence"], inputs)
print(names[label[0]], confidence[0])
""",
    "find": """for box, label, confidence in zip(*session.run(None, inputs)):
    print(names[label], confidence, box.round())
""",
    "states": """zones = json.loads(session.get_modelmeta().custom_metadata_map["zones"])
for zone, label, confidence in zip(zones, *session.run(["label", "confidence"], inputs)):
    print(zone, names[label], confidence)
""",
}


def programs(workspace: Workspace) -> Values:
    """For each file that can be had of this model: its name, and a program that runs it."""
    model = workspace.trained()
    takes_pixels = model.embedder().input_name == "image"

    def program(file: str) -> Values:
        start = (OF_PIXELS if takes_pixels else OF_FEATURES).format(
            opening=OPENING.format(file=file), model=str(model.folder)
        )
        return {"file": file, "text": start + PRINTING[workspace.kind]}

    kinds = ("onnx", "int8") if takes_pixels else ("onnx",)
    return {"takes_pixels": takes_pixels, "files": {kind: program(FILES[kind]) for kind in kinds}}


def _exported_file(workspace: Workspace, kind: str) -> Path:
    if kind not in FILES:
        raise TckError(f"There is no export {kind!r}.")
    return workspace.inside(workspace.root / "exports" / FILES[kind])


def export(workspace: Workspace, kind: str) -> Values:
    target = _exported_file(workspace, kind)
    model = workspace.trained().folder
    if kind == "report":
        write_report(target, workspace.trained(), tested(workspace)[0], workspace.trained().gallery)
    elif kind == "web":
        site = tck.export(model, workspace.inside(target.with_suffix("")), format="web")["path"]
        with replacing(target) as draft:
            shutil.make_archive(str(draft.with_suffix("")), "zip", site)
    elif kind == "watch":
        settings = settings_file(workspace, keep="kept")
        export(workspace, "onnx")
        with replacing(target) as draft, zipfile.ZipFile(draft, "w") as bundle:
            bundle.write(_exported_file(workspace, "onnx"), FILES["onnx"])
            bundle.writestr(SETTINGS_FILE, settings)
    else:
        tck.export(model, target, int8=kind == "int8")
    return {"path": str(target), "bytes": target.stat().st_size}


def download(workspace: Workspace, kind: str) -> Response:
    if not (file := _exported_file(workspace, kind)).is_file():
        raise TckError("That has not been exported yet.")
    if kind == "report":
        return FileResponse(file, headers={"Content-Security-Policy": REPORT_POLICY})
    return FileResponse(file, filename=file.name)
