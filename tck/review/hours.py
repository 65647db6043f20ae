"""The report's picture of each zone's states over time."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from tck.data.detections import UNKNOWN
from tck.data.examples import Examples
from tck.data.runs import runs
from tck.heads.gallery import Gallery
from tck.locate import zones_of
from tck.media.paths import has_media_suffix
from tck.media.video import RATE
from tck.model.model import Model


def hours_section(model: Model, footage: Gallery) -> dict[str, Any] | None:
    """From the unlabelled frames of `footage`; None if it has none, or the model has no zones."""
    examples = footage.examples
    is_unlabelled = ~np.isin(examples.origin, examples.origin[examples.given[:, 0] >= 0])
    rows = np.flatnonzero((examples.zone >= 0) & examples.is_open & ~examples.is_copy & is_unlabelled)
    if not len(rows):
        return None
    found = model.head.vote(footage.vectors[rows])
    states = np.where(found.accepted, found.best, UNKNOWN)
    _, firsts, frame = np.unique(examples.origin[rows], return_index=True, return_inverse=True)
    moments = [_moment(examples, row) for row in rows[firsts]]
    names = [*model.classes, "unknown"]
    zones = []
    for number, zone in enumerate(zones_of(model.config)):
        own = np.flatnonzero(examples.zone[rows] == number)
        spells = [(int(states[own[run[0]]]), *frame[own[run[[0, -1]]]].tolist()) for run in runs(states[own])]
        zones.append({"name": zone, "spells": spells})
    counts = Counter(states.tolist())
    legend = [(number, names[number], counts[number]) for number in [*range(len(model.classes)), UNKNOWN]]
    return {"zones": zones, "moments": moments, "names": names, "legend": legend, "is_own": footage is model.gallery}


def _moment(examples: Examples, row: int) -> str:
    source = Path(examples.source[row])
    if not examples.is_filmed[row]:
        return source.name
    if has_media_suffix(source):
        return f"{source.name} at {examples.time[row]:.0f} s"
    return f"picture {round(examples.time[row] * RATE) + 1} of {source.name}"
