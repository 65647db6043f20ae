"""`inspect`: what training would see of some files."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from tck.api.inspect_finding import cut_strips, scene_records, scene_strips
from tck.api.inspect_zones import zone_survey
from tck.api.zones import GivenZones
from tck.base.files import PathLike, as_paths, check_writable
from tck.base.progress import Progress, counted, silent
from tck.config import Config, changed
from tck.data.cache import trimming
from tck.data.gather import frames_of, read_clips
from tck.data.ingest import Clip
from tck.data.inputs import File
from tck.data.marks import Role
from tck.data.runs import evenly, runs
from tck.data.zones import Crop
from tck.errors import OnError, TckError, skipping
from tck.formats.boxes import read_parts, subsets_in
from tck.formats.cells import TABLE_SUFFIXES
from tck.formats.drawn import Row
from tck.formats.labelled import group_rows, read_rows, table_in
from tck.formats.layouts import opened
from tck.formats.resolve import file_of, resolve_inputs
from tck.formats.zone_rows import require_no_zones
from tck.locate.fixed import WholeFrame
from tck.media.images import fit, framed, read_image, stored_size
from tck.media.paths import clips_under, frames_in, is_image, media_under
from tck.media.sheet import COLUMNS, Strip, write_sheet

log = logging.getLogger(__name__)

Record = dict[str, Any]


def inspect(
    paths: PathLike | Iterable[PathLike],
    *,
    video: PathLike | Iterable[PathLike] = (),
    find: bool = False,
    empty: PathLike | Iterable[PathLike] = (),
    crop: Crop | str | None = None,
    zones: PathLike | None = None,
    sheet: PathLike | None = None,
    size: int | None = None,
    config: Config | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
) -> dict[str, list[dict[str, Any]]]:
    """`files` has the objects that `tck inspect --json` prints; `labels` sums up each labelled folder or table.

    `video` is read as `train` reads its own, so that subfolders of frames are clips and not classes.
    With `find`, each labelled file is cut out: the sheet shows its outline, `uncut` says why it gave none, and
    `doubt` why its outline needs a look.
    A picture from a file of boxes has its `split` and its `objects`, which the sheet draws.
    With a `crop` or `zones`, each labelled frame has the states of its `zones`, which the sheet shows straightened.
    """
    config = changed(config or Config(), {} if size is None else {"size": size})
    if sheet:
        check_writable(Path(sheet))
    survey = Survey(config, bool(sheet), on_error, progress)
    empties = resolve_inputs(None, empty=empty, scenes=True).files
    given = GivenZones.of(crop, zones)
    with trimming():
        for path in as_paths(paths):
            with skipping(on_error):
                if given:
                    survey.add_zones(path, given)
                else:
                    survey.add_labelled(path, find or bool(empties), empties)
        for path in as_paths(video):
            with skipping(on_error):
                survey.strips += survey.describe(clips_under(path), [])[0]
    if sheet and survey.strips:
        write_sheet(Path(sheet), survey.strips)
    return {"files": survey.files, "labels": survey.labels}


@dataclass
class Survey:
    """Gathers a record of each file, a summary of each set of labels, and the rows of the sheet."""

    config: Config
    wants_sheet: bool
    on_error: OnError
    progress: Progress
    files: list[Record] = field(default_factory=list)
    labels: list[Record] = field(default_factory=list)
    strips: list[Strip] = field(default_factory=list)

    def add_zones(self, path: Path, given: GivenZones) -> None:
        records, summary, strips = zone_survey(path, given, self.on_error)
        self.files += records
        self.labels.append(summary)
        self.strips += strips

    def add_labelled(self, path: Path, find: bool, empties: Sequence[File]) -> None:
        scenes = read_parts(path, self.on_error) if find else None
        if scenes is None:
            files, rows = _contents(path, find)
            require_no_zones(rows, path)
        else:
            rows = [row for part in scenes.values() for row in part.unboxed]
            files = list(dict.fromkeys(row.path for row in rows))
        records = scene_records(scenes or {})
        self.files += records
        if self.wants_sheet:
            self.strips += scene_strips(records, self.on_error, self.progress)
        first_photo = len(self.files)
        strips, digests = self.describe(files, rows)
        photos = self.files[first_photo:]
        readable = {record["path"]: record for record in photos}
        if find and (things := [file_of(item) for item in group_rows(rows) if str(item.path) in readable]):
            strips = cut_strips([*things, *empties], readable, self.config, self.progress)
        self.strips += strips
        summary = {"path": str(path), **_sum_up(rows, digests)}
        if scenes is not None:
            splits = {str(row.path): split for split, part in scenes.items() for row in part.unboxed}
            for record in photos:
                record |= {"split": splits[record["path"]], "objects": []}
            boxed = Counter(thing["label"] for record in records for thing in record["objects"])
            summary["counts"] = dict(boxed + Counter(summary["counts"]))
        if summary["counts"]:
            self.labels.append(summary)

    def describe(self, files: Sequence[Path], rows: Sequence[Row]) -> tuple[list[Strip], dict[Path, bytes]]:
        """Adds each file's record. Gives the rows that show them, and a digest of each photo's pixels."""
        videos = [file for file in files if file.is_dir() or not is_image(file)]
        clips = read_clips(
            videos, replace(WholeFrame.keeping(self.config.model_dump()), every_frame=False), self.progress
        )
        labels = _labels_by_file(rows)
        digests = {}
        strips: list[Strip] = []
        stills: dict[str, list[np.ndarray]] = defaultdict(list)
        for file in counted(files, len(files), "Reading photos", self.progress):
            with skipping(self.on_error):
                if file in clips:
                    record = _describe_clip(clips[file])
                    strips += _strips(clips[file], self.config.size) if self.wants_sheet else []
                else:
                    image = read_image(file)
                    record = {"path": str(file), "width": image.shape[1], "height": image.shape[0]}
                    digests[file] = hashlib.sha256(image.tobytes()).digest()
                    strip = stills[labels[file][0] if file in labels else str(file.parent)]
                    if self.wants_sheet and len(strip) < COLUMNS:
                        strip.append(fit(framed(image, self.config.framing), self.config.size))
                self.files.append(record | ({"labels": labels[file]} if file in labels else {}))
        return [*strips, *stills.items()], digests


def _contents(path: Path, find: bool) -> tuple[list[Path], list[Row]]:
    """The files to describe, and their labels if `path` is laid out as labelled data."""
    if not (path := opened(path, "train")).is_dir():
        is_labels = path.suffix.lower() in (*TABLE_SUFFIXES, ".json") or subsets_in(path)
        rows = read_rows(path, with_points=find) if is_labels else []
        return list(dict.fromkeys(row.path for row in rows)) or [path], rows
    if table := table_in(path):
        with suppress(TckError):  # it may be a table of something else
            return _contents(table, find)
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


def _strips(clip: Clip | TckError, side: int) -> Iterator[Strip]:
    """A row of the contact sheet for each shot."""
    assert isinstance(clip, Clip)
    frames = frames_of([(clip, File(clip.name, Role.UNLABELLED))])
    for rows in runs(frames.shot):
        picked = evenly(rows.tolist(), COLUMNS)
        caption = f"{Path(clip.name).name}, {frames.time[rows[0]]:.1f} to {frames.time[rows[-1]]:.1f} s"
        yield caption, [fit(image, side) for image in frames.images(picked)]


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
