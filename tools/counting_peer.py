"""Counts the cases of counting.py with the `trackers` package and supervision's LineZone.

That package needs the OpenCV with windows, so this runs in an environment of its own: JSON in, and JSON out.
"""

import json
import sys
from typing import Any

import numpy as np
import supervision
import trackers

KEPT = 60  # thirtieths of a second for which a lost track is kept: as long as tck keeps one, and twice the default
KINDS = {"ByteTrack": trackers.ByteTrackTracker, "OC-SORT": trackers.OCSORTTracker, "C-BIoU": trackers.CBIoUTracker}


def outcome(kind: Any, line: list[float], frames: list[list[list[float]]], rate: float) -> tuple[int, int, int]:
    tracker = kind(frame_rate=rate, lost_track_buffer=KEPT)
    zone = supervision.LineZone(supervision.Point(*line[:2]), supervision.Point(*line[2:]))
    tracks = set()
    for rows in frames:
        table = np.array(rows, float).reshape(-1, 6)
        boxes = supervision.Detections(table[:, :4], confidence=table[:, 4], class_id=table[:, 5].astype(int))
        tracked = tracker.update(boxes)
        tracked = tracked[tracked.tracker_id >= 0]
        tracks.update(tracked.tracker_id.tolist())
        zone.trigger(tracked)
    return zone.in_count, zone.out_count, len(tracks)


if __name__ == "__main__":
    request = json.load(sys.stdin)
    outcomes = {
        name: [outcome(kind, request["line"], **case) for case in request["cases"]] for name, kind in KINDS.items()
    }
    json.dump(outcomes, sys.stdout)
