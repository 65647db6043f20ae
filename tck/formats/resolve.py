"""From the paths that the user typed to `Inputs`. Nothing past this point looks at a label file or a layout."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tck.base.files import PathLike, as_paths
from tck.data.inputs import Boxed, Inputs, Item
from tck.formats.boxes import read_scenes
from tck.formats.labelled import items_of, read_labelled
from tck.media.paths import clips_under, existing, is_video, media_under


def resolve_inputs(
    labelled: PathLike | None,
    video: PathLike | Iterable[Any] = (),
    multi_label: bool = False,
    empty: PathLike | Iterable[PathLike] = (),
    boxed: bool = False,
    unlabelled: PathLike | Iterable[PathLike] = (),
    other: PathLike | Iterable[PathLike] = (),
) -> Inputs:
    """`video` is a path, a `tf.data.Dataset` of clips, or a list of either. Labels may be `boxed`."""
    given = [video] if isinstance(video, str | os.PathLike) or hasattr(video, "element_spec") else list(video)
    footage = [clip for path in given if isinstance(path, str | os.PathLike) for clip in clips_under(Path(path))]
    datasets = [source for source in given if not isinstance(source, str | os.PathLike)]
    items, boxes = ([], []) if labelled is None else _labelled(Path(labelled), multi_label, boxed)
    loose = _media_in(unlabelled)
    footage += filter(is_video, loose)
    photos = [file for file in loose if not is_video(file)]
    others = [Item(file, ()) for file in dict.fromkeys(_media_in(other))]
    return Inputs(items, footage, datasets, multi_label, boxes, [*map(existing, as_paths(empty))], photos, others)


def _media_in(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [file for path in as_paths(paths) for file in (media_under(path) if existing(path).is_dir() else [path])]


def _labelled(path: Path, multi_label: bool, for_finding: bool) -> tuple[list[Item], list[Boxed]]:
    """The photos and clips of one thing each, and the scenes with boxes."""
    if for_finding and (scenes := read_scenes(path, "train")):
        return items_of(scenes.unboxed, path, multi_label, for_finding), list(scenes.boxed)
    return read_labelled(path, multi_label, for_finding=for_finding), []
