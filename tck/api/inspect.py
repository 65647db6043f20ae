"""`inspect`: what training would see of some files."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tck.config import Config, resolved
from tck.errors import OnError, TckError, skipping
from tck.files import PathLike, as_paths, check_writable
from tck.media.cache import Cache
from tck.media.images import fit, read_image
from tck.media.ingest import Clip
from tck.media.labels import read_rows
from tck.media.paths import existing, is_image, media_under
from tck.media.sheet import write_sheet
from tck.media.store import FrameStore, read_clips
from tck.media.tables import Row
from tck.progress import Progress, silent

log = logging.getLogger(__name__)

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
SHEET_COLUMNS = 12


def inspect(
    paths: PathLike | Iterable[PathLike],
    *,
    sheet: PathLike | None = None,
    size: int | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
) -> dict[str, list[dict[str, Any]]]:
    """`files` has the objects that `tck inspect --json` prints; `labels` sums up each labelled folder or table."""
    side = resolved(Config.load(size=size)).size
    assert side is not None
    if sheet:
        check_writable(Path(sheet))
    result: dict[str, list[dict[str, Any]]] = {"files": [], "labels": []}
    strips: list[tuple[str, list[np.ndarray]]] = []
    try:
        for path in as_paths(paths):
            with skipping(on_error):
                files, rows = _contents(path)
                clips = read_clips([file for file in files if not is_image(file)], side, False, progress)
                labels, digests, stills = _labels_by_file(rows), {}, defaultdict[str, list[np.ndarray]](list)
                for file in files:
                    with skipping(on_error):
                        if file in clips:
                            record = _describe_clip(clips[file])
                            strips += _strips(clips[file], side) if sheet else []
                        else:
                            image = read_image(file)
                            record = {"path": str(file), "width": image.shape[1], "height": image.shape[0]}
                            digests[file] = hashlib.sha256(image.tobytes()).digest()
                            strip = stills[labels[file][0] if file in labels else str(file.parent)]
                            strip += [fit(image, side)] if sheet and len(strip) < SHEET_COLUMNS else []
                        result["files"].append(record | ({"labels": labels[file]} if file in labels else {}))
                strips += stills.items()
                if rows:
                    result["labels"].append({"path": str(path), **_sum_up(rows, digests)})
    finally:
        Cache().trim()
    if sheet and strips:
        write_sheet(Path(sheet), strips)
    return result


def _contents(path: Path) -> tuple[list[Path], list[Row]]:
    """The files to describe, and their labels if `path` is laid out as labelled data."""
    if not existing(path).is_dir():
        rows = read_rows(path) if path.suffix.lower() in TABLE_SUFFIXES else []
        return list(dict.fromkeys(row.path for row in rows)) or [path], rows
    files = media_under(path)
    if not files:
        raise TckError(f"{path}: holds no images or videos.")
    if any(file.parent == path for file in files):
        return files, []
    try:
        return files, read_rows(path)
    except TckError as error:
        log.warning("As labels, %s", error)
        return files, []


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
    store = FrameStore(np.zeros((0, side, side, 3), np.uint8), [], [clip])
    for shot in np.unique(store.shot):
        rows = np.flatnonzero(store.shot == shot)
        picked = rows[np.unique(np.linspace(0, len(rows) - 1, SHEET_COLUMNS).astype(int))]
        caption = f"{Path(clip.name).name}, {store.time[rows[0]]:.1f} to {store.time[rows[-1]]:.1f} s"
        yield caption, list(store.read(picked)[..., :3])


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
