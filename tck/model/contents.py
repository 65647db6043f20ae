"""What a model holds, as files and back: the Collection, the Examples, their pictures in packs, and the head."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.arrays import arrays_from, arrays_to_bytes
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.marks import Mark, Marks
from tck.data.pictures import Picture
from tck.data.rows import Rows
from tck.data.sources import short_source
from tck.heads.gallery import Gallery
from tck.heads.head import Head
from tck.model.folder import COLLECTION_FILE, EXAMPLES_FILE, HEAD_FILE, PROBES_FILE, STORE, VECTORS_FILE, digest

PACK_BYTES = 32_000_000  # so that taking a class out rewrites few pictures
SPAN = attrgetter("start", "length", "mask_length")

OpenPack = Callable[[str], Path | bytes]
Place = tuple[str, int]  # a pack's name, and where in it a picture starts


def content_files(
    collection: Collection, gallery: Gallery, head: Head, held: Mapping[Path, str]
) -> tuple[dict[str, bytes], list[str]]:
    """The new files, and the names of the packs that serve as they are. `held` names the model's own packs."""
    examples = gallery.examples
    pictures = [*collection.picture, *examples.picture]
    spans = np.array([*map(SPAN, pictures)], np.int64).reshape(-1, 3)
    packs = _own_packs(pictures, spans, held)
    kept = sorted(set(packs.tolist()) - {""})
    files = {}
    places: dict[Picture, Place] = {}
    homeless = np.flatnonzero(packs == "")
    # The user's pictures get packs of their own, which outlast each training.
    for rows in (homeless[homeless < len(collection)], homeless[homeless >= len(collection)]):
        for group in _pack_sized([*dict.fromkeys(pictures[row] for row in rows if pictures[row] not in places)]):
            parts = [picture.packed() for picture in group]
            content = b"".join(parts)
            name = f"{STORE}/{digest(content)}"
            files[name] = content
            starts = np.cumsum([0, *map(len, parts[:-1])]).tolist()
            places.update({picture: (name, start) for picture, start in zip(group, starts, strict=True)})
    for row in homeless.tolist():
        packs[row], spans[row, 0] = places[pictures[row]]
    given = slice(len(collection))
    made = slice(len(collection), None)
    files[COLLECTION_FILE] = _table(collection, packs[given], spans[given], marks=_marks_to_text(collection.marks))
    files[EXAMPLES_FILE] = _table(examples, packs[made], spans[made])
    files[VECTORS_FILE] = arrays_to_bytes({"vectors": gallery.vectors})
    files[PROBES_FILE] = arrays_to_bytes(
        {"probes": gallery.probes, "probe_keys": gallery.probe_keys, "blind": gallery.blind}
    )
    voters = {"entries": gallery.entries, "others": gallery.others, "blind": head.blind}
    files[HEAD_FILE] = arrays_to_bytes({**voters, **head.stored()})
    return files, kept


def _own_packs(pictures: Sequence[Picture], spans: np.ndarray, held: Mapping[Path, str]) -> np.ndarray:
    """For each picture the name of the model's pack that it can stay in, or "".

    A pack that holds a picture which was taken out is written afresh, so that the picture really goes.
    """
    distinct = {id(picture.pack): picture.pack for picture in pictures}  # hashing every path would take far longer
    names = {number: held.get(pack, "") if isinstance(pack, Path) else "" for number, pack in distinct.items()}
    packs = np.array([names[id(picture.pack)] for picture in pictures], object)
    for path, name in held.items():
        own = packs == name
        firsts = np.unique(spans[own, 0], return_index=True)[1]
        if own.any() and spans[own][firsts, 1:].sum() != path.stat().st_size:
            packs[own] = ""
    return packs


def _pack_sized(pictures: Sequence[Picture]) -> list[list[Picture]]:
    groups: dict[int, list[Picture]] = {}
    total = 0
    for picture in pictures:
        total += picture.length + picture.mask_length
        groups.setdefault(total // PACK_BYTES, []).append(picture)
    return list(groups.values())


def _table(rows: Rows, pack_names: np.ndarray, spans: np.ndarray, **encoded: Any) -> bytes:
    packs, pack = _numbered(pack_names)
    sources, source = _numbered(rows.source)
    sources = np.array([*map(short_source, sources)], str)
    arrays = {**rows.columns(), "picture": np.column_stack([pack, spans]), "source": source, **encoded}
    return arrays_to_bytes({**arrays, "given": rows.given, "packs": packs, "sources": sources}, compressed=True)


def _numbered(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ones, and which of those each is."""
    numbers = {text: at for at, text in enumerate(dict.fromkeys(texts))}
    return np.array(list(numbers), str), np.array([numbers[text] for text in texts], np.int64)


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
    columns = read_columns(read(EXAMPLES_FILE), open_pack)
    for name, (kind, usual) in Examples.COLUMNS.items():  # an earlier format lacks some
        columns.setdefault(name, np.full(len(columns["key"]), usual, kind))
    examples = Examples(classes, multi_label, **columns)
    if examples.origin.max(initial=-1) >= len(collection):
        raise ValueError("an example comes from no picture")
    return collection, examples


def _marks_to_text(marks: Iterable[Marks]) -> str:
    every = ((row, mark) for row, own in enumerate(marks) for mark in own)
    return json.dumps([[row, mark.label, mark.box, mark.point, *filter(None, [mark.zone])] for row, mark in every])


def _marks_from(text: str, rows: int) -> np.ndarray:
    marks = np.empty(rows, object)
    marks.fill(())
    for row, label, box, point, *zone in json.loads(text):
        marks[row] = (*marks[row], Mark(label, box and tuple(box), point and tuple(point), *zone))
    return marks
