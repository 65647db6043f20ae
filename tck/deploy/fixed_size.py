"""An exported graph for one picture of one size, in the operators that OpenCV's dnn has."""

import re
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper
from PIL import Image

from tck.base.devices import open_session, session_runner
from tck.base.graphs import Builder
from tck.embedders.reference import RESIZED, Reference, compare
from tck.errors import TckError
from tck.locate.locator import likeliest
from tck.media.images import fitted_shape, framed
from tck.model.recogniser import Recogniser

LONGEST_SIDE = 8192


def parse_size(size: tuple[int, int] | str) -> tuple[int, int]:
    """Width and height."""
    text = size if isinstance(size, str) else "x".join(map(str, size))
    match = re.fullmatch(r"([1-9]\d{0,5}) ?[xX×] ?([1-9]\d{0,5})", text.strip())
    if not match or max(map(int, match.groups())) > LONGEST_SIDE:
        raise TckError(
            f"The input size {text!r} is not WxH in pixels, up to {LONGEST_SIDE} a side. Write, say, 640x480."
        )
    return int(match[1]), int(match[2])


def fix_input_size(path: Path, size: tuple[int, int], recogniser: Recogniser, reference: Reference) -> None:
    """Rewrites the file, and checks that it still sees what it saw."""
    if recogniser.embedder.input_name != "image":
        raise TckError("This model's graph takes features, not pixels, so it has no input size. Drop --input-size.")
    model = onnx.load(path)
    frame = np.asarray(Image.fromarray(recogniser.locator.staged(reference.inputs[0])).resize(size))[None]
    recogniser.locator.locate(frame[0], "The input", None)  # which refuses a crop that does not fit
    before = session_runner(open_session(path, "cpu"))(frame)
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("image", TensorProto.UINT8, frame.shape))
    # Finding and straightening need operators that OpenCV lacks, whatever the size.
    if "embedding" in before and not recogniser.zones:
        _resize_by_matrices(model.graph, size, recogniser)
        model = _static(model)
    onnx.save(model, path)
    after = session_runner(open_session(path, "cpu"))(frame)
    if "embedding" in before:
        compare(after["embedding"], before["embedding"], RESIZED, "resizing")


def _resize_by_matrices(graph: onnx.GraphProto, size: tuple[int, int], recogniser: Recogniser) -> None:
    """With the size known, cropping, resizing and padding are one matrix for the rows and one for the columns."""
    places = np.moveaxis(np.indices(size[::-1], np.int16), 0, 2)
    seen = framed(likeliest(recogniser.locator, places, "The input"), recogniser.embedder.framing)
    side = recogniser.embedder.size
    matrices = []
    for axis, fitted in enumerate(fitted_shape(seen.shape[0], seen.shape[1], side)):
        resized = Image.fromarray(np.eye(seen.shape[axis], dtype="f4")).resize(
            (fitted, seen.shape[axis]), Image.Resampling.BILINEAR
        )
        start = int(seen[0, 0, axis])
        spare = side - fitted
        padded = np.pad(np.asarray(resized), ((0, 0), (spare // 2, spare - spare // 2)), mode="edge")
        matrices.append(np.pad(padded, ((start, size[1 - axis] - start - len(padded)), (0, 0))))
    last = next(at for at, node in enumerate(graph.node) if node.name.startswith("fit/Reshape"))
    build = Builder(graph, "fixed")
    pixels = graph.node[last].output[0]
    del graph.node[: last + 1]
    across = build.MatMul(build.Transpose(build.floats("image"), perm=[0, 3, 1, 2]), matrices[1])
    down = build.MatMul(build.Transpose(across, perm=[0, 1, 3, 2]), matrices[0])
    build.Transpose(down, perm=[0, 1, 3, 2], output=pixels)
    build.prepend()
    for output in graph.output:
        output.type.tensor_type.shape.dim[0].dim_value = 1


def _static(model: onnx.ModelProto) -> onnx.ModelProto:
    """With every shape stated, and written around OpenCV's faults."""
    graph = (model := onnx.shape_inference.infer_shapes(model, data_prop=True)).graph
    shapes = {info.name: [side.dim_value for side in info.type.tensor_type.shape.dim] for info in graph.value_info}
    build = Builder(graph, "shaped")
    nodes = list(graph.node)
    for node in nodes:
        if node.op_type == "ReduceMean" and np.prod(shapes[node.output[0]]) == 1:  # OpenCV errs over three axes
            mean = build.ReduceMean(build.Reshape(node.input[0], [1, -1]), [1])
            build.Reshape(mean, shapes[node.output[0]], output=node.output[0])
            continue
        build.nodes.append(node)
        if node.op_type in ("Gather", "ReduceSum"):  # OpenCV may give these an axis too many
            name = node.output[0]
            node.output[0] = f"{node.output[0]}/loose"
            build.Reshape(node.output[0], shapes[name], output=name)
    del graph.node[:]
    build.append()
    used = {name for node in graph.node for name in node.input}
    for tensor in [tensor for tensor in graph.initializer if tensor.name not in used]:
        graph.initializer.remove(tensor)
    return model
