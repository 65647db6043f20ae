"""The report's pictures of a model that finds: its mistakes on the scenes, and what it cut from each photo."""

import io
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.data.runs import runs
from tck.media.annotate import Mark, marked
from tck.media.images import read_image, shrink, thumbnail
from tck.review.matching import Tried

MOST_SCENES = 24
MOST_CUTS = 400
SIDE = 720  # pixels
MAUVE = np.array([200, 120, 210], np.uint8)  # which few things are
COLOURS = {"right": "#1a7f37", "missed": "#0969da", "false": "#cf222e", "wrong": "#bc4c00"}


def _outcomes(tried: Tried, threshold: float, classes: Sequence[str]) -> list[tuple[str, str, np.ndarray]]:
    """For each find and each miss: its kind, its caption and its box."""
    found = tried.named(threshold)
    scene = tried.scene
    matches = tried.matches(found, by_name=False)
    outcomes = []
    for thing, at in zip(found, matches, strict=True):
        kind = "false" if at < 0 else "right" if scene.labels[at] == thing.label else "wrong"
        caption = {"right": "", "false": f"no {thing.label}"}.get(
            kind, f"{scene.labels[at] if at >= 0 else ''}, not {thing.label}"
        )
        outcomes.append((kind, caption, np.array(thing.box)))
    drawn = enumerate(zip(scene.labels, scene.boxes, strict=True))
    return outcomes + [("missed", label, box) for at, (label, box) in drawn if at not in matches and label in classes]


def scenes_section(tried: Sequence[Tried], threshold: float, classes: Sequence[str]) -> dict[str, Any]:
    outcomes = [_outcomes(each, threshold, classes) for each in tried]
    faults = np.array([sum(kind != "right" for kind, _, _ in each) for each in outcomes])
    drawings = []
    for at in np.argsort(-faults, kind="stable")[: min(MOST_SCENES, np.count_nonzero(faults))]:
        image = read_image(tried[at].scene.path)
        jpeg = io.BytesIO()
        marks = [
            Mark(text, tuple(box * SIDE / max(image.shape[:2])), COLOURS[kind]) for kind, text, box in outcomes[at]
        ]
        marked(shrink(image, SIDE), marks).save(jpeg, "JPEG", quality=80)
        drawings.append({"image": jpeg.getvalue(), "source": str(tried[at].scene.path)})
    return {
        "drawings": drawings,
        "counts": Counter(kind for each in outcomes for kind, _, _ in each),
        "colours": COLOURS,
    }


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
