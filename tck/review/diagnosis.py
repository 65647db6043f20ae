"""Why a model fails on test pictures, as far as the evidence shows."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from tck.base.neighbours import Index, blocks
from tck.data.sources import short_source
from tck.heads.gallery import Gallery
from tck.heads.head import UNKNOWN
from tck.media.images import open_thumbnail
from tck.model.model import Model
from tck.review.scoring import Scored

WITNESSES = 2  # test pictures that must agree on what a track shows
NEARLY = 0.15  # in log distance
PLAINLY_ANOTHER = 0.99  # the winning score from which a confident mistake casts doubt on the test's label


@dataclass(frozen=True)
class Diagnosis:
    mislabelled: tuple[tuple[int, str], ...] = ()  # a row of each track that got the wrong label, and the right one
    unlike_training: bool = False


def diagnose(model: Model, scored: Scored | None) -> Diagnosis:
    if scored is None or not scored.known.any():
        return Diagnosis()
    far = model.manifest.get("stranger_distance")
    unlike = far is not None and bool(np.median(scored.votes.evidence[scored.known, 0]) > far - NEARLY)
    return Diagnosis(
        () if unlike else _mislabelled(model, scored),  # pictures that are unlike everything are no witnesses
        unlike,
    )


def _mislabelled(model: Model, scored: Scored) -> tuple[tuple[int, str], ...]:
    """Tracks that a label spread to, though most test pictures that lie nearest to them are of one other class."""
    examples = model.examples
    known = np.flatnonzero(scored.known)
    found = []
    nearest = Index(model.gallery.vectors).nearest(scored.embedding[known])[1][:, 0]
    for track in np.unique(examples.track[nearest[examples.reached[nearest] >= 0]]):
        witnesses = np.flatnonzero(examples.track[nearest] == track)
        row = int(nearest[witnesses[0]])
        counts = scored.truth[known[witnesses]].sum(axis=0)
        if counts.max() >= WITNESSES and counts.max() > 2 * counts[examples.reached[row]]:
            found.append((row, model.classes[counts.argmax()]))
    return tuple(found)


def doubted_tests(scored: Scored, doubted_already: Container[str]) -> list[int]:
    """Test pictures that are accepted as another class, by a unanimous vote and as surely as right answers are."""
    votes = scored.votes
    usual = np.quantile(votes.confidence[scored.right], 0.05) if scored.right.any() else 0
    sure = (votes.label != UNKNOWN) & (votes.scores.max(axis=1) > PLAINLY_ANOTHER) & (votes.confidence >= usual)
    rows = np.flatnonzero(scored.known & ~scored.right & sure).tolist()
    return [row for row in rows if short_source(scored.items[row].name) not in doubted_already]


def pixel_accuracy(gallery: Gallery, scored: Scored) -> float:
    """1-NN on half-size thumbnails of what the user labelled: what no learning at all would give."""

    def pixels(thumbnails: Sequence[bytes]) -> np.ndarray:
        return np.stack([open_thumbnail(jpeg)[::2, ::2].ravel() for jpeg in thumbnails]).astype(np.float32) / 255

    rows = np.flatnonzero(gallery.examples.given[:, 0] >= 0)
    known = np.flatnonzero(scored.known)
    index = Index(pixels([*map(gallery.examples.thumbnail, rows.tolist())]))
    parts = (
        pixels([scored.thumbnails[row] for row in known[part]]) for part in blocks(len(known), index.points.shape[1])
    )
    nearest = np.concatenate([index.nearest(part)[1][:, 0] for part in parts])
    return float(scored.truth[known, gallery.examples.given[rows[nearest], 0]].mean())
