"""Takes: a sudden turn of a thing looks like a weak cut, and leaves a piece of its clip that no photo resembles.

A real cut between like things is as weak. So the clip alone gives such a piece no label: its own looks must rank the
clip's class higher than they well could by chance.
"""

import numpy as np

from tck.data.examples import Examples

CERTAIN_CUT = 4.0  # seam strength; a weaker cut may be only a sudden change of viewpoint
BY_CHANCE = 1 / 6  # the share of the classes that count as ranked high; of fewer than six, none does


def classes_of_takes(examples: Examples, groups: list[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """For each group of rows: the one class that `labels` give to its clip between two certain cuts, or else -1."""
    is_new_shot = np.diff(examples.shot, prepend=-1) != 0
    starts = (np.diff(examples.clip, prepend=-1) != 0) | (is_new_shot & (examples.seam >= CERTAIN_CUT))
    takes = np.cumsum(starts | ~examples.is_filmed)[[rows[0] for rows in groups]]
    classes = np.full(len(groups), -1)
    for take in np.unique(takes[labels >= 0]):
        found = np.unique(labels[(takes == take) & (labels >= 0)])
        classes[takes == take] = found[0] if len(found) == 1 else -1
    return classes if BY_CHANCE * len(examples.classes) >= 1 else np.full(len(groups), -1)


def borne_out(classes: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's take's class, or -1 if the `chances` from its own looks do not bear that out; and the sureness."""
    ranked_as_high = np.mean(chances >= chances[np.arange(len(classes)), classes, None], axis=1)
    return np.where(ranked_as_high <= BY_CHANCE, classes, -1), 1 - ranked_as_high
