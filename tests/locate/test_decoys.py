"""Made-up look-alikes, which train a finder's embedder and are then dropped."""

import dataclasses

import numpy as np
import pytest

from tck.heads.gallery import Gallery
from tck.locate.decoys import painted_as
from tck.locate.paste.sprite import Sprite


def shaded(colour, width):
    pixels = np.full((32, width, 4), 255, np.uint8)
    pixels[..., :3] = np.linspace(0.5, 1, 32)[:, None, None] * colour
    pixels[:, :2] = 0
    return Sprite(pixels, 0.0, 0.2)


def test_a_repainted_thing_keeps_its_outline_and_shading_and_takes_the_others_colours():
    thing, model = shaded([200, 200, 200], 10), shaded([120, 20, 40], 20)
    painted = painted_as(thing, model).pixels
    assert np.array_equal(painted[..., 3], thing.pixels[..., 3])
    assert painted[:, 5, :3] == pytest.approx(model.pixels[:, 5, :3].astype(float), abs=3)


def test_a_gallery_without_some_pictures_no_longer_refuses_their_like(examples_of):
    examples = examples_of(["a", "b"], [2, 2])
    examples = dataclasses.replace(examples, is_other=np.arange(6) >= 2)
    gallery = Gallery.enrol(examples, np.eye(6, dtype=np.float32), 4).without(examples.key[2:4].tolist(), 4)
    assert gallery.vectors[gallery.entries].argmax(axis=1).tolist() == [0, 1]
    assert gallery.vectors[gallery.others].argmax(axis=1).tolist() == [4, 5]
