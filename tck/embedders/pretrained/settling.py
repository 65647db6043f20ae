"""After the walk: letting all tracks agree on their labels, those from a new person, place or light among them."""

from pathlib import Path

import numpy as np
from scipy import sparse

from tck.data.examples import Examples
from tck.data.sources import short_source
from tck.embedders.pretrained.discriminant import Recipe, Whitened
from tck.embedders.pretrained.views import Views
from tck.labels.agreement import agreed_chances
from tck.labels.visits import visits_among
from tck.labels.walk import Graph

# The chance from which a track at home takes its likeliest class. A visit's track always does: a class that was left
# without any would lose that person's or place's pictures to the others.
LIKELY = 0.3
MATCHED = 2.5  # in typical best scores: the most that the walk's label is worth where a photo plainly matches a frame
SURE = 2.0  # and where the walk is certain of it, at home; else a class that is filmed far more would be shared out
DOUBTFUL = 0.9  # the chance below which the walk errs more often than agreement does


def settled(views: Views, examples: Examples, recipe: Recipe, space: Whitened, graph: Graph) -> Examples:
    """The examples come with the walk's labels. `space` was fitted without any label, so that it favours none."""
    groups = [*graph.sources, *graph.tracks]
    group_of_row = np.zeros(len(examples), np.int64)
    for number, rows in enumerate(groups):
        group_of_row[rows] = number
    firsts = np.array([rows[0] for rows in groups])
    labels = examples.labels[firsts, 0]
    is_open = examples.is_open[firsts]
    means = _averaging(group_of_row[views.row], space.used)
    points = means @ space.joined(recipe.weights)
    # Colour is no evidence here: a new light changes it, and quite other things may share it.
    shapes = means @ space.joined((*recipe.weights[:-1], 0))

    folders = np.unique(
        [str(Path(short_source(source)).parent) for source in examples.source[firsts]], return_inverse=True
    )[1]
    is_ours = is_open & (labels >= 0)
    visit_of = np.zeros(len(groups), np.int64)  # 0 for home
    for number, visit in enumerate(visits_among(shapes, labels, is_open, folders), 1):
        points = visit.taken_out_of(points)
        visit_of[visit.members] = number
        is_ours[visit.ours] = is_open[visit.ours]
    if not is_ours.any():
        return examples

    used = is_ours | ~is_open
    is_of_class = (labels[:, None] == np.arange(len(examples.classes))).astype(float)
    match = graph.matches()[is_ours[is_open]]
    is_matched = (match >= 0) & (labels[match] == labels[is_ours]) & (visit_of[match] == 0)
    worth = _worth_of_walk(is_matched, examples.sureness[firsts][is_ours], visit_of[is_ours])
    chances = np.zeros_like(is_of_class)
    chances[is_ours] = agreed_chances(
        points[used] - points[used].mean(axis=0),
        np.bincount(group_of_row)[used],
        is_of_class[~is_open],
        is_of_class[is_ours] * worth[:, None],
        visit_of[used],
        graph.within_clips()[is_ours[is_open]][:, is_ours[is_open]],
    )
    is_sure = is_ours & ((chances.max(axis=1) >= LIKELY) | (visit_of > 0))
    reached = np.where(is_sure, chances.argmax(axis=1), -1)
    return examples.with_reach(reached[group_of_row], chances.max(axis=1)[group_of_row])


def _worth_of_walk(is_matched: np.ndarray, sureness: np.ndarray, visit_of: np.ndarray) -> np.ndarray:
    """The walk sees single frames, which a mean has lost. It errs where few tracks match a photo from home."""
    directness = np.bincount(visit_of, is_matched)[visit_of] / np.bincount(visit_of)[visit_of]
    sure = SURE * np.clip((sureness - DOUBTFUL) / (1 - DOUBTFUL), 0, 1) * (visit_of == 0)
    return np.maximum(np.where(is_matched, MATCHED * directness, directness**2), sure)


def _averaging(group_of_view: np.ndarray, used: np.ndarray) -> sparse.csr_array:
    """[groups, views]: takes the mean of each group's pictures and their changed copies."""
    group = group_of_view[used]
    shares = (1 / np.bincount(group)[group]).astype(np.float32)
    return sparse.csr_array((shares, (group, used)), (group.max() + 1, len(group_of_view)))
