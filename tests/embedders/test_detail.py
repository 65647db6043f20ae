import numpy as np
import pytest

from tck.config import Config
from tck.embedders import convnet
from tck.embedders.detail import SHRINKAGE, add_detail, whitening, with_inner_means


@pytest.mark.parametrize("seed", range(3))
def test_whitening_gives_the_mahalanobis_distance_within_things(seed):
    rng = np.random.default_rng(seed)
    things = rng.integers(-3, 3, 60)
    features = rng.normal(size=(60, 5)) @ rng.normal(size=(5, 5)) + 9 * things[:, None]
    scatter = np.zeros((5, 5))
    for row, thing in zip(features, things, strict=True):
        residual = row - features[things == thing].mean(axis=0)
        scatter += np.outer(residual, residual) / 60
    matrix = whitening(features, things)
    expected = np.linalg.inv(scatter + SHRINKAGE * np.trace(scatter) / 5 * np.eye(5))
    assert np.allclose(matrix @ matrix.T, expected, rtol=1e-3)


def test_whitening_is_finite_when_nothing_varies():
    assert np.isfinite(whitening(np.ones((4, 3)), np.arange(4))).all()


def test_detail_parts_things_that_the_embedding_has_merged():
    rng = np.random.default_rng(0)
    things = np.arange(40) % 4
    images = (rng.uniform(60, 200, (4, 1, 1, 3))[things] + rng.normal(0, 10, (40, 32, 32, 3))).astype("f4")
    encoder = convnet.build(Config.load(size=32, network={"kind": "convnet", "width": 4, "embedding": 6}))
    last = [layer for layer in encoder.layers if layer.weights][-1]
    last.set_weights([np.full(weight.shape, weight.ndim == 1, "f4") for weight in last.get_weights()])
    assert np.ptp(encoder(images), axis=0).max() < 1e-6

    embedding = add_detail(encoder, with_inner_means(encoder)(images).numpy(), things)(images).numpy()
    assert embedding.shape == (40, 6)
    assert np.allclose(np.linalg.norm(embedding, axis=1), 1, atol=1e-5)
    nearest = (embedding @ embedding.T - 9 * np.eye(40)).argmax(axis=1)
    assert (things[nearest] == things).all()
