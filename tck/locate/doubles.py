"""Second boxes on one thing. By place alone they cannot be told from two things, but they also share a name."""

from typing import TYPE_CHECKING

import numpy as np

from tck.data.detections import Detections
from tck.locate.boxes import nesting

if TYPE_CHECKING:
    from tck.base.graphs import Builder

NESTED = 0.65  # the share of the smaller box that lies in the other
HEAD_START = 1e-4  # of confidence, for the plainer of two, so that runtimes agree where they nearly tie


def is_single(found: Detections) -> np.ndarray:
    """The surer of two stays. A box that is itself a double takes no other with it."""
    standing = found.confidence - HEAD_START * np.arange(len(found))
    one_thing = (nesting(found.boxes, found.boxes) > NESTED) & (found.best[:, None] == found.best)
    one_thing &= found.scores.sum(axis=1, keepdims=True) > 0  # one that had no vote has no name to share
    betters = one_thing & (standing > standing[:, None])
    return np.asarray(~(betters & ~betters.any(axis=1)).any(axis=1))


def single_nodes(build: "Builder", boxes: str, best: str, confidence: str) -> str:
    """`is_single`, node for line."""
    from tck.locate.student.merging import column, nested

    standing = build.Sub(confidence, build.CumSum(build.Expand([HEAD_START], build.Shape(confidence)), 0))
    rivals = build.And(build.Equal(column(build, best), best), build.Greater(standing, column(build, standing)))
    betters = build.Mul(nested(build, boxes, NESTED), build.floats(rivals))
    unbeaten = build.Sub(1.0, build.ReduceMax(betters, [1], keepdims=0))
    return build.Less(build.ReduceMax(build.Mul(betters, unbeaten), [1], keepdims=0), 0.5)
