"""Pictures from a model's own Collection, on which two models can be set the same questions."""

from collections.abc import Collection as Names
from dataclasses import dataclass

import cv2
import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.detections import Detections
from tck.data.marks import Mark, Role, labels_of, with_labels
from tck.data.runs import evenly, runs
from tck.data.sources import corrected_scenes
from tck.locate.boxes import without_room
from tck.locate.cropping import Cropping
from tck.locate.locator import likeliest, subjects
from tck.locate.zones.covering import covered
from tck.locate.zones.relighting import relit
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.review.evaluation import Evaluation, by_zone, evaluate

MOST_HELD_OUT = 160  # pictures: enough to show a fall of a few points, in a second or two
MOST_COPIES = 6  # of one labelled picture, where there are few
TILT = 12.0  # degrees, either way
ZOOM = (0.85, 1.15)
SHIFT = 0.06  # of a side, either way
GAIN = (0.65, 1.25)
UNTAUGHT = Detections.true((Mark(" "),), ())  # no class has that name


@dataclass(frozen=True)
class Result:
    evaluation: Evaluation
    group: np.ndarray  # for each picture; those of one group are not independent


def test_rows(collection: Collection, classes: Names[str]) -> np.ndarray:
    """The test pictures that are not learned from too; none, unless some show one of these classes."""
    learned = collection.key[collection.has_role(Role.THING, Role.SCENE, Role.EMPTY, Role.OTHER)].tolist()
    learned += corrected_scenes(collection.source)
    rows = np.flatnonzero(collection.has_role(Role.TEST) & ~np.isin(collection.key, learned))
    return rows if any(name in classes for marks in collection.marks[rows] for name in labels_of(marks)) else rows[:0]


def new_answers(given: Collection, held: Collection) -> Collection:
    """A picture of each photo, track or scene of which `given` says what `held` does not."""
    said, known = ((each.given[:, 0] >= 0) | each.has_role(Role.OTHER) for each in (given, held))
    rows = np.flatnonzero(said & ~np.isin(given.key, held.key[known]))
    middles = [int(rows[track[len(track) // 2]]) for track in runs(given.track[rows])]
    return given.take(np.array(evenly(middles, MOST_HELD_OUT), np.int64))


def on_tests(recogniser: Recogniser, pictures: Collection, passed_over: Names[str], progress: Progress) -> Evaluation:
    predicted = []
    true = []
    for row in counted(range(len(pictures)), len(pictures), "Comparing", progress):
        image = pictures.picture[row].image()
        found = recogniser.detect(image, pictures.source[row], down_to=0)
        marks = pictures.marks[row]
        if pictures.role[row] in (Role.THING, Role.OTHER):
            marks = tuple(map(Mark, pictures.names[row] or UNTAUGHT.classes))
        for at, own in by_zone(marks, recogniser.zones) if recogniser.zones else [(0, marks)]:
            predicted.append(found[[at]] if recogniser.zones else found)
            kept = with_labels(own, lambda name: None if name in passed_over else name)
            true.append(Detections.true(kept, image.shape))
    return evaluate(predicted, true)


def on_labelled(model: Model, recogniser: Recogniser, collection: Collection, progress: Progress) -> Result:
    """For want of test pictures: the labelled ones, tilted, moved and lit anew.

    Each is answered twice: with its own entries held out of the vote, and with its whole class held out, as if it
    were untaught. A zone is covered instead: its states look so alike that one held out says nothing of strangers.
    The network has learned from the originals, so this can show harm but says little of any gain.
    """
    things = _labelled_things(collection)
    rng = np.random.default_rng(0)
    shown = (_shown(recogniser, collection, row, marks[0], rng) for row, marks in things)
    images = list(counted(shown, len(things), "Comparing", progress))
    vectors = recogniser.embedder.embed(images)
    true = [Detections.true(tuple(Mark(mark.label) for mark in marks), ()) for _, marks in things]
    is_true = np.pad(np.concatenate([each.scores_for(model.classes) for each in true]) > 0, ((0, 0), (0, 1)))
    same_class = np.asarray(is_true[:, model.head.labels].any(axis=2))
    tracks = collection.track[[row for row, _ in things]]
    own = tracks[:, None] == model.collection.track[model.examples.origin[model.gallery.entries]]
    own[~(same_class & ~own).any(axis=1)] = False  # a class of one picture has nothing else to be known by
    if recogniser.zones:
        untaught = model.head.vote(recogniser.embedder.embed(covered(image, False, rng) for image in images))
    else:
        untaught = model.head.vote(vectors, same_class)
    found = Detections.joined([model.head.vote(vectors, own), untaught])
    predicted = [found[[at]] for at in range(len(found))]
    return Result(evaluate(predicted, [*true, *[UNTAUGHT] * len(true)]), np.tile(tracks, 2))


def _labelled_things(collection: Collection) -> list[tuple[int, tuple[Mark, ...]]]:
    """The row and the labels of the middle of each track, and of each box. Few are each asked several times."""
    labelled = np.flatnonzero(collection.given[:, 0] >= 0)
    things: list[tuple[int, tuple[Mark, ...]]] = []
    for row in (labelled[track[len(track) // 2]] for track in runs(collection.track[labelled])):
        if collection.role[row] == Role.SCENE:
            things += [(row, (mark,)) for mark in collection.marks[row] if mark.label]
        else:
            things.append((row, tuple(map(Mark, collection.names[row]))))
    count = min(MOST_HELD_OUT, MOST_COPIES * len(things))
    return [things[at * len(things) // count] for at in range(count)]


def _shown(
    recogniser: Recogniser, collection: Collection, row: int, mark: Mark, rng: np.random.Generator
) -> np.ndarray:
    image = collection.picture[row].image()
    if recogniser.zones:  # they stay where they are, so only the light changes
        zone = recogniser.zones.index(mark.zone) if mark.zone else 0
        return relit(subjects(recogniser.locator, image, collection.source[row])[zone], rng)
    if mark.box:
        image = Cropping.of(recogniser.embedder.config).region(image, without_room(mark.box_in(image.shape)))
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-TILT, TILT), rng.uniform(*ZOOM))
    matrix[:, 2] = matrix[:, 2] + rng.uniform(-SHIFT, SHIFT, 2) * [width, height]
    moved = cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    image = cv2.convertScaleAbs(moved, alpha=rng.uniform(*GAIN))
    return likeliest(recogniser.locator, image, "") if collection.role[row] == Role.THING else image
