"""ResNet-50's convolutions, with random weights, to time. DETR runs them and then a transformer, so it is slower."""

import numpy as np
from onnx import TensorProto, helper

from tck.base.graphs import OPSET, Builder


def resnet50(shape: tuple[int, ...]) -> bytes:
    graph = helper.make_graph([], "resnet50", [helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)], [])
    build = Builder(graph, "net")
    rng = np.random.default_rng(0)

    def convolve(x: str, before: int, after: int, side: int, stride: int = 1) -> str:
        kernel = rng.normal(0, (before * side**2) ** -0.5, (after, before, side, side))
        return build.Conv(x, kernel, strides=[stride] * 2, pads=[side // 2] * 4)

    x = build.MaxPool(build.Relu(convolve("image", 3, 64, 7, 2)), kernel_shape=[3, 3], strides=[2, 2])
    before = 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if width > 64 and not block else 1
            y = build.Relu(convolve(build.Relu(convolve(x, before, width, 1)), width, width, 3, stride))
            x = build.Relu(
                build.Add(convolve(y, width, 4 * width, 1), x if block else convolve(x, before, 4 * width, 1, stride))
            )
            before = 4 * width
    build.expose("features", x, np.float32, [1, before, "height", "width"])
    build.append()
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", OPSET)]).SerializeToString()
