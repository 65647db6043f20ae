"""Fitting the finder's boxes to their things' outlines. Unfitted, a box that is too large is learned, and grows."""

from dataclasses import replace

import cv2
import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.runs import evenly
from tck.locate.boxes import box_of, main_blob, overlaps
from tck.locate.pseudo_labels.proposals import STUDYING, Proposals
from tck.teacher import Prompt, Teacher

MOST_PICTURES = 128  # each takes the teacher most of a second, once
SAME_THING = 0.45  # the overlap between a box and its outline's, below which SAM has outlined something else
GAP = 2  # pixels, over which pieces of an outline are joined


def snapped(
    proposals: Proposals, chosen: np.ndarray, collection: Collection, teacher: Teacher, progress: Progress
) -> Proposals:
    """With new boxes for the `chosen` ones, as far as they lie in the pictures that there is time for."""
    boxes = proposals.box.copy()
    rows = evenly(np.unique(proposals.row[chosen]).tolist(), MOST_PICTURES)
    for row in counted(rows, len(rows), STUDYING, progress):
        image = collection.picture[row].image()
        here = chosen[proposals.row[chosen] == row]
        prompts = [Prompt(box=tuple(box)) for box in (boxes[here] / np.tile(image.shape[1::-1], 2)).tolist()]
        offers, quality = teacher.outlines(image, prompts)
        offers = offers.reshape(len(here), -1, *offers.shape[1:])
        for at, own_offers, own_quality in zip(here, offers, quality.reshape(len(here), -1), strict=True):
            mask = cv2.resize(own_offers[own_quality.argmax()], image.shape[1::-1]) > 0
            box = box_of(main_blob(mask, mask, GAP))
            if overlaps(box[None], boxes[at][None])[0, 0] >= SAME_THING:
                boxes[at] = box
    return replace(proposals, box=boxes)
