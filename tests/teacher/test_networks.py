"""The teacher's networks, against numbers that transformers 5.27 on PyTorch 2.13 gave for the same rendered picture."""

import numpy as np
import pytest

from tck.base.devices import open_session, session_runner
from tck.base.downloads import download_weights
from tck.data.pictures import Picture
from tck.rendered.tabletop import scene
from tck.teacher import Prompt, Teacher
from tck.teacher.dino import DINO, dino_graph
from tck.teacher.hiera import encoder_graph
from tck.teacher.layers import EVERY_LAYER
from tck.teacher.sam import SAM, decoder_graph

PICTURE = scene([(1, 30, 40, 20)])[0]
# The first four channels of the class token and of three patches, for the picture's top left 154×112 pixels.
DINO_TOKENS = {
    0: [-0.2738, 0.8502, -0.4591, 0.1876],
    1: [0.5114, -0.5388, -0.7058, -1.3129],
    38: [-1.3222, 2.8577, 1.2449, 0.2796],
    88: [-0.196, 0.7298, -0.8954, -1.8377],
}
# For the top left 224×224 pixels: the logits of the last three offers at three cells, and their quality.
SAM_PROMPT = Prompt(points=((76 / 224, 56 / 224),), box=(40 / 224, 20 / 224, 112 / 224, 92 / 224))
SAM_CELLS = ([14, 8, 40], [19, 12, 40])
SAM_LOGITS = [[2.833, 0.821, -4.904], [0.999, -3.739, -8.049], [5.924, -6.901, -18.291]]
SAM_QUALITY = [0.8543, 0.7537, 0.9122]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_dino_gives_the_reference_tokens_and_nearly_so_in_eight_bits(teacher):
    crops = PICTURE[None, :112, :154]
    exact = open_session(dino_graph(download_weights(DINO), EVERY_LAYER), "cpu").run(None, {"pixels": crops})[0][0]
    assert np.allclose(exact[list(DINO_TOKENS), :4], list(DINO_TOKENS.values()), atol=2e-3)
    assert (unit(exact) * unit(teacher.describe(crops)[0])).sum(axis=1).mean() > 0.98


def test_sam_gives_the_reference_offers(teacher):
    weights = download_weights(SAM)
    maps = session_runner(open_session(encoder_graph(weights, 224, EVERY_LAYER), "cpu"))(PICTURE[None, :224, :224])
    logits, quality = open_session(decoder_graph(weights, 224), "cpu").run(None, {**maps, **SAM_PROMPT.inputs()})
    assert np.allclose(logits[1:, *SAM_CELLS], SAM_LOGITS, atol=5e-3)
    assert np.allclose(quality[1:], SAM_QUALITY, atol=1e-3)


def test_a_crop_is_described_alike_in_any_company(teacher):
    crops = np.stack([PICTURE[20:76, 40:96], PICTURE[:56, 200:256]])
    assert np.array_equal(teacher.describe(crops)[:1], teacher.describe(crops[:1]))
    assert teacher.describe(crops[:0]).shape == (0, 17, 384)
    with pytest.raises(ValueError, match="multiples of 14"):
        teacher.describe(crops[:, :50])


def test_a_second_run_takes_all_from_the_cache_and_opens_no_network(teacher, monkeypatch):
    first = teacher.patches(Picture.of(PICTURE), 96)
    assert first.shape == (8, 12, 384)
    offers = teacher.outlines(PICTURE, [SAM_PROMPT])[0]
    monkeypatch.setattr("tck.teacher.teacher.download_weights", None)
    assert np.array_equal(Teacher().patches(Picture.of(PICTURE), 96), first)
    assert np.array_equal(Teacher().outlines(PICTURE, [SAM_PROMPT])[0], offers)
