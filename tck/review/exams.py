"""Exams: pictures from a model's own Collection on which two models can be set the same questions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.inputs import Boxed
from tck.data.marks import Role, labels_of
from tck.data.rows import Names
from tck.data.runs import runs
from tck.heads.head import Votes
from tck.locate.boxes import region, without_room
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.review.matching import FALSE, Tried, summarise_finding

MOST_HELD_OUT = 160  # pictures: enough to show a fall of a few points, in a second or two
MOST_COPIES = 6  # of one labelled picture, where there are few
TILT = 12.0  # degrees, either way
ZOOM = (0.85, 1.15)
SHIFT = 0.06  # of a side, either way
GAIN = (0.65, 1.25)
NOTHING: Names = ()  # the truth about a find where no box is drawn


@dataclass(frozen=True)
class Results:
    """A row for each thing that was shown, and for each find of something that was not there."""

    picture: np.ndarray  # rows with the same number are not independent
    truth: Sequence[Names]
    guess: Sequence[str | None]  # the likeliest class; None for a thing that was not found
    confidence: np.ndarray
    is_stranger: np.ndarray
    precision: Mapping[str, float] | None = None  # each class's average precision, where things had to be found


@dataclass(frozen=True)
class Exam(ABC):
    """On these `rows` of the collection. A thing is a stranger if none of its labels is among the `taught`."""

    name: ClassVar[str] = "test pictures"
    is_fair: ClassVar[bool] = True  # whether neither model has learned from the pictures
    collection: Collection
    rows: np.ndarray
    taught: frozenset[str]

    @abstractmethod
    def results(self, model: Model, device: Device, progress: Progress) -> Results: ...

    def _strangers(self, truth: Sequence[Names]) -> np.ndarray:
        return np.array([bool(names) and self.taught.isdisjoint(names) for names in truth], bool)


class PhotoExam(Exam):
    """Test pictures of one thing each."""

    def results(self, model: Model, device: Device, progress: Progress) -> Results:
        recogniser = Recogniser.of(model, device)
        images = counted(self.collection.images(self.rows), len(self.rows), "Comparing", progress)
        votes = model.head.vote(recogniser.embedder.embed(recogniser.locator.subject(image, "") for image in images))
        truth = [labels_of(marks) for marks in self.collection.marks[self.rows]]
        return Results(np.arange(len(truth)), truth, _guesses(model, votes), votes.confidence, self._strangers(truth))


class SceneExam(Exam):
    """Test pictures with a box round each thing."""

    def results(self, model: Model, device: Device, progress: Progress) -> Results:
        eager = Recogniser.of(model, device, threshold=0)
        tried = []
        for row in counted(self.rows.tolist(), len(self.rows), "Comparing", progress):
            image = self.collection.picture[row].image()
            found = sorted(eager.find_in(image, self.collection.source[row]), key=lambda thing: -thing.confidence)
            tried.append(Tried(self._scene(row, image.shape), found))
        table = [(number, *line) for number, each in enumerate(tried) for line in _lines(each)]
        picture, truth, guess, confidence = zip(*table, strict=True)
        shown = [name for name in model.classes if (name,) in truth]
        per_class = summarise_finding(tried, shown, 0)["per_class"] if shown else {}
        precision = {name: entry["average_precision"] for name, entry in per_class.items()}
        return Results(np.array(picture), truth, guess, np.array(confidence), self._strangers(truth), precision)

    def _scene(self, row: int, shape: Sequence[int]) -> Boxed:
        marks = self.collection.marks[row]
        boxes = np.array([mark.box_in(shape) for mark in marks], np.float32).reshape(-1, 4)
        is_named = np.array([mark.label is not None for mark in marks], bool)
        labels = tuple(mark.label for mark in marks if mark.label is not None)
        crowds = boxes[~is_named]
        return Boxed(Path(self.collection.source[row]), labels, boxes[is_named], crowds, ("",) * len(crowds))


def _lines(tried: Tried) -> Iterator[tuple[Names, str | None, float]]:
    found = tried.outside_crowds(tried.candidates)
    matches = tried.matches(found, by_name=False)
    for thing, at in zip(found, matches, strict=True):
        yield NOTHING if at == FALSE else (tried.scene.labels[at],), thing.label, thing.confidence
    yield from (((label,), None, 0.0) for at, label in enumerate(tried.scene.labels) if at not in matches)


class LabelledExam(Exam):
    """For want of test pictures: the labelled ones, tilted, moved and lit anew.

    Each is answered twice: with its own entries held out of the vote, and with its whole class held out, as a
    stranger. Both networks have learned from the originals, so this can show harm but says little of any gain.
    """

    name = "labelled pictures"
    is_fair = False

    def results(self, model: Model, device: Device, progress: Progress) -> Results:
        recogniser = Recogniser.of(model, device)
        things = self._things()
        subjects = counted(self._subjects(things, recogniser), len(things), "Comparing", progress)
        vectors = recogniser.embedder.embed(subjects)
        rows = np.array([row for row, _, _ in things])
        truth = [names for _, _, names in things]

        is_true = np.array([[name in names for name in (*model.classes, None)] for names in truth])
        same_class = np.asarray(is_true[:, model.head.labels].any(axis=2))
        origins = model.examples.origin[model.gallery.entries]
        own = self.collection.track[rows, None] == model.collection.track[origins]
        own[~(same_class & ~own).any(axis=1)] = False  # a class of one picture has nothing else to be known by
        known = model.head.vote(vectors, own)
        strange = model.head.vote(vectors, same_class)
        return Results(
            np.tile(self.collection.track[rows], 2),
            truth * 2,
            _guesses(model, known) + _guesses(model, strange),
            np.concatenate([known.confidence, strange.confidence]),
            np.repeat([False, True], len(things)),
        )

    def _things(self) -> list[tuple[int, int, Names]]:
        """The row, the mark or -1, and the labels of each question. Few things are each asked several times."""
        things = []
        for row in self.rows.tolist():
            if self.collection.role[row] == Role.SCENE:
                marks = enumerate(self.collection.marks[row])
                things += [(row, at, (mark.label,)) for at, mark in marks if mark.label]
            else:
                things.append((row, -1, self.collection.names[row]))
        count = min(MOST_HELD_OUT, MOST_COPIES * len(things))
        return [things[at * len(things) // count] for at in range(count)]

    def _subjects(self, things: Sequence[tuple[int, int, Names]], recogniser: Recogniser) -> Iterator[np.ndarray]:
        rng = np.random.default_rng(0)
        for row, mark, _ in things:
            image = self.collection.picture[row].image()
            if mark >= 0:
                image = region(image, without_room(self.collection.marks[row][mark].box_in(image.shape)))
            image = _disturbed(image, rng)
            yield recogniser.locator.subject(image, "") if self.collection.role[row] == Role.THING else image


def _disturbed(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-TILT, TILT), rng.uniform(*ZOOM))
    matrix[:, 2] = matrix[:, 2] + rng.uniform(-SHIFT, SHIFT, 2) * [width, height]
    moved = cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return cv2.convertScaleAbs(moved, alpha=rng.uniform(*GAIN))


def _guesses(model: Model, votes: Votes) -> list[str | None]:
    return [model.classes[best] for best in votes.best.tolist()]


def exam_for(old: Model, new: Model) -> Exam | None:
    """On the test pictures that `new` holds; failing those, on what both were taught. None if `old` knows nothing."""
    if not old.classes:
        return None
    collection = new.collection
    taught = frozenset({*old.classes, *new.classes})
    learned = collection.key[collection.has_role(Role.THING, Role.SCENE, Role.EMPTY, Role.OTHER)]
    tests = np.flatnonzero(collection.has_role(Role.TEST) & ~np.isin(collection.key, learned))
    has_box = np.array([any(mark.box for mark in marks) for marks in collection.marks[tests]], bool)
    is_bare = np.array([not marks for marks in collection.marks[tests]], bool)
    fair: Exam = PhotoExam(collection, tests[~has_box & ~is_bare], taught)
    if new.locator_kind.takes_boxes and has_box.any():
        fair = SceneExam(collection, tests[has_box | is_bare], taught)
    if any(name in old.classes for marks in collection.marks[fair.rows] for name in labels_of(marks)):
        return fair
    labelled = np.flatnonzero(old.collection.given[:, 0] >= 0)
    middles = [labelled[track[len(track) // 2]] for track in runs(old.collection.track[labelled])]
    return LabelledExam(old.collection, np.array(middles), taught)
