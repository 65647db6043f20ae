"""A static page that runs the exported graph in the browser."""

import json
from importlib.resources import files
from pathlib import Path

from tck.deploy.web_runtime import BINARY, SCRIPT, runtime_files
from tck.errors import TckError
from tck.locate.zones.locator import Zones
from tck.model.recogniser import Recogniser

GRAPH_FILE = "model.onnx"
FACTS_FILE = "tck-model.json"


def write_page(folder: Path, recogniser: Recogniser) -> None:
    """Everything but the graph, which belongs beside it as `GRAPH_FILE`."""
    if recogniser.embedder.input_name != "image":
        raise TckError("This model takes hand-made features, which a page cannot compute. Export it with --onnx.")
    runtime = runtime_files()
    folder.mkdir(exist_ok=True)
    # Some static hosts serve .mjs as plain text, which browsers refuse to run.
    (folder / "ort.js").write_bytes(runtime[SCRIPT])
    (folder / BINARY).write_bytes(runtime[BINARY])
    for asset in files("tck.deploy").joinpath("page").iterdir():
        (folder / asset.name).write_bytes(asset.read_bytes())
    # onnxruntime-web does not show a graph's metadata.
    facts: dict[str, object] = {"classes": recogniser.classes}
    if isinstance(locator := recogniser.locator, Zones):
        facts["zones"] = [*zip(locator.zones, locator.map.boxes_in((1, 1)).tolist(), strict=True)]
    (folder / FACTS_FILE).write_text(json.dumps(facts), encoding="utf-8")
