"""A short way to write ONNX nodes by hand, around a graph that already exists."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET = 18  # the first with an antialiased Resize

Tensors = Mapping[str, tuple[type, Sequence[str | int | None]]]
"""Each one's type and shape, by its name."""


class Builder:
    """`builder.Add(x, 1.0)` adds a node and returns its output's name. Inputs that are not names become constants."""

    def __init__(self, graph: onnx.GraphProto, prefix: str) -> None:
        self.graph = graph
        self.prefix = prefix
        self.nodes: list[onnx.NodeProto] = []

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        name = f"{self.prefix}/constant_{len(self.graph.initializer)}"
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def __getattr__(self, operator: str) -> Any:
        def add(*inputs: Any, output: str | None = None, outputs: int = 1, name: str = "", **attributes: Any) -> Any:
            name = name or f"{self.prefix}/{operator}_{len(self.nodes)}"
            names = [output] if output else [f"{name}:{number}" for number in range(outputs)]
            self.nodes.append(helper.make_node(operator, [*map(self._name, inputs)], names, name, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def floats(self, tensor: str) -> str:
        return self.Cast(tensor, to=TensorProto.FLOAT)

    def expose(self, name: str, tensor: str, dtype: type, shape: list[str | int]) -> None:
        """Makes `tensor` an output of the graph."""
        self.Identity(tensor, output=name)
        self.graph.output.extend(_described({name: (dtype, shape)}))

    def insert(self, at: int) -> None:
        later = list(self.graph.node[at:])
        del self.graph.node[at:]
        self.graph.node.extend([*self.nodes, *later])

    def prepend(self) -> None:
        self.insert(0)

    def append(self) -> None:
        self.graph.node.extend(self.nodes)


def rename(graph: onnx.GraphProto, old: str, new: str) -> None:
    """Renames a tensor in every node; the graph's own inputs and outputs are the caller's to set."""
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [new if name == old else name for name in names]


def put_before(graph: onnx.GraphProto, prefix: str, nodes: Callable[[Builder, str], str]) -> None:
    """Passes the graph's input through `nodes` first."""
    build = Builder(graph, prefix)
    source = graph.input[0].name
    rename(graph, source, nodes(build, source))
    build.prepend()


def graph_of_image(nodes: Callable[[Builder, str], str]) -> onnx.ModelProto:
    """`nodes` as a graph of their own, from pictures to pictures."""
    pictures = (np.uint8, [None, None, None, 3])
    graph = helper.make_graph([], "pictures", _described({"image": pictures}), [])
    build = Builder(graph, "nodes")
    graph.output.extend(_described({nodes(build, "image"): pictures}))
    build.append()
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])


def has_tensor(graph: onnx.GraphProto, name: str) -> bool:
    return any(name in node.output for node in graph.node)


def part_of(model: onnx.ModelProto, inputs: Tensors, outputs: Tensors) -> onnx.ModelProto:
    """The nodes and weights that make `outputs` from `inputs`, as a graph of their own."""
    needed = set(outputs)
    nodes = []
    for node in reversed(model.graph.node):
        if not needed.isdisjoint(node.output):
            nodes.append(node)
            needed |= set(node.input) - {"", *inputs}
    weights = [tensor for tensor in model.graph.initializer if tensor.name in needed]
    graph = helper.make_graph(nodes[::-1], model.graph.name, _described(inputs), _described(outputs), weights)
    return helper.make_model(graph, ir_version=model.ir_version, opset_imports=model.opset_import)


def _described(tensors: Tensors) -> list[onnx.ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        for name, (dtype, shape) in tensors.items()
    ]


def embedder_in(model: onnx.ModelProto, source: str) -> onnx.ModelProto:
    """The part of a whole graph that makes `embedding` from the tensor `source`, as the embedder's own file has it."""
    name = source if source == "features" else "image"
    inputs: Tensors = {"features": (np.float32, ["batch", None]), "image": (np.uint8, ["batch", "height", "width", 3])}
    part = part_of(model, {source: inputs[name]}, {"embedding": (np.float32, ["batch", None])})
    rename(part.graph, source, name)
    part.graph.input[0].name = name
    return part
