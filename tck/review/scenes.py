"""The report's pictures of a model that finds: its mistakes on the scenes, and what it cut from each photo."""

import io
from collections import Counter
from typing import Any

import numpy as np

from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.inputs import pictures_in
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.data.runs import runs
from tck.media.annotate import Caption, captioned
from tck.media.images import shrink, thumbnail
from tck.review.evaluation import Evaluation
from tck.review.exam import Exam

MOST_SCENES = 24
MOST_CUTS = 400
SIDE = 720  # pixels
MAUVE = np.array([200, 120, 210], np.uint8)  # which few things are
COLOURS = {"right": "#1a7f37", "missed": "#0969da", "false": "#cf222e", "wrong": "#bc4c00"}


def _outcomes(result: Evaluation) -> dict[int, list[tuple[str, str, np.ndarray]]]:
    """For each picture: the kind, the caption and the box of each find and each miss."""
    outcomes: dict[int, list[tuple[str, str, np.ndarray]]] = {number: [] for number in range(result.pictures)}
    right = result.right
    for thing, (name, *_) in enumerate(result.names):
        if result.is_named[thing]:
            kind, text = (
                ("right", "") if right[thing] else ("wrong", f"{name}, not {result.classes[result.guess[thing]]}")
            )
            outcomes[result.picture[thing]].append((kind, text, result.found.boxes[result.answer[thing]]))
        elif result.is_taught[thing] and not np.isnan(result.boxes[thing, 0]):
            outcomes[result.picture[thing]].append(("missed", name, result.boxes[thing]))
    for row in np.flatnonzero(result.false_finds):
        text = f"no {result.classes[result.found.best[row]]}"
        outcomes[result.found_in[row]].append(("false", text, result.found.boxes[row]))
    return outcomes


def scenes_section(exam: Exam) -> dict[str, Any]:
    """The worst scenes, drawn."""
    outcomes = _outcomes(exam.evaluation)
    faults = Counter(number for number, each in outcomes.items() for kind, _, _ in each if kind != "right")
    drawings = []
    for number, _ in faults.most_common(MOST_SCENES):
        ((file, image),) = pictures_in([exam.files[number]])
        scale = SIDE / max(image.shape[:2])
        captions = [Caption(text, tuple(box * scale), COLOURS[kind]) for kind, text, box in outcomes[number]]
        captioned(shrink(image, SIDE), captions).save(jpeg := io.BytesIO(), "JPEG", quality=80)
        drawings.append({"image": jpeg.getvalue(), "source": file.name})
    counts = Counter(kind for each in outcomes.values() for kind, _, _ in each)
    return {"drawings": drawings, "counts": counts, "colours": COLOURS}


def cut_outs(collection: Collection, examples: Examples) -> list[dict[str, Any]]:
    """One for each photo or clip that a thing was cut from. A whole frame may have a mask too, but is no cut-out."""
    is_part = (examples.key != collection.key[examples.origin]) | collection.has_role(Role.REGION)[examples.origin]
    is_cut = is_part & (examples.given[:, 0] >= 0) & [picture.mask_length > 0 for picture in examples.picture]
    masked = (rows[is_cut[rows]].tolist() for rows in runs(examples.track))
    rows = [found[len(found) // 2] for found in masked if found]
    return [
        {
            "image": thumbnail(_on_mauve(examples.picture[row])),
            "label": examples.names[row][0],
            "source": examples.source[row],
        }
        for row in rows[:: len(rows) // MOST_CUTS + 1]
    ]


def _on_mauve(thing: Picture) -> np.ndarray:
    """What was cut away still shows faintly."""
    pixels = thing.with_mask()
    return np.where(pixels[..., 3:] > 0, pixels[..., :3], pixels[..., :3] // 8 + MAUVE)
