"""ONNX nodes that merge the boxes of all levels into one for each thing, with the chance that it is there."""

import numpy as np

from tck.base.graphs import Builder
from tck.locate.locator import MOST_OBJECTS

SAME_THING = 0.55  # the overlap from which two boxes are of one thing
NESTED = 0.8  # the share of the smaller of two boxes that lies in the other, from which one may be a mere part
SECONDED = 1.5  # logits that a box gains if another level is certain of it too
OUTDONE = 1.0  # logits that it loses if it is nested with a box that is certain
# A focal loss leaves even plain things a low peak. These turn a logit into the chance that something is there.
EVEN_LOGIT = -0.6
STEEPNESS = 2.5
CERTAIN = 0.9  # the chance from which only the name is in doubt, or a plain look-alike would outrank a crowded thing
OUTWARDS = np.array([-1.0, -1.0, 1.0, 1.0])  # the direction of each edge of a box from its middle


def merged(build: Builder, boxes: str, logits: str, levels: str) -> tuple[str, str]:
    """The boxes that are left, and the objectness of each, which is 1 or more where something is certainly there.

    Two levels err less than one, in place and in judgement.
    """
    peaks = build.Sigmoid(logits)
    chosen = build.NonMaxSuppression(
        build.Unsqueeze(boxes, [0]), build.Unsqueeze(peaks, [0, 1]), [MOST_OBJECTS], [SAME_THING]
    )
    kept = build.Gather(chosen, 2, axis=1)
    same = _same_thing(build, build.Gather(boxes, kept), boxes)

    elsewhere = build.floats(build.Not(build.Equal(column(build, build.Gather(levels, kept)), levels)))
    support = build.ReduceMax(build.Mul(build.Mul(same, elsewhere), peaks), [1], keepdims=0)
    fineness = build.Pow(0.5, build.floats(levels))
    votes = build.Mul(same, build.Mul(build.Add(_objectness(build, logits), 1e-9), fineness))
    boxes = build.Div(build.MatMul(votes, boxes), build.ReduceSum(votes, [1]))
    logits = build.Add(build.Gather(logits, kept), build.Mul(support, SECONDED))

    betters = build.Mul(nested(build, boxes, NESTED), build.floats(build.Greater(logits, column(build, logits))))
    rival = build.ReduceMax(build.Mul(betters, _objectness(build, logits)), [1], keepdims=0)
    chances = _objectness(build, build.Sub(logits, build.Mul(rival, OUTDONE)))
    return boxes, build.Div(chances, CERTAIN)


def longer_sides(build: Builder, boxes: str) -> str:
    return build.ReduceMax(sides_of(build, boxes), [1])


def _objectness(build: Builder, logits: str) -> str:
    sigmoid = build.Sigmoid(build.Mul(build.Sub(logits, EVEN_LOGIT), STEEPNESS))
    return build.Clip(sigmoid, 0.0, 1.0)  # onnxruntime's sigmoid can stray past either end


def _same_thing(build: Builder, first: str, second: str) -> str:
    """[first, second], of 1 or 0."""
    both = _shared(build, first, second)
    either = build.Sub(build.Add(column(build, _areas(build, first)), _areas(build, second)), both)
    return build.floats(build.GreaterOrEqual(both, build.Mul(either, SAME_THING)))


def nested(build: Builder, boxes: str, share: float) -> str:
    """[boxes, boxes], of 1 or 0."""
    areas = _areas(build, boxes)
    smaller = build.Min(column(build, areas), areas)
    return build.floats(build.Greater(_shared(build, boxes, boxes), build.Mul(smaller, share)))


def _shared(build: Builder, first: str, second: str) -> str:
    """[first, second]: the area that lies in both."""
    spans = []
    for axis in range(2):
        starts = build.Max(build.Gather(first, [axis], axis=1), build.Gather(second, axis, axis=1))
        ends = build.Min(build.Gather(first, [axis + 2], axis=1), build.Gather(second, axis + 2, axis=1))
        spans.append(build.Relu(build.Sub(ends, starts)))
    return build.Mul(*spans)


def column(build: Builder, values: str) -> str:
    return build.Unsqueeze(values, [1])


def sides_of(build: Builder, boxes: str) -> str:
    return build.MatMul(boxes, np.vstack([-np.eye(2), np.eye(2)]))


def _areas(build: Builder, boxes: str) -> str:
    return build.ReduceProd(sides_of(build, boxes), [1], keepdims=0)
