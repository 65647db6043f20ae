"""The one reader of boxes, whichever tool wrote them.

A format is a module with `in_file` and `in_folder`. Each gives the subsets that it finds, or none if the path is of
another format. Choosing a part of a split and checking the boxes are done here, the same way for all.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tck.data.inputs import Boxed
from tck.errors import OnError, TckError, skipping
from tck.formats import box_table, coco, cvat, label_studio, labelme, voc, yolo
from tck.formats.checks import checked
from tck.formats.drawn import Drawing, MissingPart, Remarks, Row, Subset
from tck.formats.layouts import unzipped
from tck.formats.names import warn_of_case_twins
from tck.formats.splits import STAND_INS, Part
from tck.formats.tree import Tree
from tck.media.images import displayed_size
from tck.media.paths import entries_in, existing, has_media_suffix

log = logging.getLogger(__name__)

# A folder that holds several formats is read as the first of them.
FORMATS = (yolo, box_table, coco, cvat, voc, labelme, label_studio)


@dataclass(frozen=True)
class Scenes:
    boxed: Sequence[Boxed]
    unboxed: Sequence[Row]  # photos of one thing each, which came with a label and no box


def subsets_in(path: Path) -> list[Subset]:
    """Empty if `path` holds no boxes."""
    if existing(path).is_file() and path.suffix.lower() == ".zip":
        path = unzipped(path)
    if has_media_suffix(path) and not path.is_dir():
        return []
    tree = Tree(path)
    for kind in FORMATS:
        if subsets := kind.in_folder(tree) if path.is_dir() else kind.in_file(path):
            return subsets
    entries = entries_in(path) if path.is_dir() else []
    is_wrapper = len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink()  # as unzipping leaves
    return subsets_in(entries[0]) if is_wrapper else []


def read_subsets(source: Path, subsets: Sequence[Subset], on_error: OnError = None) -> Scenes:
    """`on_error` is told of each picture that does not open."""
    remarks = Remarks()
    is_split = any(subset.part for subset in subsets)
    found = []
    for subset in subsets:
        for each in subset.read(remarks):
            with skipping(on_error):
                if on_error and isinstance(each, Drawing):
                    displayed_size(each.path)
                found.append(each)
            if is_split and subset.part is None:
                remarks.add("added to the train part what is in no part called train, val or test", each.path)
    boxed = checked([each for each in found if isinstance(each, Drawing)], remarks)
    unboxed = [each for each in found if isinstance(each, Row)]
    if not unboxed and not any(scene.labels for scene in boxed):
        part = f" in its {subsets[0].part} part" if subsets[0].part else ""
        crowds = ", only crowd regions (iscrowd)" if any(scene.crowd_labels for scene in boxed) else ""
        raise MissingPart(f"{source}: has no box at all{part}{crowds}. Give one for each thing.")
    with_boxes = {scene.path for scene in boxed}
    for row in unboxed:
        if row.path in with_boxes:
            raise TckError(
                f"{source}, line {row.line}: gives {row.path.name} a label but no box, though another row makes it a "
                "scene. Give this thing a box too, or delete the row."
            )
    remarks.say(source)
    warn_of_case_twins((label for scene in boxed for label in scene.labels), source)
    return Scenes(boxed, unboxed)


def read_scenes(path: Path, part: Part) -> Scenes | None:
    """The wanted `part` of a split set, or all of one that is not split. None if `path` holds no boxes."""
    subsets = subsets_in(path)
    if not subsets:
        return None
    present = {subset.part for subset in subsets}
    if part == "train" and present & {"train", None}:
        if present - {"train", None}:
            log.info("%s: is split into parts; using train.", path)
        return read_subsets(path, [subset for subset in subsets if subset.part in ("train", None)])
    candidates = [each for each in STAND_INS[part] if each in present]
    for candidate in candidates:
        try:
            scenes = read_subsets(path, [subset for subset in subsets if subset.part == candidate])
        except MissingPart:  # Roboflow names a test part even where it made none
            if candidate == candidates[-1]:
                raise
            continue
        if len(present) > 1:
            log.info("%s: is split into parts; using %s.", path, candidate)
        _warn_if_trained_on(path, scenes, [subset for subset in subsets if subset.part == "train"])
        return scenes
    if part == "train" and len(present) > 1:
        raise TckError(f"{path}: is split into parts, but has no train part. Name the part to use.")
    scenes = read_subsets(path, subsets)
    if named := sorted(filter(None, present)):
        log.warning("%s: has no %s part, so its %s part is used.", path, " or ".join(STAND_INS[part]), named[0])
    return scenes


def read_parts(path: Path, on_error: OnError) -> dict[Part | None, Scenes] | None:
    """Every part, those for training first. None if `path` holds no boxes."""
    subsets = subsets_in(path)
    if not subsets:
        return None
    order: list[Part | None] = ["train", None, "val", "test"]
    parts: dict[Part | None, Scenes] = {}
    for part in order:
        if own := [subset for subset in subsets if subset.part == part]:
            with skipping(on_error):
                try:
                    parts[part] = read_subsets(path, own, on_error)
                except MissingPart as error:
                    if not parts:
                        raise
                    log.warning("%s", error)
    return parts


def read_boxes(path: Path, part: Part) -> list[Boxed]:
    """Only the scenes, to measure finding on. Empty if `path` holds labels of another kind."""
    scenes = read_scenes(path, part)
    if scenes is None or not any(scene.labels for scene in scenes.boxed):
        return []
    if scenes.unboxed:
        log.warning("%s: passed over photos that have a label but no box: %d.", path, len(scenes.unboxed))
    return list(scenes.boxed)


def _warn_if_trained_on(path: Path, scenes: Scenes, training: Sequence[Subset]) -> None:
    try:
        trained_on = {each.path for subset in training for each in subset.read(Remarks())}
    except TckError:  # evaluating needs no training pictures, so they may be absent
        return
    if shared := sum(scene.path in trained_on for scene in scenes.boxed):
        log.warning(
            "%s: %d of these %d pictures are in its train part too. A model trained on it will score too well.",
            *(path, shared, len(scenes.boxed)),
        )
