"""From the paths that the user typed to `Inputs`. Nothing past this point looks at a label file or a layout."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tck.base.files import PathLike, as_paths
from tck.data.inputs import Boxed, File, Inputs, Item, shape_of
from tck.data.marks import Mark, Role
from tck.errors import Remedy, TckError
from tck.formats.boxes import read_boxes, read_scenes
from tck.formats.labelled import items_of, read_labelled, read_rows
from tck.formats.splits import Part
from tck.formats.zone_rows import frames_of, in_zones
from tck.media.paths import clips_under, existing, is_video, media_under


def resolve_inputs(
    labelled: PathLike | None,
    video: PathLike | Iterable[Any] = (),
    empty: PathLike | Iterable[PathLike] = (),
    unlabelled: PathLike | Iterable[PathLike] = (),
    other: PathLike | Iterable[PathLike] = (),
    *,
    multi_label: bool = False,
    scenes: bool = False,
    zones: Sequence[str] = (),
) -> Inputs:
    """`video` is a path, a `tf.data.Dataset` of clips, or a list of either.

    With `scenes`, labels may have boxes. With `zones`, they are of those.
    """
    given = [video] if isinstance(video, str | os.PathLike) or hasattr(video, "element_spec") else list(video)
    footage = [clip for path in given if isinstance(path, str | os.PathLike) for clip in clips_under(Path(path))]
    datasets = [source for source in given if not isinstance(source, str | os.PathLike)]
    files = [] if labelled is None else _labelled(Path(labelled), multi_label, scenes, zones)
    files += [File(str(clip), Role.UNLABELLED, is_clip=True) for clip in footage]
    for role, paths in ((Role.UNLABELLED, unlabelled), (Role.EMPTY, empty), (Role.OTHER, other)):
        media = [
            file for path in as_paths(paths) for file in (media_under(path) if existing(path).is_dir() else [path])
        ]
        files += [File(str(file), role, is_clip=is_video(file)) for file in dict.fromkeys(media)]
    if not scenes and any(file.role == Role.EMPTY for file in files):
        raise TckError("--empty is for a model that finds things.", Remedy.TRAIN_TO_FIND)
    return Inputs(files, datasets, multi_label)


def resolve_tests(
    labelled: PathLike, part: Part = "test", *, multi_label: bool, scenes: bool, zones: Sequence[str] = ()
) -> list[File]:
    if zones:
        return [*map(as_test, _in_zones(Path(labelled), zones, part))]
    boxed = read_boxes(Path(labelled), part) if scenes else []
    return [as_test(file_of(each)) for each in boxed or read_labelled(Path(labelled), multi_label, part)]


def _in_zones(path: Path, zones: Sequence[str], part: Part) -> list[File]:
    rows = in_zones(read_rows(path, part), zones, path)
    return frames_of(rows, path) if len(zones) > 1 else [*map(file_of, items_of(rows, path, False, False))]


def _labelled(path: Path, multi_label: bool, scenes: bool, zones: Sequence[str]) -> list[File]:
    if zones:
        return _in_zones(path, zones, "train")
    if scenes and (found := read_scenes(path, "train")):
        return [*map(file_of, items_of(found.unboxed, path, multi_label, scenes)), *map(file_of, found.boxed)]
    return [*map(file_of, read_labelled(path, multi_label, for_finding=scenes))]


def file_of(read: Item | Boxed) -> File:
    """A scene that has no box is an empty one."""
    if isinstance(read, Item):
        is_marked = read.box or read.point
        marks = [Mark.in_pixels(shape_of(read.path), box=read.box, point=read.point)] if is_marked else []
        return File(str(read.path), Role.THING, read.labels, tuple(marks), read.is_clip, read.time)
    shape = shape_of(read.path)
    marks = [Mark.in_pixels(shape, label, box) for label, box in zip(read.labels, read.boxes, strict=True)]
    for label, box in zip(read.crowd_labels, read.crowds, strict=True):
        marks.append(replace(Mark.in_pixels(shape, box=box), crowd_of=label))
    return File(str(read.path), Role.SCENE if marks else Role.EMPTY, tuple(dict.fromkeys(read.labels)), tuple(marks))


def as_test(file: File) -> File:
    marks = tuple(map(Mark, file.labels)) if file.role == Role.THING else file.marks
    return replace(file, role=Role.TEST, labels=(), marks=marks)
