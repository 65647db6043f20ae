"""One round of pseudo-labelling: the finder's boxes in the unlabelled scenes, each with the verdict on its track."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.data.runs import evenly, runs
from tck.locate.boxes import box_of, without_room
from tck.locate.false_finds import false_finds
from tck.locate.locator import PRESENT
from tck.locate.paste.painting import filmed
from tck.locate.paste.sprite import Sprite
from tck.locate.paste.stage import Stage
from tck.locate.pseudo_labels.judge import DISMISSED, SURE, Verdicts, judged
from tck.locate.pseudo_labels.looks import InPicture, looks_of
from tck.locate.pseudo_labels.proposals import NOTHING, STUDYING, UNSURE, Proposals, proposals_in
from tck.locate.pseudo_labels.snapping import snapped
from tck.locate.student.proposer import Proposer
from tck.teacher import Teacher

# The teacher takes about as long over a box as the finder over a whole picture, so its work is rationed.
MOST_JUDGED = 1600  # boxes a round
JUDGED_A_TRACK = 3
MOST_SHOWN = 600  # boxes of known things that the judge learns from
SHOWN_A_CLASS = (8, 48)  # the fewest and the most
FALSE_SHOWN = 150  # false finds that it learns from
OTHERS_SHOWN = 96  # and pictures of things that are not the user's
PROMISING = 0.6  # the score from which a box is fitted to its outline, and judged again
SHOWN_SIZE = 128  # pixels


@dataclass(frozen=True)
class PseudoLabeller:
    """`cut_outs` are by the name of their class."""

    collection: Collection
    cut_outs: Mapping[str, Sequence[Picture]]
    stage: Stage
    teacher: Teacher
    seed: int
    progress: Progress

    def labelled(self, proposer: Proposer) -> Proposals:
        proposals = proposals_in(self.collection, proposer, self.progress)
        asked = _worth_judging(proposals)
        if not len(asked):
            return proposals
        looks, labels = self._known
        rng = np.random.default_rng(self.seed)
        false = [(find.image, find.box) for find in false_finds(self.stage, proposer, FALSE_SHOWN, rng)]
        false += self._others(proposer)
        known = np.vstack([looks, looks_of(false, self.teacher)])
        labels = np.concatenate([labels, np.full(len(false), -1)])
        rough = self._judged(known, labels, proposals.take(asked))
        proposals = snapped(proposals, asked[rough.score > PROMISING], self.collection, self.teacher, self.progress)
        return by_track(proposals, asked, self._judged(known, labels, proposals.take(asked)))

    @cached_property
    def _known(self) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(self.seed)
        count = int(np.clip(MOST_SHOWN // len(self.cut_outs), *SHOWN_A_CLASS))
        names = list(self.cut_outs)
        looks = [
            looks_of(self._shown(self.cut_outs[name], count, rng), self.teacher)
            for name in counted(names, len(names), STUDYING, self.progress)
        ]
        return np.vstack(looks), np.repeat([*map(self.collection.classes.index, names)], count)

    def _shown(self, cut_outs: Sequence[Picture], count: int, rng: np.random.Generator) -> Iterator[InPicture]:
        """Some as the camera saw them, and the rest pasted among other things."""
        real = evenly(cut_outs, count // 3)
        for picture in real:
            pixels = picture.with_mask()
            yield pixels[..., :3], box_of(pixels[..., 3])
        for _ in range(count - len(real)):
            sprite = Sprite.of(cut_outs[int(rng.integers(len(cut_outs)))])
            image, box = self.stage.among_others(sprite, SHOWN_SIZE, rng)
            yield filmed(image, rng), box

    def _others(self, proposer: Proposer) -> Iterator[InPicture]:
        for image in self.collection.images(evenly(self.collection.rows_of(Role.OTHER).tolist(), OTHERS_SHOWN)):
            yield image, without_room(proposer.likeliest(image, 1).boxes[0])

    def _judged(self, known: np.ndarray, labels: np.ndarray, proposals: Proposals) -> Verdicts:
        image_of = lru_cache(1)(lambda row: self.collection.picture[row].image())
        boxes = ((image_of(row), box) for row, box in zip(proposals.row.tolist(), proposals.box, strict=True))
        looks = looks_of(counted(boxes, len(proposals.row), STUDYING, self.progress), self.teacher)
        return judged(known, labels, looks, proposals)


def _worth_judging(proposals: Proposals) -> np.ndarray:
    """A few of the plainer boxes of each track, the plainest tracks first; in order of their rows."""
    tracks = sorted(runs(proposals.track), key=lambda track: -proposals.objectness[track].sum())
    chosen = []
    for track in tracks:
        objectness = proposals.objectness[track]
        chosen += evenly(track[objectness >= np.median(objectness)].tolist(), JUDGED_A_TRACK)
    asked = np.array(chosen[:MOST_JUDGED], np.int64)
    return asked[np.argsort(proposals.row[asked], kind="stable")]


def by_track(proposals: Proposals, asked: np.ndarray, verdicts: Verdicts) -> Proposals:
    """One sure box labels its track, unless another is as surely of a different class.

    The track's faint ends stay unsure, since a tracker that has lost its thing may go on with a patch of backdrop.
    """
    labels = np.full(len(proposals.track), UNSURE)
    sureness = np.zeros(len(labels), np.float32)
    for track in np.unique(proposals.track[asked]).tolist():
        rows = np.flatnonzero(proposals.track == track)
        own = proposals.track[asked] == track
        sure = own & (verdicts.score > SURE)
        if len(sure_of := np.unique(verdicts.best[sure])) == 1:
            plain = np.union1d(asked[sure], rows[proposals.objectness[rows] >= PRESENT])
            labels[plain[0] : plain[-1] + 1] = sure_of[0]
            sureness[plain[0] : plain[-1] + 1] = verdicts.score[own].max()
        elif verdicts.any_score[own].max() < DISMISSED:
            labels[rows] = NOTHING
    return replace(proposals, label=labels, sureness=sureness)
