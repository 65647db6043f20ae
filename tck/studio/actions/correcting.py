"""Correcting an answer on Try. Each way gives what the user should know of it, beside that it is done."""

import filecmp
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from tck.base.files import delete, replacing
from tck.data.inputs import File
from tck.data.marks import Mark, Role, labels_of
from tck.data.pictures import photo_key
from tck.data.sources import ADDED, region_source
from tck.errors import TckError
from tck.locate.boxes import overlaps
from tck.media.paths import is_video
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.project.corrections import correct
from tck.review.comparison import table_of
from tck.studio.actions import labels
from tck.studio.answers import answer, bounded
from tck.studio.intake.drops import new_folder
from tck.studio.originals import waiting_files
from tck.studio.workspace import Values, Workspace

SAME_THING = 0.5  # the overlap from which two boxes are of one thing
TO_TRAIN = "That is saved, and takes effect when you train again."


@dataclass(frozen=True)
class Tried:
    """A photo, or one frame of a clip."""

    workspace: Workspace
    file: Path
    image: np.ndarray

    def correct_whole(self, name: str | None) -> list[str]:
        """The picture is kept as one of the class's originals."""
        kept = self._keep_in(new_folder(self.workspace))
        outdated = self._waiting_as(Role.THING, Role.OTHER)
        frames = self._frames_held()

        def change(old: Model) -> Model:
            return correct(old, self.image, name, str(kept)).with_desk(lambda desk: desk.without_files(outdated))

        try:
            moved = self.workspace.correct(_action(name), change)
        except TckError:
            delete(kept.parent)
            raise
        is_heeded = answer(self.workspace.recogniser(), self._small)["label"] == name
        said = [] if is_heeded else [TO_TRAIN]
        if lost := frames - self._frames_held():
            said.append(f"Frames of footage that gave this very view another name are taken out: {lost}.")
        return [*said, *_side_effects(moved)]

    def correct_box(self, name: str | None, box: tuple[float, ...], nothing: bool) -> list[str]:
        """A thing that the finder misses, or hardly sees, gets no name until the finder has learned from its scene."""
        edges = (np.array(box) * np.tile(self._small.shape[1::-1], 2)).tolist()
        source = region_source(self.file.name, self._key)
        said = []

        def change(old: Model) -> Model:
            new = correct(old, self._small, name, source, edges, nothing)
            things = answer(Recogniser.of(new), self._small)["objects"]
            given = {each["label"] for each in things if _is_same(each["box"], box)} - {None}
            is_missed = bool(name) and name not in given
            if is_missed:
                said.extend([TO_TRAIN, "First drag a box round any other thing here that has none."])
            elif given and not name:
                said.append(TO_TRAIN)
            scene = self._known_scene(old)
            if not scene and not is_missed:
                return new
            # The model's own boxes get no label, and so are taught neither as things nor as backdrop.
            scene = scene or File(self._scene, Role.SCENE, marks=tuple(Mark(box=tuple(each["box"])) for each in things))
            marks = (*(each for each in scene.marks if not _is_same(each.box, box)), Mark(name, box))
            boxed = File(scene.source, Role.SCENE, labels_of(marks), marks)
            return new.with_desk(lambda desk: desk.with_restated(boxed))

        moved = self.workspace.correct(_action(name), change)
        return [*said, *_side_effects(moved)]

    def name_zone(self, zone: str, name: str) -> list[str]:
        labels.name_zone(self.workspace, self._scene, zone, name)
        return [TO_TRAIN]

    def _known_scene(self, model: Model) -> File | None:
        """With the boxes that the user has given this picture already."""
        if waiting := self._waiting_as(Role.SCENE):
            return waiting[0]
        held = model.collection
        rows = np.flatnonzero((held.key == self._key) & held.has_role(Role.SCENE))
        return File(self._scene, Role.SCENE, marks=held.marks[rows[0]]) if len(rows) else None

    def _waiting_as(self, *roles: Role) -> list[File]:
        """The files on the desk that are this very picture."""
        photos = (file for file in waiting_files(self.workspace) if file.role in roles and file.time is None)
        return [
            file
            for file in photos
            if file.source.startswith(f"{self._scene_folder}/")
            or (not file.is_clip and filecmp.cmp(self.workspace.root / file.source, self.file, shallow=False))
        ]

    def _frames_held(self) -> int:
        return int(self.workspace.trained().collection.is_frame.sum())

    @cached_property
    def _small(self) -> np.ndarray:
        return bounded(self.image)

    @cached_property
    def _key(self) -> int:
        return photo_key(self.image)

    @property
    def _scene_folder(self) -> str:
        return f"{ADDED}/scene {self._key:x}"

    @cached_property
    def _scene(self) -> str:
        """One copy of the picture takes all that is said of it."""
        folder = self.workspace.inside(self.workspace.root / self._scene_folder)
        return self.workspace.relative(next(folder.glob("[!.]*"), None) or self._keep_in(folder))

    def _keep_in(self, folder: Path) -> Path:
        kept = folder / (f"{self.file.stem}.png" if is_video(self.file) else self.file.name)
        with replacing(kept) as draft:
            if is_video(self.file):
                Image.fromarray(self.image).save(draft)
            else:
                shutil.copyfile(self.file, draft)
        return kept


def _action(name: str | None) -> str:
    return f"correct an answer to {name or 'unknown'}"


def _is_same(first: object, second: object) -> bool:
    return bool(overlaps(np.array([first]), np.array([second]))[0, 0] >= SAME_THING)


def _side_effects(moved: Values | None) -> list[str]:
    """But for the threshold's, which is told after any step."""
    rows = table_of(moved) if moved else []
    changed = [f"{title}: from {old} to {new}." for title, old, new in rows if old != new and title != "Threshold"]
    return [f"On your {moved['compared_on']}, that also changed this.", *changed] if moved and changed else []
