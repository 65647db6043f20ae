"""Domain shift: tracks that look unlike the rest in one shared way, as under a new person, place or light.

Footage of unknown things looks unlike it too. The two are told apart by taking the shared shift away. Tracks of the
user's things then differ from each other as the classes do, and so each points towards a class. Others point nowhere.
"""

import numpy as np

from tck.base.neighbours import unit

# These three are cosines, in a space that is white within tracks.
SHIFTED = 0.25  # between a track and a shift, from which the track shares it
LEANING = 0.15  # and from which one with a label joins a proved shift; too faint to search by, or to give a label
POINTED = 0.22  # between most shifted tracks and their nearest class; unknown things reach about half of it
UNSHIFTED_CLASSES = 0.9  # the share that must have a label outside the shift, or it is a difference between classes
FEWEST_CLASSES = 6  # that the tracks point towards; one thing in many lights can point towards a few by chance
AXES = 3  # principal ones, along which a shift is sought
ROUNDS = 10  # in which each settles


def without_shift(points: np.ndarray, is_shifted: np.ndarray) -> np.ndarray:
    """Centred on the other points, and with nothing left in the direction from those to the shifted ones."""
    centred = points - points[~is_shifted].mean(axis=0)
    shift = unit(centred[is_shifted].mean(axis=0))
    return np.asarray(centred - np.outer(centred @ shift, shift))


def shifted_domains(points: np.ndarray, labels: np.ndarray, is_open: np.ndarray) -> list[np.ndarray]:
    """A mask for each group that shows the classes under a shift. `labels` are given or guessed, or else -1."""
    domains: list[np.ndarray] = []
    is_free = np.ones(len(points), bool)
    directions = unit(points - points.mean(axis=0))
    axes = np.linalg.svd(directions, full_matrices=False)[2][:AXES]
    # A large shift is a main axis of all points. A small one shows where propagation found no label.
    for guess in (directions[labels < 0].sum(axis=0), *axes, *-axes):
        known = np.where(is_free, labels, -1)
        is_shifted = directions @ unit(guess) > SHIFTED
        for _ in range(ROUNDS):
            is_shifted = is_free & (_leaning(points, known, is_shifted) > SHIFTED)
        if _hides_classes(points, known, is_open, is_shifted):
            is_shifted |= (known >= 0) & (_leaning(points, known, is_shifted) > LEANING)
            domains.append(is_shifted)
            is_free &= ~is_shifted
    return domains


def _leaning(points: np.ndarray, labels: np.ndarray, is_shifted: np.ndarray) -> np.ndarray:
    """Each point's cosine with the way from the other labelled points to the shifted ones."""
    is_unshifted = (labels >= 0) & ~is_shifted
    if not is_shifted.any() or not is_unshifted.any():
        return np.zeros(len(points))
    directions = unit(points - points[is_unshifted].mean(axis=0))
    return np.asarray(directions @ unit(directions[is_shifted].mean(axis=0)))


def _hides_classes(points: np.ndarray, labels: np.ndarray, is_open: np.ndarray, is_shifted: np.ndarray) -> bool:
    """Whether the shifted tracks point towards classes once the shift is gone, and more than their guesses name."""
    is_unshifted = (labels >= 0) & ~is_shifted
    classes = np.unique(labels[is_unshifted & ~is_open])
    taught = np.unique(labels[(labels >= 0) & ~is_open])
    if not (is_shifted & is_open).any() or len(classes) < max(FEWEST_CLASSES, UNSHIFTED_CLASSES * len(taught)):
        return False
    used = is_shifted | is_unshifted
    level = unit(without_shift(points[used], is_shifted[used]))
    centres = unit((np.where(is_unshifted, labels, -1)[used] == classes[:, None]) @ level)
    likeness = level[(is_shifted & is_open)[used]] @ centres.T
    guessed = np.unique(labels[is_shifted & is_open & (labels >= 0)])
    pointed_at = len(np.unique(likeness.argmax(axis=1)))
    return bool(np.median(likeness.max(axis=1)) > POINTED and pointed_at >= max(FEWEST_CLASSES, len(guessed) + 1))
