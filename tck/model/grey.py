"""Which names a model can still give when a camera turns grey at night."""

from dataclasses import replace

import cv2
import numpy as np

from tck.data.runs import evenly
from tck.embedders.embedder import Embedder
from tck.heads.gallery import Gallery
from tck.heads.head import Head

PICTURES_A_CLASS = 8
MOST_PICTURES = 400


def needing_colour(gallery: Gallery, embedder: Embedder, head: Head) -> list[str]:
    """The classes whose own pictures, in grey, are taken for another; and those that they are taken for."""
    labels = gallery.examples.labels[gallery.entries, 0]
    each = max(min(PICTURES_A_CLASS, MOST_PICTURES // len(head.classes)), 1)
    rows = [row for number in np.unique(labels) for row in evenly(gallery.entries[labels == number].tolist(), each)]
    greys = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, 2) for image in gallery.examples.images(rows))
    guesses = head.vote(embedder.embed(greys)).best
    own = gallery.examples.labels[rows]
    is_wrong = ~(own == guesses[:, None]).any(axis=1)
    return [head.classes[number] for number in np.union1d(guesses[is_wrong], own[is_wrong, 0])]


def refusing(head: Head, classes: list[str]) -> Head:
    """Their entries still draw votes, but lend no confidence."""
    is_refused = np.isin(head.labels, [head.classes.index(name) for name in classes]).any(axis=1)
    return replace(head, sureness=np.where(is_refused, 0, 1 if head.sureness is None else head.sureness).astype("f4"))
