"""Closing in on a thing, and the layer by which a convolution is tuned."""

import cv2
import keras
import numpy as np
import pytest

from tck.embedders.pretrained.closing_in import closed_in
from tck.embedders.pretrained.tuning import Nudged

SIZE = 64


@pytest.fixture(scope="module")
def close_in():
    image = keras.Input((SIZE, SIZE, 3))
    network = keras.Model(image, closed_in(image))
    return lambda picture: network(picture[None].astype(np.float32)).numpy()[0]


def disc(middle, radius):
    return cv2.circle(np.full((SIZE, SIZE, 3), 40, np.uint8), middle, radius, (220, 200, 180), -1)


def middle_and_radius(image):
    places = np.argwhere(image[..., 0] > 130)[:, ::-1]
    return places.mean(axis=0), np.sqrt(len(places) / np.pi)


@pytest.mark.parametrize("middle", [(32, 32), (20, 40), (44, 24)])
def test_a_thing_on_a_plain_backdrop_is_centred_and_enlarged_but_a_larger_one_stays_larger(close_in, middle):
    (place, small), (_, large) = (middle_and_radius(close_in(disc(middle, radius))) for radius in (8, 12))
    assert place == pytest.approx([SIZE / 2, SIZE / 2], abs=2.5)
    assert 1.3 * 8 < small < large / 1.15


def test_a_cluttered_or_blank_picture_stays_as_it_is(close_in):
    cells = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    for picture in (cv2.resize(cells, (SIZE, SIZE), interpolation=cv2.INTER_NEAREST), disc((0, 0), 200)):
        assert np.abs(close_in(picture) - picture).max() < 0.1


def test_a_nudged_convolution_starts_as_its_original_and_can_be_written_back():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2, 8, 8, 3)).astype(np.float32)
    original = keras.layers.Conv2D(4, 3, 2, bias_initializer="random_normal")
    before = original(inputs).numpy()
    twin = Nudged(original)
    assert twin(inputs).numpy() == pytest.approx(before, abs=1e-5)
    twin.set_weights([rng.normal(size=weight.shape) for weight in twin.weights])
    original.set_weights([weight.numpy() for weight in twin.moved()])
    assert original(inputs).numpy() == pytest.approx(twin(inputs).numpy(), abs=1e-5)
    assert np.abs(original(inputs).numpy() - before).max() > 0.1
