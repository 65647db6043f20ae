"""`inspect`: what training would see of some files."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.files import PathLike, as_paths, check_writable
from tck.base.progress import Progress, counted, silent
from tck.config import Config
from tck.data.cache import trimming
from tck.data.gather import frames_of, read_clips
from tck.data.ingest import Clip
from tck.data.runs import runs
from tck.embedders import embedder_for
from tck.errors import OnError, TckError, skipping
from tck.formats.cells import TABLE_SUFFIXES
from tck.formats.labelled import group_rows, read_rows, table_in
from tck.formats.layouts import opened
from tck.formats.tables import Row
from tck.media.images import fit, framed, read_image, stored_size
from tck.media.paths import clips_under, frames_in, is_image, media_under
from tck.media.sheet import write_sheet

log = logging.getLogger(__name__)

SHEET_COLUMNS = 12


def inspect(
    paths: PathLike | Iterable[PathLike],
    *,
    video: PathLike | Iterable[PathLike] = (),
    find: bool = False,
    empty: PathLike | Iterable[PathLike] = (),
    sheet: PathLike | None = None,
    size: int | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
) -> dict[str, list[dict[str, Any]]]:
    """`files` has the objects that `tck inspect --json` prints; `labels` sums up each labelled folder or table.

    `video` is read as `train` reads its own, so that subfolders of frames are clips and not classes.
    With `find`, each labelled file is cut out: the sheet shows the cut-outs, and `uncut` says why a file gave none.
    """
    config = Config.load(size=size)
    config = embedder_for(config).resolve(config)
    side = config.size
    assert side is not None
    if sheet:
        check_writable(Path(sheet))
    result: dict[str, list[dict[str, Any]]] = {"files": [], "labels": []}
    strips: list[tuple[str, list[np.ndarray]]] = []
    with trimming():
        for path, is_footage in [
            *((path, False) for path in as_paths(paths)),
            *((path, True) for path in as_paths(video)),
        ]:
            with skipping(on_error):
                files, rows = (clips_under(path), []) if is_footage else _contents(path)
                clips = read_clips(
                    [file for file in files if file.is_dir() or not is_image(file)],
                    side,
                    False,
                    progress,
                    config.framing,
                )
                before = len(strips)
                labels, digests, stills = _labels_by_file(rows), {}, defaultdict[str, list[np.ndarray]](list)
                for file in counted(files, len(files), "Reading photos", progress):
                    with skipping(on_error):
                        if file in clips:
                            record = _describe_clip(clips[file])
                            strips += _strips(clips[file], side) if sheet else []
                        else:
                            image = read_image(file)
                            record = {"path": str(file), "width": image.shape[1], "height": image.shape[0]}
                            digests[file] = hashlib.sha256(image.tobytes()).digest()
                            strip = stills[labels[file][0] if file in labels else str(file.parent)]
                            strip += (
                                [fit(framed(image, config.framing), side)]
                                if sheet and len(strip) < SHEET_COLUMNS
                                else []
                            )
                        result["files"].append(record | ({"labels": labels[file]} if file in labels else {}))
                strips += stills.items()
                if rows and (find or as_paths(empty)):
                    strips[before:] = _cut_strips(rows, as_paths(empty), result["files"], side, progress)
                if rows:
                    result["labels"].append({"path": str(path), **_sum_up(rows, digests)})
    if sheet and strips:
        write_sheet(Path(sheet), strips)
    return result


def _contents(path: Path) -> tuple[list[Path], list[Row]]:
    """The files to describe, and their labels if `path` is laid out as labelled data."""
    if not (path := opened(path, "train")).is_dir():
        rows = read_rows(path) if path.suffix.lower() in (*TABLE_SUFFIXES, ".json") else []
        return list(dict.fromkeys(row.path for row in rows)) or [path], rows
    if table := table_in(path):
        with suppress(TckError):  # it may be a table of something else
            return _contents(table)
    files = media_under(path)
    if any(file.parent == path for file in files):
        clips = {clip for clip in clips_under(path) if clip.is_dir() and _of_one_size(frames_in(clip))}
        return list(dict.fromkeys(file.parent if file.parent in clips else file for file in files)), []
    try:
        return files, read_rows(path)
    except TckError as error:
        log.warning("As labels, %s", error)
        return files, []


def _of_one_size(images: Sequence[Path]) -> bool:
    """What tells a folder of frames from one of photos."""
    sizes = [size for size in map(stored_size, images) if size]
    return len(sizes) > 1 and len(set(sizes)) == 1


def _labels_by_file(rows: Sequence[Row]) -> dict[Path, list[str]]:
    labels: dict[Path, list[str]] = {}
    for row in rows:
        if row.label not in labels.setdefault(row.path, []):
            labels[row.path].append(row.label)
    return labels


def _describe_clip(clip: Clip | TckError) -> dict[str, Any]:
    if isinstance(clip, TckError):
        raise clip
    for warning in clip.warnings:
        log.warning("%s: %s.", clip.name, warning)
    return {
        "path": clip.name,
        "width": clip.width,
        "height": clip.height,
        "frames": clip.frames,
        "seconds": round(clip.seconds, 3),
        "cuts": clip.cuts,
        "kept": len(clip.kept),
        "dropped": clip.dropped,
        "warnings": clip.warnings,
    }


def _strips(clip: Clip | TckError, side: int) -> Iterator[tuple[str, list[np.ndarray]]]:
    """A row of the contact sheet for each shot."""
    assert isinstance(clip, Clip)
    frames = frames_of([(clip, ())])
    for rows in runs(frames.shot):
        picked = rows[np.unique(np.linspace(0, len(rows) - 1, SHEET_COLUMNS).astype(int))]
        caption = f"{Path(clip.name).name}, {frames.time[rows[0]]:.1f} to {frames.time[rows[-1]]:.1f} s"
        yield caption, [fit(image, side) for image in frames.images(picked)]


def _cut_strips(
    rows: Sequence[Row], empty: Sequence[Path], records: list[dict[str, Any]], side: int, progress: Progress
) -> list[tuple[str, list[np.ndarray]]]:
    """Rows of each class's cut-outs, and of its pictures that gave none. Notes `uncut` in the files' records."""
    from tck.locate.cutting import cut_out, empties_under, shown, views_of

    by_path, tiles = {record["path"]: record for record in records}, defaultdict[str, list[np.ndarray]](list)
    items = [item for item in group_rows(rows) if str(item.path) in by_path]
    cuts = cut_out(views_of(items, progress), empties_under(empty), progress) if items else []
    for item, (tile, fault) in shown(cuts).items():
        by_path[str(item.path)]["uncut"] = fault
        tiles[item.labels[0] + (": not cut out" if fault else "")].append(fit(tile, side))
    return [
        (name, row[at : at + SHEET_COLUMNS]) for name, row in tiles.items() for at in range(0, len(row), SHEET_COLUMNS)
    ]


def _sum_up(rows: Sequence[Row], digests: dict[Path, bytes]) -> dict[str, Any]:
    """Rows that show the very same picture are duplicates if their labels agree, and a conflict if not."""
    same: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        same[digests.get(row.path, (row.path, row.time))].append(row)
    summary: dict[str, Any] = {"counts": dict(Counter(row.label for row in rows)), "duplicates": [], "conflicts": []}
    for group in same.values():
        if len(group) > 1:
            kind = "conflicts" if len({row.label for row in group}) > 1 else "duplicates"
            summary[kind].append([{"path": str(row.path), "label": row.label} for row in group])
    return summary
