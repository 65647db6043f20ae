"""The finder's graph, joined to the one that names its regions."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tck.base.graphs import Builder, Tensors, part_of, rename
from tck.data.detections import UNKNOWN
from tck.locate.doubles import single_nodes
from tck.locate.student.proposer import CERTAIN_KEY


def joined(
    finder: onnx.ModelProto, namer: onnx.ModelProto, least: float, certain: float, threshold: float
) -> onnx.ModelProto:
    """One graph, from `image` to `boxes`, `labels` and `confidences`."""
    graph = finder.graph
    rename(namer.graph, "image", "regions")
    held = {(tuple(tensor.dims), tensor.raw_data): tensor.name for tensor in graph.initializer if len(tensor.dims) == 4}
    for tensor in list(namer.graph.initializer):  # both start with the same pretrained stages
        if tensor.raw_data and (twin := held.get((tuple(tensor.dims), tensor.raw_data))):
            rename(namer.graph, tensor.name, twin)
            namer.graph.initializer.remove(tensor)
    graph.node.extend(namer.graph.node)
    graph.initializer.extend([*namer.graph.initializer, numpy_helper.from_array(np.array([least], "f4"), "least")])
    del finder.metadata_props[:]
    finder.metadata_props.extend(namer.metadata_props)
    finder.metadata_props.add(key=CERTAIN_KEY, value=str(certain))
    del graph.input[1:], graph.output[:]
    build = Builder(graph, "objects")
    confidences = build.Mul(build.Min(build.Div("presence", certain), 1.0), "confidence")
    best = build.ArgMax("scores", axis=1, keepdims=0)
    there = build.And(build.GreaterOrEqual("presence", "least"), single_nodes(build, "candidates", best, confidences))
    labels = build.Where(build.GreaterOrEqual(confidences, float(threshold)), best, UNKNOWN)
    build.expose("boxes", build.Compress("candidates", there, axis=0), np.float32, ["found", 4])
    build.expose("labels", build.Compress(labels, there, axis=0), np.int64, ["found"])
    build.expose("confidences", build.Compress(confidences, there, axis=0), np.float32, ["found"])
    build.append()
    return finder


def finder_in(whole: onnx.ModelProto) -> onnx.ModelProto:
    """The finder's own graph again, from one that was `joined`."""
    inputs: Tensors = {"image": (np.uint8, [1, "height", "width", 3]), "least": (np.float32, [1])}
    outputs: Tensors = {
        "candidates": (np.float32, ["objects", 4]),
        "presence": (np.float32, ["objects"]),
        "regions": (np.uint8, ["objects", None, None, 3]),
    }
    finder = part_of(whole, inputs, outputs)
    helper.set_model_props(finder, {each.key: each.value for each in whole.metadata_props if each.key == CERTAIN_KEY})
    return finder
