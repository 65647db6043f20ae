"""SAM 2.1 tiny's image encoder, a Hiera (Ryali et al. 2023): attention within windows, at four scales."""

from dataclasses import dataclass

import cv2
import numpy as np

from tck.teacher.layers import Layers, Weights

BACKBONE = "vision_encoder.backbone"
MAPS = ("fine", "middle", "coarse")  # the outputs, at strides of 4, 8 and 16 pixels
FIRST_BLOCK = f"{BACKBONE}.blocks.0."  # kept out of 8 bits, since all that follows rests on it
WHOLE_PICTURE_BLOCKS = (5, 7, 9)  # whose attention is not confined to windows


@dataclass(frozen=True)
class HieraStage:
    blocks: int
    channels: int
    heads: int
    window: int  # tokens a side


STAGES = (HieraStage(1, 96, 1, 8), HieraStage(2, 192, 2, 4), HieraStage(7, 384, 4, 14), HieraStage(2, 768, 8, 7))


def encoder_graph(weights: Weights, side: int, exact: str = FIRST_BLOCK) -> bytes:
    """From `pixels`, uint8 [1, side, side, 3], to the MAPS. `side` is a multiple of 224, which every window tiles."""
    layers = Layers(weights, exact)
    build = layers.build
    pixels = layers.standardised(layers.input("pixels", np.uint8, [1, side, side, 3]))
    tokens = build.Conv(pixels, *layers.pair(f"{BACKBONE}.patch_embed.projection"), strides=[4, 4], pads=[3] * 4)
    grid = side // 4
    tokens = build.Add(build.Transpose(tokens, perm=[0, 2, 3, 1]), _positions(weights, grid))

    maps = []
    number = 0
    before = STAGES[0]
    for stage in STAGES:
        for _ in range(stage.blocks):
            window = grid if number in WHOLE_PICTURE_BLOCKS else before.window
            pooling = 1 if before is stage else 2
            tokens = _block(layers, tokens, f"{BACKBONE}.blocks.{number}", stage, grid, window, pooling)
            grid //= pooling
            number += 1
            before = stage
        maps.append(build.Transpose(tokens, perm=[0, 3, 1, 2]))
    _neck(layers, maps, side)
    return layers.serialised()


def _positions(weights: Weights, grid: int) -> np.ndarray:
    stored = weights[f"{BACKBONE}.pos_embed"][0].transpose(1, 2, 0)
    in_window = weights[f"{BACKBONE}.pos_embed_window"][0].transpose(1, 2, 0)
    windows = grid // len(in_window)
    return cv2.resize(stored, (grid, grid), interpolation=cv2.INTER_CUBIC) + np.tile(in_window, (windows, windows, 1))


def _block(layers: Layers, tokens: str, name: str, stage: HieraStage, grid: int, window: int, pooling: int) -> str:
    """`tokens` is [1, grid, grid, channels]. The first block of a stage pools its queries, which halves the grid."""
    build = layers.build
    windows = grid // window

    def in_windows(tensor: str, window: int) -> str:
        split = build.Reshape(tensor, [windows, window, windows, window, stage.channels])
        return build.Reshape(build.Transpose(split, perm=[0, 2, 1, 3, 4]), [windows**2, window**2, stage.channels])

    def pooled(tensor: str) -> str:
        pairs = build.Reshape(tensor, [1, grid // 2, 2, grid // 2, 2, stage.channels])
        return build.ReduceMax(build.ReduceMax(pairs, [2], keepdims=0), [3], keepdims=0)

    normalised = layers.normalised(tokens, f"{name}.layer_norm1")
    queries, keys, values = build.Split(layers.dense(normalised, f"{name}.attn.qkv"), axis=3, num_outputs=3, outputs=3)
    if pooling > 1:
        queries = pooled(queries)
        tokens = pooled(layers.dense(normalised, f"{name}.proj"))
    kept = window // pooling
    attended = layers.attention(
        in_windows(queries, kept), in_windows(keys, window), in_windows(values, window), stage.heads
    )
    attended = build.Transpose(build.Reshape(attended, [windows, windows, kept, kept, -1]), perm=[0, 2, 1, 3, 4])
    attended = build.Reshape(attended, [1, windows * kept, windows * kept, -1])
    tokens = build.Add(tokens, layers.dense(attended, f"{name}.attn.proj"))

    hidden = layers.gelu(layers.dense(layers.normalised(tokens, f"{name}.layer_norm2"), f"{name}.mlp.proj_in"))
    return build.Add(tokens, layers.dense(hidden, f"{name}.mlp.proj_out"))


def _neck(layers: Layers, maps: list[str], side: int) -> None:
    """Each stage's map, in the channels that the mask decoder takes."""
    build = layers.build
    fine, middle, coarse, coarsest = (
        build.Conv(tensor, *layers.pair(f"vision_encoder.neck.convs.{3 - number}"))
        for number, tensor in enumerate(maps)
    )
    fine = build.Conv(fine, *layers.pair("mask_decoder.conv_s0"))
    middle = build.Conv(middle, *layers.pair("mask_decoder.conv_s1"))
    coarse = build.Add(coarse, build.Resize(coarsest, "", [1.0, 1.0, 2.0, 2.0], mode="nearest"))
    build.expose("fine", fine, np.float32, [1, 32, side // 4, side // 4])
    build.expose("middle", middle, np.float32, [1, 64, side // 8, side // 8])
    build.expose("coarse", coarse, np.float32, [1, 256, side // 16, side // 16])
