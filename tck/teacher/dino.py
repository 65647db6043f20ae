"""DINOv2-S (Oquab et al. 2023), which describes each 14-pixel patch of a picture by what it is part of."""

import numpy as np

from tck.base.downloads import Pinned
from tck.teacher.layers import Layers, Weights

DINO = Pinned(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    megabytes=88,
    licence="Apache-2.0",
)
PATCH = 14  # pixels
CHANNELS = 384
HEADS = 6
BLOCKS = 12
TRAINED_GRID = 37  # patches a side, that the position embedding is stored for
FIRST_BLOCK = "encoder.layer.0."  # in 8 bits, it would add more error than the other eleven together


def dino_graph(weights: Weights, exact: str = FIRST_BLOCK) -> bytes:
    """From `pixels`, uint8 [n, height, width, 3], to `tokens`, [n, 1 + patches, 384]: the class token comes first."""
    layers = Layers(weights, exact)
    tokens = _embedded(layers, layers.input("pixels", np.uint8, ["n", "height", "width", 3]))
    for number in range(BLOCKS):
        tokens = _block(layers, tokens, f"encoder.layer.{number}")
    layers.build.expose("tokens", layers.normalised(tokens, "layernorm"), np.float32, ["n", "tokens", CHANNELS])
    return layers.serialised()


def _embedded(layers: Layers, pixels: str) -> str:
    build = layers.build
    projection = layers.pair("embeddings.patch_embeddings.projection")
    patches = build.Conv(layers.standardised(pixels), *projection, strides=[PATCH, PATCH])

    positions = layers.weights["embeddings.position_embeddings"]
    stored = positions[0, 1:].T.reshape(1, CHANNELS, TRAINED_GRID, TRAINED_GRID)
    grid = build.Concat([1], build.Shape(patches, start=1), axis=0)
    patches = build.Add(patches, build.Resize(stored, "", "", grid, mode="cubic"))
    patches = build.Transpose(build.Reshape(patches, [0, CHANNELS, -1]), perm=[0, 2, 1])

    one_a_picture = build.Concat(build.Shape(pixels, end=1), [1, CHANNELS], axis=0)
    class_token = build.Expand(layers.weights["embeddings.cls_token"] + positions[:, :1], one_a_picture)
    return build.Concat(class_token, patches, axis=1)


def _block(layers: Layers, tokens: str, name: str) -> str:
    normalised = layers.normalised(tokens, f"{name}.norm1")
    queries, keys, values = (
        layers.dense(normalised, f"{name}.attention.attention.{part}") for part in ("query", "key", "value")
    )
    attended = layers.attention(queries, keys, values, HEADS)
    update = layers.dense(attended, f"{name}.attention.output.dense", layers.weights[f"{name}.layer_scale1.lambda1"])
    tokens = layers.build.Add(tokens, update)

    hidden = layers.gelu(layers.dense(layers.normalised(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"))
    update = layers.dense(hidden, f"{name}.mlp.fc2", layers.weights[f"{name}.layer_scale2.lambda1"])
    return layers.build.Add(tokens, update)
