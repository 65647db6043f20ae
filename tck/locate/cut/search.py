"""The teacher's search for each thing: which pictures it compares, and how likely each pixel then is the thing's."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from tck.base.progress import Progress, counted
from tck.data.pictures import Picture
from tck.locate.cut.recurring import ON_THING, Consensus, normalised, recurrence, relative, strongest_region
from tck.locate.cut.views import Point, View, cell_at
from tck.teacher import Teacher

COMPARED = 8  # pictures of its own class, as many of others, and as many empty scenes, that a picture is matched with
ROUNDS = 3  # of learning from the other pictures' guesses
QUORUM = 3  # pictures of a class, from which the others can correct a guess
SOFT_EDGE = 0.4  # of the peak score, over which a pixel's chance rises from 0 to 1
NEIGHBOURS = np.ones((3, 3), np.uint8)


def chances(
    views: Sequence[View],
    wanted: Sequence[int],
    bounds: Mapping[int, np.ndarray],
    empties: Sequence[Picture],
    teacher: Teacher,
    progress: Progress,
) -> Iterator[np.ndarray]:
    """A map for each of the `wanted` views. `bounds` are masks that some views' things are known to lie within."""
    if not wanted:
        return
    looked_at = [*wanted, *_company(views, wanted)]
    pictures = [*(views[at].picture for at in looked_at), *empties[:: len(empties) // COMPARED + 1]]
    described = normalised(
        [teacher.patches(each) for each in counted(pictures, len(pictures), "Looking for the things", progress)]
    )
    grids = dict(zip(looked_at, described, strict=False))
    empty_grids = described[len(looked_at) :]

    def constrained(at: int, scores: np.ndarray) -> np.ndarray:
        if (point := views[at].point) is not None:
            return _around(point, scores, grids[at])
        return scores * _cover(bounds[at], scores.shape) if at in bounds else scores

    def region(at: int) -> np.ndarray:
        return strongest_region(scores[at], views[at].point)

    rng = np.random.default_rng(0)
    learners = [at for at in looked_at if at in bounds or at in wanted]
    scores = {}
    for at in learners:
        shuffled = [looked_at[number] for number in rng.permutation(len(looked_at))]
        own = [grids[other] for other in shuffled if other != at and views[other].label == views[at].label]
        others = [grids[other] for other in shuffled if views[other].label != views[at].label]
        scores[at] = constrained(at, recurrence(grids[at], own[:COMPARED], others[:COMPARED], empty_grids))

    class_sizes = Counter(views[at].label for at in learners)
    if learners := [at for at in learners if class_sizes[views[at].label] >= QUORUM]:
        consensus = Consensus([grids[at] for at in learners], [views[at].label for at in learners])
        for _ in range(ROUNDS):
            agreed = consensus.scores([region(at) for at in learners])
            scores |= {at: constrained(at, each) for at, each in zip(learners, agreed, strict=True)}

    for at in wanted:
        near = relative(scores[at] * cv2.dilate(region(at).view(np.uint8), NEIGHBOURS))
        enlarged = cv2.resize(near.astype(np.float32), views[at].picture.image().shape[1::-1])
        chance = np.clip(0.5 + (enlarged - ON_THING) / SOFT_EDGE, 0, 1)
        yield chance * bounds[at] if at in bounds else chance


def _company(views: Sequence[View], wanted: Sequence[int]) -> list[int]:
    """As few further views as give each wanted one enough of its own class and of others to be matched with."""
    counts = Counter(views[at].label for at in wanted)
    labels = list(counts)
    company = []
    for at in np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(views)), wanted)).tolist():
        label = views[at].label
        as_own = label in labels and counts[label] <= COMPARED
        as_other = any(counts.total() - counts[other] < COMPARED for other in labels if other != label)
        if as_own or as_other:
            company.append(at)
            counts[label] += 1
    return company


def _cover(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Whether each patch holds any of the mask."""
    return cv2.resize(mask.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA) > 0


def _around(point: Point, scores: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """If the user points at what the scores do not take for the thing, it is whatever is like the patch there."""
    cell = cell_at(point, scores.shape)
    return scores if relative(scores)[cell] > ON_THING else grid @ grid[cell]
