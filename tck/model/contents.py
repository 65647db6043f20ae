"""What a model holds, as files and back: the Collection, the Examples, their pictures in packs, and the head."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.arrays import arrays_from, arrays_to_bytes
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.marks import Mark, Marks
from tck.data.pictures import Picture
from tck.data.rows import Rows
from tck.heads.gallery import Gallery
from tck.heads.head import Head
from tck.model.folder import COLLECTION_FILE, EXAMPLES_FILE, HEAD_FILE, PROBES_FILE, STORE, VECTORS_FILE, digest

PACK_BYTES = 32_000_000  # so that taking a class out rewrites few pictures

OpenPack = Callable[[str], Path | bytes]
Place = tuple[str, int]  # a pack's name, and where in it a picture starts


def content_files(
    collection: Collection, gallery: Gallery, head: Head, held: Mapping[Path, str]
) -> tuple[dict[str, bytes], list[str]]:
    """The new files, and the names of the packs that serve as they are. `held` names the model's own packs."""
    examples = gallery.examples
    kept = _wholly_used([*collection.picture, *examples.picture], held)
    places = {
        picture: (kept[picture.pack], picture.start)
        for picture in (*collection.picture, *examples.picture)
        if picture.pack in kept
    }
    files = {}
    # The user's pictures get packs of their own, which outlast each training.
    for rows in (collection, examples):
        for group in _pack_sized([picture for picture in dict.fromkeys(rows.picture) if picture not in places]):
            parts = [picture.packed() for picture in group]
            content = b"".join(parts)
            name = f"{STORE}/{digest(content)}"
            files[name] = content
            starts = np.cumsum([0, *map(len, parts[:-1])]).tolist()
            places.update({picture: (name, start) for picture, start in zip(group, starts, strict=True)})
    files[COLLECTION_FILE] = _table(collection, places, marks=_marks_to_text(collection.marks))
    files[EXAMPLES_FILE] = _table(examples, places)
    files[VECTORS_FILE] = arrays_to_bytes({"vectors": gallery.vectors})
    files[PROBES_FILE] = arrays_to_bytes({"probes": gallery.probes, "probe_keys": gallery.probe_keys})
    voters = {"entries": gallery.entries, "others": gallery.others}
    files[HEAD_FILE] = arrays_to_bytes({**voters, "labels": head.labels, "pinned": head.pinned, **head.weights})
    return files, list(kept.values())


def _wholly_used(pictures: Iterable[Picture], held: Mapping[Path, str]) -> dict[Path | bytes, str]:
    """A pack that holds a picture which was taken out is written afresh, so that the picture really goes."""
    used: dict[Path, dict[int, int]] = {}
    for picture in pictures:
        if isinstance(picture.pack, Path) and picture.pack in held:
            used.setdefault(picture.pack, {})[picture.start] = picture.length + picture.mask_length
    return {pack: held[pack] for pack, sizes in used.items() if sum(sizes.values()) == pack.stat().st_size}


def _pack_sized(pictures: Sequence[Picture]) -> list[list[Picture]]:
    groups: dict[int, list[Picture]] = {}
    total = 0
    for picture in pictures:
        total += picture.length + picture.mask_length
        groups.setdefault(total // PACK_BYTES, []).append(picture)
    return list(groups.values())


def _table(rows: Rows, places: Mapping[Picture, Place], **encoded: Any) -> bytes:
    packs, pack = np.unique(np.array([places[picture][0] for picture in rows.picture], str), return_inverse=True)
    spans = [(places[picture][1], picture.length, picture.mask_length) for picture in rows.picture]
    picture = np.column_stack([pack, np.array(spans, np.int64).reshape(-1, 3)])
    sources, source = np.unique(rows.source.astype(str), return_inverse=True)
    arrays = {**rows.columns(), "picture": picture, "source": source, **encoded}
    return arrays_to_bytes({**arrays, "given": rows.given, "packs": packs, "sources": sources}, compressed=True)


def read_columns(content: bytes, open_pack: OpenPack) -> dict[str, np.ndarray]:
    stored = arrays_from(content)
    packs = [open_pack(name) for name in stored.pop("packs").tolist()]
    pictures = [Picture(packs[number], *span) for number, *span in stored["picture"].tolist()]
    source = np.array(stored.pop("sources").tolist(), object)[stored["source"]]
    return {**stored, "picture": np.fromiter(pictures, object, len(pictures)), "source": source}


def read_contents(
    read: Callable[[str], bytes], open_pack: OpenPack, classes: tuple[str, ...], multi_label: bool
) -> tuple[Collection, Examples]:
    columns = read_columns(read(COLLECTION_FILE), open_pack)
    columns["marks"] = _marks_from(str(columns["marks"]), len(columns["key"]))
    columns.setdefault("answered", np.zeros(len(columns["key"]), bool))
    collection = Collection(classes, multi_label, **columns)
    examples = Examples(classes, multi_label, **read_columns(read(EXAMPLES_FILE), open_pack))
    if examples.origin.max(initial=-1) >= len(collection):
        raise ValueError("an example comes from no picture")
    return collection, examples


def _marks_to_text(marks: Iterable[Marks]) -> str:
    return json.dumps([[row, mark.label, mark.box, mark.point] for row, own in enumerate(marks) for mark in own])


def _marks_from(text: str, rows: int) -> np.ndarray:
    marks = np.empty(rows, object)
    marks.fill(())
    for row, label, box, point in json.loads(text):
        marks[row] = (*marks[row], Mark(label, box and tuple(box), point and tuple(point)))
    return marks
