"""Cutting a thing out where no two pictures share a scene.

A first guess is what the rim of the picture lacks. Clutter fools that, but not alike in every picture, so a classifier
of pixels that learns from the guesses in the other pictures keeps what they have in common. GrabCut finds the edge.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from tck.locate.boxes import box_of, disc, longer_sides, main_blob, window
from tck.media.images import shrink

SIDE = 128  # pixels, for the guesses
EDGE_SIDE = 160  # pixels, for the part of the picture in which the edge is found
RIM = 0.06  # of the side
FOLDS = 3
OWN_SAY = 0.25  # a picture's own guess, beside the others' consensus
MOST_PIXELS = 60_000  # that the classifier learns from


def likelihoods(smalls: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each picture, a small map of the chance that a pixel is the thing's."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    described = [_described(shrink(small, SIDE)) for small in smalls]
    guesses = [_guess(pixels[..., -1]) for pixels in described]
    maps = [guess.astype(np.float32) for guess in guesses]
    for _ in range(2 if len(smalls) >= 2 * FOLDS else 0):
        blobs = [main_blob(chance > 0.5, chance, 1) for chance in maps]
        for fold in range(FOLDS):
            others, step = (
                [at for at in range(len(smalls)) if at % FOLDS != fold],
                len(smalls) * SIDE**2 // 2 // MOST_PIXELS | 1,
            )
            pixels = np.concatenate([described[at].reshape(blobs[at].size, -1)[::step] for at in others])
            inside = np.concatenate([blobs[at].ravel()[::step] for at in others])
            if inside.any():
                learned = HistGradientBoostingClassifier(
                    learning_rate=0.3, max_iter=15, early_stopping=False, random_state=0
                )
                learned.fit(pixels, inside.astype(int))
                for at in range(fold, len(smalls), FOLDS):
                    chance = learned.predict_proba(described[at].reshape(blobs[at].size, -1))[:, 1]
                    if chance.reshape(blobs[at].shape)[[0, -1]].mean() > 0.5:
                        continue  # the others have never seen such a surface
                    leaning = 2 * chance / (1 + chance)  # twice the odds, since the guesses miss more than they invent
                    maps[at] = OWN_SAY * guesses[at] + (1 - OWN_SAY) * leaning.reshape(blobs[at].shape)
    return [chance.astype(np.float32) for chance in maps]


def cut_by_contrast(image: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, float]:
    """The thing's mask at full size, and how well it agrees with the map, from 0 to 1."""
    blob, mask = main_blob(chance > 0.5, chance, 2), np.zeros(image.shape[:2], bool)
    if blob.sum() < 20:
        return mask, 0.0
    guess = cv2.resize(blob.view(np.uint8), image.shape[1::-1])
    part = window(box_of(guess), image.shape, 0.25 * float(longer_sides(box_of(guess))))
    mask[part] = grabbed(image[part], guess[part])
    found = cv2.resize(mask.astype(np.float32), chance.shape[::-1], interpolation=cv2.INTER_AREA) > 0.5
    return mask, float((found & (chance > 0.5)).sum() / (found | (chance > 0.5)).sum())


def grabbed(image: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """The guess, moved to the edges that the picture has near it."""
    small = shrink(image, EDGE_SIDE)
    guess = cv2.resize(guess, small.shape[1::-1])
    radius = np.sqrt(guess.sum()) / 5
    marks = np.where(cv2.dilate(guess, disc(radius)), cv2.GC_PR_BGD, cv2.GC_BGD).astype(np.uint8)
    marks[guess > 0] = cv2.GC_PR_FGD
    marks[cv2.erode(guess, disc(1.5 * radius)) > 0] = cv2.GC_FGD
    if 10 < guess.sum() < guess.size - 10:
        cv2.setRNGSeed(0)
        cv2.grabCut(small, marks, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    inside = cv2.morphologyEx(marks & 1, cv2.MORPH_OPEN, disc(1))
    blob = main_blob(inside > 0, inside, radius / 3)
    return cv2.resize(blob.astype(np.float32), image.shape[1::-1]) > 0.5


def _described(image: np.ndarray) -> np.ndarray:
    """[height, width, measures]: colour and texture at three scales, and last how unlike the rim the colour is."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32)
    rim = np.ones(image.shape[:2], bool)
    rim[(inset := round(RIM * SIDE)) : -inset, inset:-inset] = False
    palette = lab[rim][:: rim.sum() // 120 + 1]
    colours = lab.reshape(-1, 3)
    gaps = (colours**2).sum(axis=1)[:, None] - 2 * colours @ palette.T + (palette**2).sum(axis=1)
    unlike = np.sqrt(np.maximum(np.partition(gaps, len(palette) // 12, axis=1)[:, len(palette) // 12], 0)).reshape(
        rim.shape
    )
    measures: list[np.ndarray] = [lab, lab[..., 0] - np.median(lab[..., 0])]
    for sigma in (1.0, 2.5, 6.0):
        mean = cv2.GaussianBlur(lab, (0, 0), sigma)
        measures += [mean, cv2.GaussianBlur(np.abs(lab - mean), (0, 0), sigma), cv2.GaussianBlur(unlike, (0, 0), sigma)]
    return np.dstack([*measures, cv2.GaussianBlur(unlike, (0, 0), 0.7)])


def _guess(unlike: np.ndarray) -> np.ndarray:
    levels = (255 * np.sqrt(unlike / (unlike.max() + 10))).astype(np.uint8)
    rows, columns = (np.linspace(-1, 1, side) for side in unlike.shape)
    central = np.exp(-3 * (rows[:, None] ** 2 + columns**2))
    return main_blob((cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1] > 0) & (unlike > 10), unlike * central, 2)
