import numpy as np
import pytest

from tck.config.sections import DescriptorConfig
from tck.data.cache import Cache
from tck.embedders.descriptors.extract import Extractor
from tck.embedders.descriptors.histograms import centrist, phog
from tck.embedders.descriptors.saliency import region_contrast, salient_box
from tck.rendered.turntable import Block

KINDS = ("phog", "sift", "centrist")


def test_phog_bins_direction_over_the_full_circle_and_weighs_its_votes():
    ramp = np.tile(np.arange(0, 192, 3, dtype=np.uint8), (64, 1))
    weights = np.ones((64, 64))
    assert [phog(image, weights)[:40].argmax() for image in (ramp, ramp.T, ramp[:, ::-1])] == [0, 10, 20]
    weights[:, 32:] = 0.25
    histogram = phog(ramp, weights)
    assert len(histogram) == 3400
    assert histogram[40:200].reshape(4, 40).sum(axis=1) == pytest.approx([0.1, 0.025, 0.1, 0.025], abs=1e-3)


def test_centrist_matches_plain_loops():
    rng = np.random.default_rng(0)
    grey = rng.integers(0, 256, (16, 16), np.uint8)
    weights = np.pad(rng.random((12, 12)), 2)
    kernel = np.outer([1, 2, 1], [-1, 0, 1])
    edges = np.zeros((16, 16))
    plain = np.zeros(256)
    for y, x in np.ndindex(14, 14):
        edges[y + 1, x + 1] = np.hypot(*((grey[y : y + 3, x : x + 3] * k).sum() for k in (kernel, kernel.T)))
    for y, x in np.ndindex(14, 14):
        bits = np.delete(edges[y + 1, x + 1] >= edges[y : y + 3, x : x + 3], 4)
        plain[int("".join(str(int(bit)) for bit in bits), 2)] += weights[y + 1, x + 1]
    assert np.allclose(3 * centrist(grey, weights)[:254], plain[1:255] / plain[1:255].sum(), atol=1e-6)


def test_saliency_boxes_the_thing_that_stands_out():
    image = np.full((120, 160, 3), (60, 140, 60), np.uint8)
    image[30:70, 90:140] = (230, 30, 30)
    rows, columns = salient_box(region_contrast(image))
    assert (rows.start, rows.stop, columns.start, columns.stop) == pytest.approx((30, 70, 90, 140), abs=5)


@pytest.mark.parametrize("saliency", [False, True])
def test_any_image_gives_a_unit_descriptor(saliency):
    odd = [np.zeros((50, 50, 3), np.uint8), np.ones((1, 1, 3), np.uint8), np.full((2, 900, 3), 255, np.uint8)]
    extractor = Extractor(KINDS, DescriptorConfig(saliency=saliency, codebook=16), 64).with_codebook(
        [Block(1).view(0)], 0
    )
    vectors = np.stack(list(extractor.describe_all([*odd, Block(1).view(0)[..., [0, 0, 0]]])))
    assert vectors.shape == (4, 3400 + 16 + 21 * 254)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)


def test_descriptors_are_cached_by_picture_and_settings(monkeypatch):
    image = Block(1).view(0)
    first = Extractor(["phog"], DescriptorConfig(), 64, cache=Cache()).describe(image)
    monkeypatch.setattr("tck.embedders.descriptors.histograms.phog", lambda *_: np.zeros(1))
    assert (Extractor(["phog"], DescriptorConfig(), 64, cache=Cache()).describe(image) == first).all()
    assert len(Extractor(["phog"], DescriptorConfig(), 65, cache=Cache()).describe(image)) == 1
