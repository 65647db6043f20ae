"""Which photos and frames make up a batch, and which of them show the same thing."""

from dataclasses import dataclass

import numpy as np

from tck.config import Config
from tck.data.examples import Examples
from tck.training.losses import DIFFERENT, SAME, UNSURE

NEAR = 2  # frames between the two of a near pair, at most
FAR = 24  # and of a far pair, unless a label vouches for the whole track
DOUBT = 3 * FAR  # unlabelled frames of one track are pushed apart only beyond this
GIVEN_SHARE = 0.3  # of a class's labelled examples, once labels have spread to its frames
GIVEN_SHARE_UNREACHED = 0.8
MOVED = 0.5  # of the pairs, whose places in a batch then go to labelled examples


@dataclass(frozen=True)
class Draw:
    """Store indices in the order: labelled, first and second of each pair, first and second random frames."""

    indices: np.ndarray
    labels: np.ndarray  # -1 where unknown
    relation: np.ndarray
    apart: np.ndarray  # whether each random pair is to be pushed apart


@dataclass(frozen=True)
class BatchShape:
    labelled: int
    pairs: int
    random: int


class Sampler:
    """`spread` has a label or -1 for each row, once labels have spread. `random_pairs` adds pairs to push apart."""

    def __init__(
        self, examples: Examples, spread: np.ndarray | None, config: Config, random_pairs: bool, replicas: int = 1
    ) -> None:
        track = examples.track
        given = examples.given
        self.every_frame = config.footage.every_frame
        self.labels = given[:, 0] if spread is None else spread
        # Until labels have spread, a track may still hide a missed cut, so only near frames pair up.
        waiting = spread is None and config.gallery.spread
        self.far_pairs = 0.0 if waiting else config.footage.far_pairs
        changes = (np.diff(track, prepend=-1) != 0) | (np.diff(self.labels, prepend=-2) != 0)
        self.run = np.cumsum(changes) - 1
        self.starts = np.flatnonzero(changes)
        self.lengths = np.diff(self.starts, append=len(track))
        # A long clip gets more pairs than a short one, but not in proportion: its frames repeat each other.
        weights = (self.lengths - 1.0) ** (1 if self.every_frame else 0.5)
        self.run_weights = weights / max(weights.sum(), 1e-9)
        self.footage = np.flatnonzero(self.lengths[self.run] > 1)

        self.classes = np.unique(given[given >= 0])
        self.given = [np.flatnonzero((given == number).any(axis=1)) for number in self.classes]
        self.members = [np.flatnonzero(self.labels == number) for number in self.classes]

        pairs = config.training.pairs if len(self.footage) else 0
        labelled = config.training.labelled if pairs or config.training.alternate else 3 * config.training.labelled
        # Footage that labels hardly reach is of other things, so the photos must do more of the teaching.
        self.given_share = GIVEN_SHARE
        if not waiting and pairs and len(self.classes) and (self.labels[self.footage] >= 0).mean() < 0.4:
            self.given_share = GIVEN_SHARE_UNREACHED
            if not random_pairs:  # their loss needs batches of one shape
                moved = int(pairs * MOVED)
                pairs -= moved
                labelled += 2 * moved
        pairs = -(-pairs // replicas)
        labelled = -(-labelled // replicas) * bool(len(self.classes))
        self.shape = BatchShape(labelled, pairs, pairs if random_pairs else 0)

    def draw(self, rng: np.random.Generator) -> Draw:
        labelled, classes = self._labelled(rng)
        first, second = self._pairs(rng)
        random = rng.choice(self.footage, (2, self.shape.random))
        indices = np.concatenate([labelled, first, second, *random])
        labels = np.concatenate([classes, self.labels[indices[len(labelled) :]]])
        relation = self._relation(indices, labels)
        randoms = np.arange(len(indices) - 2 * self.shape.random, len(indices)).reshape(2, -1)
        apart = self.every_frame | (relation[randoms[0], randoms[1]] == DIFFERENT)
        return Draw(indices, labels.astype(np.int32), relation, apart.astype(np.float32))

    def _labelled(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        picks = rng.integers(max(len(self.classes), 1), size=self.shape.labelled)
        indices = np.empty(len(picks), np.int64)
        for at, (pick, coin, place) in enumerate(zip(picks, *rng.random((2, len(picks))), strict=True)):
            spread = len(self.members[pick]) > len(self.given[pick]) and coin > self.given_share
            pool = self.members[pick] if spread else self.given[pick]
            indices[at] = pool[int(place * len(pool))]
        return indices, self.classes[picks]

    def _pairs(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        count = self.shape.pairs
        if not count:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        runs = rng.choice(len(self.starts), count, p=self.run_weights)
        start = self.starts[runs]
        last = self.starts[runs] + self.lengths[runs] - 1
        if self.every_frame:
            first = rng.integers(start, last)
            return first, first + 1
        first = rng.integers(start, last + 1)
        far = np.where(self.labels[first] >= 0, self.lengths[runs], FAR)
        reach = np.where(rng.random(count) < self.far_pairs, far, NEAR)
        second = rng.integers(np.maximum(start, first - reach), np.minimum(last, first + reach))
        return first, second + (second >= first)

    def _relation(self, indices: np.ndarray, labels: np.ndarray) -> np.ndarray:
        run = self.run[indices]
        known = labels >= 0
        doubt = NEAR if self.every_frame else DOUBT
        close = (run[:, None] == run) & (np.abs(indices[:, None] - indices) <= doubt)
        # A photo may well show what some unlabelled frame does.
        photo = self.lengths[run] == 1
        close |= (photo[:, None] & ~known) | (~known[:, None] & photo)
        relation = np.where(close, UNSURE, DIFFERENT)
        both = known[:, None] & known
        relation[both] = np.where(labels[:, None] == labels, SAME, DIFFERENT)[both]
        first = np.arange(self.shape.pairs) + self.shape.labelled
        relation[first, first + self.shape.pairs] = relation[first + self.shape.pairs, first] = SAME
        np.fill_diagonal(relation, UNSURE)
        return relation.astype(np.int32)
