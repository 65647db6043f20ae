"""SAM 2.1 tiny (Ravi et al. 2024), which outlines whatever it is pointed at: its prompts and its mask decoder."""

from dataclasses import dataclass

import numpy as np

from tck.base.downloads import Pinned
from tck.teacher.layers import EVERY_LAYER, Layers, Weights

SAM = Pinned(
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    sha256="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    megabytes=156,
    licence="Apache-2.0",
)
CHANNELS = 256
HEADS = 8
OFFERS = 4  # masks for each prompt: the best guess, then three readings of it, such as a part and the whole
EPSILON = 1e-5  # of the decoder's layer normalisation
# What a prompt's point can be, as rows of the decoder's table.
INSIDE, TOP_LEFT, BOTTOM_RIGHT, PADDING = range(1, 5)


@dataclass(frozen=True)
class Prompt:
    """Points (x, y) on the thing, a box (left, top, right, bottom) around it, or both, in shares of the picture."""

    points: tuple[tuple[float, ...], ...] = ()
    box: tuple[float, ...] | None = None

    def inputs(self) -> dict[str, np.ndarray]:
        places = list(self.points)
        kinds = [INSIDE] * len(self.points)
        if self.box is not None:
            places += [self.box[:2], self.box[2:]]
            kinds += [TOP_LEFT, BOTTOM_RIGHT]
        return {"places": np.array([*places, (0, 0)], np.float32), "kinds": np.array([*kinds, PADDING], np.int64)}


def decoder_graph(weights: Weights, side: int) -> bytes:
    """From the encoder's maps and a Prompt's inputs to `logits`, [4, side / 4, side / 4], and `quality`, [4]."""
    layers = Layers(weights, EVERY_LAYER)
    build = layers.build
    grid = side // 16
    coarse = layers.input("coarse", np.float32, [1, CHANNELS, grid, grid])
    image = build.Transpose(build.Reshape(coarse, [1, CHANNELS, -1]), perm=[0, 2, 1])
    image = build.Add(image, weights["no_memory_embedding"] + weights["prompt_encoder.no_mask_embed.weight"])
    centres = (np.indices((grid, grid))[::-1].reshape(2, -1).T + 0.5) / grid
    tokens, image = _two_way(layers, _prompt_tokens(layers), image, _encoded_places(layers, centres))

    pixels = build.Reshape(_upscaled(layers, image, grid), [32, -1])
    # The tokens are the object score's, the quality's, and then one for each mask.
    filters = [
        _perceptron(layers, build.Gather(tokens, 2 + offer, axis=1), f"mask_decoder.output_hypernetworks_mlps.{offer}")
        for offer in range(OFFERS)
    ]
    logits = build.Reshape(build.MatMul(build.Concat(*filters, axis=0), pixels), [OFFERS, 4 * grid, 4 * grid])
    quality = build.Sigmoid(_perceptron(layers, build.Gather(tokens, 1, axis=1), "mask_decoder.iou_prediction_head"))
    build.expose("logits", logits, np.float32, [OFFERS, 4 * grid, 4 * grid])
    build.expose("quality", build.Reshape(quality, [OFFERS]), np.float32, [OFFERS])
    return layers.serialised()


def _encoded_places(layers: Layers, places: str | np.ndarray) -> str:
    build = layers.build
    frequencies = 2 * np.pi * layers.weights["shared_image_embedding.positional_embedding"]
    angles = build.MatMul(build.Sub(build.Mul(places, 2.0), 1.0), frequencies)
    return build.Concat(build.Sin(angles), build.Cos(angles), axis=1)


def _prompt_tokens(layers: Layers) -> str:
    build = layers.build
    places = _encoded_places(layers, layers.input("places", np.float32, ["points", 2]))
    kinds = layers.input("kinds", np.int64, ["points"])
    has_place = build.Unsqueeze(build.floats(build.Less(kinds, PADDING)), [1])
    table = [layers.weights[f"prompt_encoder.{name}.weight"] for name in ("point_embed", "not_a_point_embed")]
    points = build.Add(build.Mul(places, has_place), build.Gather(np.concatenate(table), kinds))
    asking = [layers.weights[f"mask_decoder.{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")]
    return build.Unsqueeze(build.Concat(*asking, points, axis=0), [0])


def _two_way(layers: Layers, prompt: str, image: str, places: str) -> tuple[str, str]:
    """The prompt's tokens and the image's, after each has attended to the other."""
    add = layers.build.Add

    def attend(name: str, queries: str, keys: str, values: str) -> str:
        attended = layers.attention(
            layers.dense(queries, f"{name}.q_proj"),
            layers.dense(keys, f"{name}.k_proj"),
            layers.dense(values, f"{name}.v_proj"),
            HEADS,
        )
        return layers.dense(attended, f"{name}.o_proj")

    tokens = prompt
    for number in range(2):
        name = f"mask_decoder.transformer.layers.{number}"
        if number == 0:
            tokens = attend(f"{name}.self_attn", tokens, tokens, tokens)
        else:
            tokens = add(tokens, attend(f"{name}.self_attn", add(tokens, prompt), add(tokens, prompt), tokens))
        tokens = layers.normalised(tokens, f"{name}.layer_norm1", EPSILON)

        update = attend(f"{name}.cross_attn_token_to_image", add(tokens, prompt), add(image, places), image)
        tokens = layers.normalised(add(tokens, update), f"{name}.layer_norm2", EPSILON)

        update = layers.dense(layers.build.Relu(layers.dense(tokens, f"{name}.mlp.proj_in")), f"{name}.mlp.proj_out")
        tokens = layers.normalised(add(tokens, update), f"{name}.layer_norm3", EPSILON)

        update = attend(f"{name}.cross_attn_image_to_token", add(image, places), add(tokens, prompt), tokens)
        image = layers.normalised(add(image, update), f"{name}.layer_norm4", EPSILON)

    name = "mask_decoder.transformer"
    update = attend(f"{name}.final_attn_token_to_image", add(tokens, prompt), add(image, places), image)
    return layers.normalised(add(tokens, update), f"{name}.layer_norm_final_attn", EPSILON), image


def _upscaled(layers: Layers, image: str, grid: int) -> str:
    """The image's tokens at four times the resolution, with the encoder's finer maps added."""
    build = layers.build
    middle = layers.input("middle", np.float32, [1, 64, 2 * grid, 2 * grid])
    fine = layers.input("fine", np.float32, [1, 32, 4 * grid, 4 * grid])
    pixels = build.Reshape(build.Transpose(image, perm=[0, 2, 1]), [1, CHANNELS, grid, grid])
    pixels = build.Add(build.ConvTranspose(pixels, *layers.pair("mask_decoder.upscale_conv1"), strides=[2, 2]), middle)
    pixels = layers.normalised(build.Transpose(pixels, perm=[0, 2, 3, 1]), "mask_decoder.upscale_layer_norm")
    pixels = layers.gelu(build.Transpose(pixels, perm=[0, 3, 1, 2]))
    pixels = build.Add(build.ConvTranspose(pixels, *layers.pair("mask_decoder.upscale_conv2"), strides=[2, 2]), fine)
    return layers.gelu(pixels)


def _perceptron(layers: Layers, token: str, name: str) -> str:
    hidden = layers.build.Relu(layers.dense(token, f"{name}.proj_in"))
    hidden = layers.build.Relu(layers.dense(hidden, f"{name}.layers.0"))
    return layers.dense(hidden, f"{name}.proj_out")
