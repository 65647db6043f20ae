"""The finder as ONNX: from a picture of any size to boxes, and the regions around them."""

import numpy as np
import onnx
from onnx import TensorProto, helper

from tck.base.graphs import OPSET, Builder
from tck.locate.boxes import MARGIN, ROOM
from tck.locate.cropping import Cropping
from tck.locate.locator import MOST_OBJECTS
from tck.locate.student.merging import OUTWARDS, longer_sides, merged, sides_of
from tck.locate.student.proposer import CERTAIN_KEY
from tck.locate.student.scales import COARSEST, HANDED_ON, LEVELS, STRIDE, UNIT
from tck.media.images import GREY

# The network's input and output, and the two maps that a readout may be added on.
PIXELS, CELLS, FINE, COARSE = "pixels", "cells", "fine", "coarse"
PEAKS = 3 * MOST_OBJECTS  # the highest ones, over all levels, that are made into boxes
GIVING_WAY = 0.1  # logits that a box loses for each pixel that it is below HANDED_ON
MIDDLES = np.tile(np.eye(2), (2, 2)) / 2  # from a box to its middle, for each edge
X_Y_X_Y = [1, 0, 1, 0]  # from a height and a width to a value for each edge


def finder_graph(network: onnx.ModelProto, side: int, cropping: Cropping) -> onnx.ModelProto:
    """Takes `image` and `least`. Gives the `candidates`, `objectness` and `regions` of what is at least that likely,
    best first, and always of one. `network` has its channels first, and sees a longer side of `side` at most."""
    inputs = [
        helper.make_tensor_value_info("image", TensorProto.UINT8, [1, "height", "width", 3]),
        helper.make_tensor_value_info("least", TensorProto.FLOAT, [1]),
    ]
    graph = helper.make_graph([], "finder", inputs, [])
    build = Builder(graph, "find")
    sides = build.floats(build.Shape("image", start=1, end=3))
    limits = build.Gather(sides, X_Y_X_Y)
    planes = build.Transpose("image", perm=[0, 3, 1, 2])

    level = planes
    levels = []
    for number in range(LEVELS):
        fitted = _fitted(build, sides, side / 2**number)
        level = _resized(build, level, fitted, is_picture=number == 0)
        scale = build.Div(limits, build.Gather(fitted, X_Y_X_Y))
        logits, boxes = _cells(build, _run(build, network, level, number), scale, number)
        levels.append((logits, boxes, build.Expand([number], build.Shape(logits))))
    logits, boxes, numbers = (build.Concat(*parts, axis=0) for parts in zip(*levels, strict=True))

    logits, highest = build.TopK(logits, build.Min(build.Shape(logits), PEAKS), outputs=2)
    boxes = build.Min(build.Relu(build.Gather(boxes, highest)), limits)
    boxes, objectness = merged(build, boxes, logits, build.Gather(numbers, highest))

    # They are ranked before the cap, under which all the plain things tie.
    enough = build.Cast(build.GreaterOrEqual(objectness, "least"), to=TensorProto.INT64)
    objectness, best = build.TopK(objectness, build.Max(build.ReduceSum(enough), 1), outputs=2)
    boxes = build.Gather(boxes, best)
    room = build.Mul(longer_sides(build, boxes), OUTWARDS * ROOM)
    candidates = build.Min(build.Relu(build.Add(boxes, room)), limits)
    size = cropping.size
    spans = _half_stretching(build, candidates) if cropping.is_tight else _squares(build, boxes)
    regions = build.RoiAlign(build.floats(planes), spans, build.Mul(best, 0), output_height=size, output_width=size)
    if cropping.is_tight:
        regions = _grey_outside(build, regions, candidates, size)
    regions = build.Transpose(build.Cast(build.Round(regions), to=TensorProto.UINT8), perm=[0, 2, 3, 1])
    build.expose("candidates", candidates, np.float32, ["objects", 4])
    build.expose("presence", build.Min(objectness, 1.0), np.float32, ["objects"])
    build.expose("regions", regions, np.uint8, ["objects", size, size, 3])
    build.append()
    model = helper.make_model(graph, ir_version=network.ir_version, opset_imports=[helper.make_opsetid("", OPSET)])
    helper.set_model_props(model, {CERTAIN_KEY: "1.0"})  # older graphs left that scaling to their reader
    return model


def at_level(name: str, number: int) -> str:
    """What one of the network's tensors is called in the finder's graph."""
    return f"level_{number}/{name}"


def _fitted(build: Builder, sides: str, longer: float) -> str:
    """A level's height and width: whole cells, and about the picture's shape."""
    cells = build.Round(build.Div(build.Mul(sides, longer / COARSEST), build.ReduceMax(sides)))
    return build.Mul(build.Max(cells, 1.0), float(COARSEST))


def _resized(build: Builder, planes: str, sides: str, is_picture: bool) -> str:
    """The picture may be of any size. Each later level is a halving, which needs no antialiasing."""
    shape = build.Concat([1, 3], build.Cast(sides, to=TensorProto.INT64), axis=0)
    if is_picture:
        return build.floats(build.Resize(planes, "", "", shape, mode="linear", antialias=1, exclude_outside=1))
    return build.Resize(planes, "", "", shape, mode="linear")


def _run(build: Builder, network: onnx.ModelProto, level: str, number: int) -> str:
    """Adds a copy of the network's nodes. All the copies share one set of weights."""
    weights = {tensor.name: f"finder/{tensor.name}" for tensor in network.graph.initializer}
    if number == 0:
        for tensor in network.graph.initializer:
            build.graph.initializer.append(tensor)
            build.graph.initializer[-1].name = weights[tensor.name]
    shared = {**weights, network.graph.input[0].name: build.Identity(level, output=at_level(PIXELS, number)), "": ""}

    def here(name: str) -> str:
        return shared.get(name, at_level(name, number))

    for node in network.graph.node:
        copy = onnx.NodeProto.FromString(node.SerializeToString())
        copy.name = at_level(node.name, number)
        copy.input[:] = map(here, node.input)
        copy.output[:] = map(here, node.output)
        build.nodes.append(copy)
    return here(network.graph.output[0].name)


def _cells(build: Builder, maps: str, scale: str, number: int) -> tuple[str, str]:
    """The logit, and the box in the picture's pixels, of the cells of one level that best top their neighbours."""
    logits = build.Slice(maps, [0], [1], [1])
    topped = build.floats(build.Less(logits, build.MaxPool(logits, kernel_shape=[3, 3], pads=[1] * 4)))
    flat = build.Reshape(build.Sub(logits, build.Mul(topped, 100.0)), [-1])
    best, at = build.TopK(flat, build.Min(build.Shape(flat), PEAKS), outputs=2)
    distances = build.Gather(build.Transpose(build.Reshape(build.Slice(maps, [1], [5], [1]), [4, -1])), at)
    across = build.Shape(maps, start=3)
    x = build.Mod(build.Unsqueeze(at, [1]), across)
    y = build.Div(build.Unsqueeze(at, [1]), across)
    places = build.Mul(build.Add(build.floats(build.Concat(x, y, x, y, axis=1)), 0.5), float(STRIDE))
    boxes = build.Add(places, build.Mul(build.Exp(distances), OUTWARDS * UNIT))
    return _giving_way(build, best, boxes) if number else best, build.Mul(boxes, scale)


def _giving_way(build: Builder, logits: str, boxes: str) -> str:
    """A level says less of a box that is small enough for the next finer one."""
    shortfall = build.Relu(build.Sub(HANDED_ON, build.Reshape(longer_sides(build, boxes), [-1])))
    return build.Sub(logits, build.Mul(shortfall, GIVING_WAY))


def _squares(build: Builder, boxes: str) -> str:
    """Those of `tck.locate.boxes.square_around`."""
    return build.Add(build.MatMul(boxes, MIDDLES), build.Mul(longer_sides(build, boxes), OUTWARDS * MARGIN / 2))


def _half_stretching(build: Builder, boxes: str) -> str:
    """The spans that, made square, stretch each box as the "box" of `tck.media.images.framed` does."""
    spans = build.Sqrt(build.Mul(sides_of(build, boxes), longer_sides(build, boxes)))
    return build.Add(build.MatMul(boxes, MIDDLES), build.Mul(build.Concat(spans, spans, axis=1), OUTWARDS / 2))


def _grey_outside(build: Builder, regions: str, boxes: str, size: int) -> str:
    shares = build.Sqrt(build.Div(sides_of(build, boxes), build.Add(longer_sides(build, boxes), 1e-6)))
    from_middle = np.abs(2 * (np.arange(size) + 0.5) / size - 1)
    inside = build.floats(build.Greater(build.Unsqueeze(shares, [2]), from_middle))
    across, down = build.Gather(inside, [0], axis=1), build.Gather(inside, [1], axis=1)
    mask = build.Mul(build.Unsqueeze(across, [2]), build.Unsqueeze(down, [3]))
    return build.Add(build.Mul(build.Sub(regions, float(GREY)), mask), float(GREY))
