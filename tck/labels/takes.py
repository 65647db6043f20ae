"""Takes: a sudden turn of a thing looks like a weak cut, and leaves a piece of its clip that no photo resembles.

A real cut between like things is as weak. So such a piece is given no label by its clip: it must name the same class
by its own looks, and among so many classes that it would hardly do so by chance.
"""

import numpy as np

from tck.data.examples import Examples
from tck.labels.domain_shift import FEWEST_CLASSES

CERTAIN_CUT = 4.0  # seam strength; a weaker cut may be only a sudden change of viewpoint


def classes_of_takes(examples: Examples, groups: list[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """For each group of rows: the one class that `labels` give to its clip between two certain cuts, or else -1."""
    is_new_shot = np.diff(examples.shot, prepend=-1) != 0
    starts = (np.diff(examples.clip, prepend=-1) != 0) | (is_new_shot & (examples.seam >= CERTAIN_CUT))
    takes = np.cumsum(starts | ~examples.is_filmed)[[rows[0] for rows in groups]]
    classes = np.full(len(groups), -1)
    if len(examples.classes) >= FEWEST_CLASSES:
        for take in np.unique(takes[labels >= 0]):
            found = np.unique(labels[(takes == take) & (labels >= 0)])
            classes[takes == take] = found[0] if len(found) == 1 else -1
    return classes
