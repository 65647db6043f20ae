"""Domain shift: tracks that look unlike the rest in one shared way, as under a new person, place or light.

Footage of unknown things looks unlike it too. The two are told apart by taking the shared shift away. Tracks of the
user's things then differ from each other as the classes do, and so each points towards a class. Others point nowhere.
"""

import numpy as np

from tck.base.neighbours import unit

# These two are cosines, in a space that is white within tracks.
SHIFTED = 0.25  # between a track and a shift, from which the track shares it
POINTED = 0.22  # between most shifted tracks and their nearest class; unknown things reach about half of it
UNSHIFTED_CLASSES = 0.9  # the share that must have a label outside the shift, or it is a difference between classes
FEWEST_TRACKS = 6  # without a label of their own; fewer cannot show what they share
ROUNDS = 5  # shifts that are tried, and steps in which each settles


def without_shift(points: np.ndarray, is_shifted: np.ndarray) -> np.ndarray:
    """Centred on the other points, and with nothing left in the direction from those to the shifted ones."""
    centred = points - points[~is_shifted].mean(axis=0)
    shift = unit(centred[is_shifted].mean(axis=0))
    return np.asarray(centred - np.outer(centred @ shift, shift))


def shifted_domains(points: np.ndarray, labels: np.ndarray, is_open: np.ndarray) -> list[np.ndarray]:
    """A mask for each group that shows the classes under a shift. `labels` are given or guessed, or else -1."""
    domains: list[np.ndarray] = []
    is_free = np.ones(len(points), bool)
    is_untried = is_open.copy()
    directions = unit(points - points[~is_open].mean(axis=0))
    for _ in range(ROUNDS):
        if is_untried.sum() < FEWEST_TRACKS:
            break
        untried = directions[is_untried]
        typical = untried[np.argmax((untried @ untried.T > SHIFTED).sum(axis=1))]
        is_shifted = _sharing(typical, points, is_free & (labels >= 0), directions) & is_free
        is_untried &= ~is_shifted
        if _hides_classes(points, np.where(is_free, labels, -1), is_open, is_shifted):
            domains.append(is_shifted)
            is_free &= ~is_shifted
    return domains


def _sharing(shift: np.ndarray, points: np.ndarray, is_labelled: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The points that lie one way from the other labelled ones: mean shift over directions, starting at `shift`."""
    for _ in range(ROUNDS):
        is_shifted = directions @ unit(shift) > SHIFTED
        if not is_shifted.any() or not (is_labelled & ~is_shifted).any():
            break
        directions = unit(points - points[is_labelled & ~is_shifted].mean(axis=0))
        shift = directions[is_shifted].mean(axis=0)
    return np.asarray(is_shifted)


def _hides_classes(points: np.ndarray, labels: np.ndarray, is_open: np.ndarray, is_shifted: np.ndarray) -> bool:
    """Whether the shifted tracks point towards classes once the shift is gone, and more than their guesses name."""
    is_unshifted = (labels >= 0) & ~is_shifted
    classes = np.unique(labels[is_unshifted & ~is_open])
    taught = np.unique(labels[(labels >= 0) & ~is_open])
    if (is_shifted & is_open).sum() < FEWEST_TRACKS or len(classes) < max(2, UNSHIFTED_CLASSES * len(taught)):
        return False
    used = is_shifted | is_unshifted
    level = unit(without_shift(points[used], is_shifted[used]))
    centres = unit((np.where(is_unshifted, labels, -1)[used] == classes[:, None]) @ level)
    likeness = level[(is_shifted & is_open)[used]] @ centres.T
    guessed = np.unique(labels[is_shifted & is_open & (labels >= 0)])
    return bool(np.median(likeness.max(axis=1)) > POINTED and len(np.unique(likeness.argmax(axis=1))) > len(guessed))
