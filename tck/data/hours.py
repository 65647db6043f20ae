"""Putting a fixed camera's stills in order of time, which their names may give, or only their files' dates."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from tck.data.pictures import Picture

GLANCE = 16  # pixels a side
CLEARLY = 0.8  # of the change in order of name; copying files scrambles their dates, so names come first


def glance_at(frame: np.ndarray) -> np.ndarray:
    return cv2.resize(frame, (GLANCE, GLANCE), interpolation=cv2.INTER_AREA).astype(int)


def in_order_of_time(paths: Sequence[Path], pictures: Sequence[Picture]) -> np.ndarray:
    """The order in which the scene changes less from each to the next. They come in order of name."""
    by_name = np.arange(len(paths))
    by_date = np.argsort([path.stat().st_mtime_ns for path in paths], kind="stable")
    if np.array_equal(by_name, by_date):
        return by_name
    glances = np.array([glance_at(each.image()) for each in pictures])
    named, dated = (np.abs(np.diff(glances[order], axis=0)).sum() for order in (by_name, by_date))
    return by_date if dated < CLEARLY * named else by_name
