"""What `inspect` shows of whole frames that have zones."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tck.api.zones import GivenZones
from tck.data.inputs import pictures_in
from tck.data.marks import Mark
from tck.errors import OnError, skipping
from tck.formats.resolve import resolve_inputs
from tck.locate.zones.locator import Zones
from tck.media.sheet import CELL, COLUMNS, Strip

Record = dict[str, Any]
FRAMES_A_CLIP = 4


def zone_survey(path: Path, given: GivenZones, on_error: OnError) -> tuple[Sequence[Record], Record, Sequence[Strip]]:
    """A record of each labelled frame, a summary of the labels, and each state's zones as they are straightened."""
    files = resolve_inputs(path, zones=given.names).files
    zones = Zones(given.placed(files[0].path), CELL)
    records = []
    by_state: dict[str, list[np.ndarray]] = defaultdict(list)
    for file, image in pictures_in(files, on_error, rate=1, most=FRAMES_A_CLIP):
        with skipping(on_error):
            pictures = zones.locate(image, file.path, None).pictures
            states = {mark.zone: str(mark.label) for mark in file.marks or [Mark(file.labels[0], zone=given.names[0])]}
            for zone, state in states.items():
                by_state[state].append(pictures[given.names.index(str(zone))])
            height, width = image.shape[:2]
            records.append(
                {"path": file.name, "width": width, "height": height, "labels": [*file.labels], "zones": states}
            )
    counts = Counter({state: len(each) for state, each in by_state.items()})
    summary = {"path": str(path), "counts": dict(counts), "duplicates": [], "conflicts": []}
    return records, summary, [(state, each[:COLUMNS]) for state, each in by_state.items()]
