"""Growing the ONNX embedder into one file from pixels to label: a crop in front, the vote behind."""

import json
from collections.abc import Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper

from tck.gallery.vote import UNKNOWN, Voter
from tck.graphs.builder import Builder, rename


def add_crop(model: onnx.ModelProto, crop: tuple[int, int, int, int]) -> None:
    x, y, width, height = crop
    rename(model.graph, "image", "region")
    build = Builder(model.graph, "crop")
    build.Slice("image", [y, x], [y + height, x + width], [1, 2], output="region")
    build.prepend()
    model.metadata_props.add(key="crop", value=json.dumps(crop))


def add_classes(model: onnx.ModelProto, classes: Sequence[str]) -> None:
    model.metadata_props.add(key="classes", value=json.dumps(classes))


def add_vote(model: onnx.ModelProto, voter: Voter) -> None:
    """`Voter.vote`, node for line."""
    build, calibration = Builder(model.graph, "vote"), voter.calibration
    products = build.Gemm("embedding", -2 * voter.points.T, np.sum(voter.points**2, axis=1))
    squared = build.Relu(build.Add(products, build.ReduceSumSquare("embedding", [1])))
    distances, nearest = build.TopK(build.Mul(squared, voter.discounts), [voter.neighbours], largest=0, outputs=2)
    if voter.softmax is None:
        logits = build.Sub(build.Div(distances, -voter.temperature), build.Gather(voter.crowding, nearest))
        weights = build.Unsqueeze(build.Softmax(logits), [1])
        labels = build.Unsqueeze(build.Gather(voter.labels, nearest), [3])
        ballots = build.Cast(build.Equal(labels, np.arange(voter.classes)), to=TensorProto.FLOAT)
        build.Squeeze(build.MatMul(weights, build.ReduceSum(ballots, [2], keepdims=0)), [1], output="scores")
    else:
        build.Softmax(build.Gemm("embedding", voter.softmax[:-1], voter.softmax[-1]), output="scores")
    distance = build.Add(build.ReduceMin(distances, [1], keepdims=0), voter.floor)
    by_distance = build.Mul(build.Log(distance), calibration.by_distance)
    by_score = build.Mul(build.ReduceMax("scores", [1], keepdims=0), calibration.by_score)
    sigmoid = build.Sigmoid(build.Add(build.Add(by_distance, by_score), calibration.bias))
    build.Clip(sigmoid, 0.0, 1.0, output="confidence")  # onnxruntime's sigmoid can stray past either end
    accepted = build.GreaterOrEqual("confidence", calibration.threshold)
    build.Where(accepted, build.ArgMax("scores", axis=1, keepdims=0), UNKNOWN, output="label")
    build.append()
    model.graph.output.extend(
        [
            helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", voter.classes]),
            helper.make_tensor_value_info("confidence", TensorProto.FLOAT, ["batch"]),
            helper.make_tensor_value_info("label", TensorProto.INT64, ["batch"]),
        ]
    )
    model.metadata_props.add(key="threshold", value=json.dumps(calibration.threshold))


def gallery_arrays(voter: Voter, classes: Sequence[str]) -> dict[str, np.ndarray]:
    """What a program needs to hold the vote itself, beside an embedder-only file."""
    calibration = voter.calibration
    numbers = {
        name: getattr(voter, name)
        for name in ("points", "labels", "neighbours", "temperature", "discounts", "crowding", "floor")
    }
    numbers |= {name: getattr(calibration, name) for name in ("by_distance", "by_score", "bias", "threshold")}
    if voter.softmax is not None:
        numbers["softmax"] = voter.softmax
    return {"classes": np.array(classes, str), **{name: np.asarray(value) for name, value in numbers.items()}}
