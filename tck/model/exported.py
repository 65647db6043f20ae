"""An exported file as a model. It is taken apart again, so it answers through the same code as the folder did.

The graph holds every weight. Its metadata adds the few facts that the graph does not state, and no picture or path.
"""

import base64
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.addresses import shown
from tck.base.arrays import arrays_from, arrays_to_bytes
from tck.base.devices import open_session
from tck.base.files import PathLike
from tck.embedders.embedder import ONNX_FILE
from tck.errors import TckError, first_line
from tck.heads.head import BLIND, ENTRIES, OTHERS, points_from
from tck.locate import KINDS, locator_class
from tck.model.folder import FORMAT_VERSION, HEAD_FILE, VECTORS_FILE, digest
from tck.model.model import Model, load_model

FACTS_KEY = "tck"
CHECKSUM_KEY = "tck_sha256"
RUNNING_SETTINGS = ("size", "framing", *KINDS, "multi_label", "gallery", "features", "descriptors")
MOST_BYTES = 2**31  # ONNX's own limit


class Exported(Model):
    """It can answer, and has no Collection to be changed or trained from. Its `folder` is the file."""

    @cached_property
    def learned(self) -> str:
        return self.manifest["checksum"][:16]

    @cached_property
    def own_keys(self) -> list[int]:
        return self.manifest["own_keys"]

    @cached_property
    def taught(self) -> dict[str, list[int]]:
        return self.manifest["taught"]

    @cached_property
    def needing_colour(self) -> list[str]:
        return self.manifest.get("needing_colour", [])


def load_runnable(path: PathLike) -> Model:
    """A model's folder, or a file that was exported from one."""
    return _load_file(Path(path)) if Path(path).is_file() else load_model(path)


def seal(file: Path, model: Model) -> None:
    """Adds the facts to a graph that was exported from `model`, and last of all a checksum."""
    head = model.head
    extras = {name: model.read(name) for name in model.embedder().extra_files}
    extras[HEAD_FILE] = arrays_to_bytes(head.stored(), True)
    facts = {
        **{key: model.manifest[key] for key in ("embedder", "head", "calibration")},
        "format_version": FORMAT_VERSION,
        "config": {key: model.config[key] for key in RUNNING_SETTINGS if key in model.config},
        "own_keys": model.own_keys,
        "taught": model.taught,
        "needing_colour": model.needing_colour,
        "extras": {name: base64.b64encode(content).decode() for name, content in extras.items()},
    }
    content = file.read_bytes() + _metadata_entry(FACTS_KEY, json.dumps(facts))
    file.write_bytes(content + _metadata_entry(CHECKSUM_KEY, digest(content)))


def _metadata_entry(key: str, value: str) -> bytes:
    """Protocol buffers that follow each other are read as one, so these bytes can be put at a file's end."""
    import onnx

    return bytes(onnx.ModelProto(metadata_props=[{"key": key, "value": value}]).SerializeToString())


def _load_file(file: Path) -> Exported:
    import onnx

    content, checksum = _whole(file)
    try:
        graph = onnx.load_from_string(content)
        metadata = {entry.key: entry.value for entry in graph.metadata_props}
        facts = json.loads(metadata[FACTS_KEY])
        if facts["format_version"] > FORMAT_VERSION:
            raise TckError(f"{file}: was exported by a newer tck. Upgrade this one.")
        files = {name: base64.b64decode(text) for name, text in facts.pop("extras").items()}
        vectors, voters = _vectors_in(graph)
        embedder, locator_files = locator_class(facts["config"]).parted(graph)
        embedder.graph.output[0].type.tensor_type.shape.dim[1].dim_value = vectors.shape[1]
        files |= {
            ONNX_FILE: embedder.SerializeToString(),
            VECTORS_FILE: arrays_to_bytes({"vectors": vectors}),
            HEAD_FILE: arrays_to_bytes(arrays_from(files[HEAD_FILE]) | voters),
            **locator_files,
        }
        stated = {key: json.loads(metadata[key]) for key in ("classes", "crop") if key in metadata}
    except (ValueError, LookupError, TypeError) as error:
        raise TckError(f"{file}: cannot be read ({first_line(error)}). Export it again.") from error
    model = Exported(file, {**facts, **stated, "checksum": checksum, "files": {}}, files)
    _ = model.head  # a model that opens can answer
    return model


def _whole(file: Path) -> tuple[bytes, str]:
    """Its content and checksum. It is read once, so one that is being replaced is either whole or refused."""
    content = file.read_bytes() if file.stat().st_size < MOST_BYTES else b""
    end = len(content) - len(_metadata_entry(CHECKSUM_KEY, digest(b"")))
    checksum = digest(content[:end])
    if content[end:] == _metadata_entry(CHECKSUM_KEY, checksum):
        return content[:end], checksum
    if file.suffix.lower() != ".onnx":
        raise TckError(f"{shown(file)}: is no model. Give a model's folder, or the .onnx file from tck export.")
    raise TckError(
        f"{file}: is cut short or changed, or was not exported for tck to run. Copy it again, or write it with "
        "tck export --onnx, without --embedder-only or --input-size."
    )


def _vectors_in(graph: Any) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """And the head's arrays. The graph is run for them, since 8 bits leave them rounded."""
    from tck.base.graphs import has_tensor, part_of

    names = [name for name in (ENTRIES, OTHERS, BLIND) if has_tensor(graph.graph, name)]
    constants = part_of(graph, {}, dict.fromkeys(names, (np.float32, [None, None])))
    tensors = open_session(constants.SerializeToString(), "cpu").run(names, {})
    points = dict(zip(names, map(points_from, tensors), strict=True))
    blind = points.pop(BLIND, points[ENTRIES][:0])
    vectors = np.concatenate([*points.values()])
    entries, others = np.split(np.arange(len(vectors)), [len(points[ENTRIES])])
    return vectors, {"entries": entries, "others": others, "blind": blind}
