"""What a model of format 3 or earlier has that today's must not."""

from tck.model.folder import Manifest

PICTURE_FILES = ("reference.npz", "finder-reference.npz")  # copies of the user's pictures, which outlived a removal


def without_picture_files(manifest: Manifest) -> Manifest:
    return {
        **manifest,
        "files": {name: value for name, value in manifest["files"].items() if name not in PICTURE_FILES},
    }


def reading_every_pixel(embedder: bytes) -> bytes:
    """Its graph read only every few rows and columns of a large picture, which turns a fine pattern into another."""
    if b"frame/Slice" not in embedder:
        return embedder
    import onnx

    model = onnx.load_from_string(embedder)
    makers = {node.output[0]: node for node in model.graph.node}
    for node in model.graph.node:
        if node.name.startswith("frame/Slice") and len(node.input) == 5:
            node.input[1] = makers[node.input[1]].input[0]  # the start, before it was moved to the middle of a step
            del node.input[4]  # the steps
    return bytes(model.SerializeToString())
