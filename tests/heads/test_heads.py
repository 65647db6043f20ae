import dataclasses

import numpy as np
import pytest
from onnx import TensorProto, helper

from tck.base.devices import open_session, session_runner
from tck.base.graphs import OPSET, Builder
from tck.base.neighbours import unit
from tck.deploy.saved_model import TensorBuilder
from tck.heads import HEADS
from tck.heads.calibrator import Calibrator
from tck.heads.gallery import Gallery
from tck.heads.head import STRANGENESS_UNIT, HeadSettings
from tck.heads.trials import neighbours_in_time
from tck.heads.vote import Vote

AXES = np.eye(12, dtype=np.float32)


@pytest.fixture(params=HEADS)
def head(request):
    """Three classes, around the first three axes."""
    kind, labels = HEADS[request.param], np.arange(30)[:, None] % 3
    points = unit(AXES[labels[:, 0]] + np.random.default_rng(0).normal(0, 0.1, (30, 12))).astype("f4")
    weights = kind.keep(np.vstack([8 * AXES[:, :3], np.zeros(3, "f4")]))
    return kind(("a", "b", "c"), points, labels, HeadSettings(discount=0.8), Calibrator(-2.0, 2.0, -3.0, 0.5), weights)


def test_every_head_names_its_classes_ranks_them_and_refuses_a_stranger(head):
    votes = head.vote(AXES[:4])
    assert votes.labels == ["a", "b", "c", None]
    query = unit(AXES[2] + 0.4 * AXES[0])
    assert [name for name, _ in head.ranking(query, head.vote(query[None]).scores[0])] == ["c", "a", "b"]
    assert head.with_threshold(0).vote(AXES[3:4]).accepted


def test_every_head_refuses_what_lies_nearest_to_another_thing_and_names_the_rest(head):
    lookalike = unit(AXES[:1] + 0.4 * AXES[5])
    queries = np.vstack([lookalike, unit(lookalike + 0.05 * AXES[6]), head.points[:3]])
    assert head.vote(queries).labels == list("aaabc")
    votes = dataclasses.replace(head, others=lookalike).vote(queries)
    assert votes.labels == [None, None, *"abc"]
    assert np.array_equal(votes.scores, head.vote(queries).scores)


def test_no_threshold_names_what_looks_blind(head):
    lax = dataclasses.replace(head, blind=AXES[3:4]).with_threshold(0)
    assert lax.vote(unit(AXES[:5] + 0.1 * AXES[0])).accepted.tolist() == [True, True, True, False, True]


def test_a_guessed_entry_lends_no_more_confidence_than_its_sureness(head):
    guessed = dataclasses.replace(head, sureness=np.where(head.labels[:, 0] == 0, 0.4, 1))
    ratios = guessed.vote(head.points[:3]).confidence / head.vote(head.points[:3]).confidence
    assert ratios == pytest.approx([0.4, 1, 1], abs=1e-3)


def test_a_correction_takes_its_own_picture_and_not_the_class_that_it_lies_among(examples_of):
    rng = np.random.default_rng(0)
    labels = np.arange(41) % 2
    vectors, nearby = (unit(AXES[each] + rng.normal(0, 0.15, (41, 12))).astype("f4") for each in (labels, 0 * labels))
    labels[-1] = 1
    examples = dataclasses.replace(examples_of(labels, []), pinned=np.arange(41) == 40)
    corrected = Vote(settings=HeadSettings(temperature=0.12), **Gallery.enrol(examples, vectors, None).voters)
    assert corrected.vote(vectors[-1:]).best == 1
    assert (corrected.vote(nearby).best == 0).all()
    assert (dataclasses.replace(corrected, narrowing=1.0).vote(nearby).best == 1).any()


@pytest.mark.parametrize("others", [0, 3])
def test_every_head_gives_the_same_in_numpy_onnx_and_tensorflow(head, others):
    head = dataclasses.replace(head, others=unit(AXES[:others] + 0.4 * AXES[5]))
    if others:
        narrowing = {"narrowing": np.resize([1.0, 4.0], 30), "others_narrowing": np.array([1, 4, 1], "f4")}
        head = dataclasses.replace(head, blind=AXES[3:4], sureness=np.linspace(0.5, 1, 30, dtype="f4"), **narrowing)
    queries = unit(AXES[np.arange(40) % 4] + np.random.default_rng(1).normal(0, 0.2, (40, 12))).astype("f4")
    graph = helper.make_graph([], "head", [helper.make_tensor_value_info("x", TensorProto.FLOAT, [40, 12])], [])
    build, votes = Builder(graph, "head"), head.vote(queries)
    for name, tensor in head.nodes(build, "x").items():
        like = getattr(votes, "best" if name == "label" else name)
        build.expose(name, tensor, like.dtype, list(like.shape))
    build.append()
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=8)
    for outputs in (
        session_runner(open_session(model.SerializeToString()))(queries),
        head.nodes(TensorBuilder(), queries),
    ):
        for name in ("scores", "confidence"):
            assert np.allclose(outputs[name], getattr(votes, name), atol=1e-4)
        assert np.array_equal(outputs["label"], np.where(votes.accepted, votes.best, -1))


def test_every_head_follows_a_merger(head):
    labels = head.labels % 2
    weights = head.weights_for(("a", "b"), head.points, labels, {"c": "a"})
    merged = type(head)(("a", "b"), head.points, labels, head.settings, head.calibrator, weights)
    assert merged.vote(AXES[:3]).best.tolist() == [0, 1, 0]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("search", ["brute", "kd-tree"])
def test_the_vote_matches_plain_loops(seed, search):
    rng = np.random.default_rng(seed)
    points, queries, labels = rng.normal(size=(40, 4)), rng.normal(size=(6, 4)), rng.integers(3, size=40)
    sizes, variance = np.bincount(labels), points.var(axis=0).sum()
    discounts = 0.4 ** (sizes**-0.5 - sizes.max() ** -0.5)
    settings = HeadSettings(neighbours=5, temperature=0.2, discount=0.4, search=search)
    votes = Vote(("a", "b", "c"), points, labels[:, None], settings, Calibrator(-2, 1, 0.5, 0.6)).vote(queries)
    for at, query in enumerate(queries):
        near = sorted((discounts[c] * sum((query - p) ** 2), c) for p, c in zip(points, labels, strict=True))[:5]
        scores = np.array([sum(np.exp(-d / 0.2 / variance) for d, label in near if label == c) for c in range(3)])
        scores /= np.clip(sizes / 4, 1, 5)
        scores /= scores.sum()
        confidence = 1 / (1 + np.exp(2 * np.log(near[0][0] + 0.01 * variance) - scores.max() - 0.5))
        assert np.allclose([*votes.scores[at], votes.confidence[at]], [*scores, confidence], atol=1e-5)
        assert votes.labels[at] == ("abc"[scores.argmax()] if confidence >= 0.6 else None)


def test_the_gallery_stays_small_and_a_class_of_one_is_not_swamped(examples_of):
    examples = examples_of([0, 1], [500]).with_reach(np.zeros(502, int))
    vectors = np.vstack([AXES[0], AXES[2], unit(np.linspace(AXES[0], AXES[1], 500))])
    entries = Gallery.enrol(examples, vectors, 16).entries
    assert np.bincount(examples.labels[entries, 0]).tolist() == [16, 1]
    head = Vote(examples.classes, vectors[entries], examples.labels[entries], HeadSettings(discount=0.8))
    assert head.vote(unit(AXES[1] + AXES[2])[None]).best == [1]


def test_a_short_track_gets_as_many_entries_as_a_long_one(examples_of):
    examples = examples_of([0, 1], [400, 12]).with_reach(np.zeros(414, int))
    long, short = np.linspace(AXES[0], AXES[1], 400), np.linspace(AXES[3], AXES[4], 12)
    entries = Gallery.enrol(examples, unit(np.vstack([AXES[0], AXES[2], long, short])), 17).entries
    assert np.histogram(entries, [0, 2, 402, 414])[0].tolist() == pytest.approx([2, 8, 8], abs=1)


def test_no_chance_is_above_one_however_the_shares_round():
    points, queries = unit(np.random.default_rng(0).normal(size=(2, 300, 12))).astype("f4")
    head = Vote(("a",), points, np.zeros((300, 1), int), HeadSettings(neighbours=64), sureness=np.ones(300, "f4"))
    assert head.vote(queries).evidence[:, 2].max() == 1


def test_a_photo_is_not_outvoted_by_a_crowd_beside_it():
    points, labels = unit(np.vstack([*[AXES[0] + 0.1 * AXES[1:9]] * 4, AXES[0]])), np.array([0] * 32 + [1])[:, None]
    assert Vote(("crowd", "one"), points, labels, HeadSettings(temperature=5)).vote(AXES[:1]).best == [1]


def test_calibration_hides_a_frames_neighbours_in_time(examples_of):
    hidden = neighbours_in_time(examples_of([0], [60, 60]), np.array([0, 58]), np.arange(121))
    assert np.flatnonzero(hidden[0]).tolist() == [0]
    assert set(range(53, 61)) <= set(np.flatnonzero(hidden[1])) <= set(range(52, 61))


def test_a_lone_weight_strengthens_the_vote_of_a_class_with_one_entry():
    points = np.repeat(AXES[:2], [8, 1], axis=0)
    labels = np.repeat([0, 1], [8, 1])[:, None]
    for weight, odds in ((1, 1 / 4), (2, 2 / 4)):
        settings = HeadSettings(neighbours=9, lone_weight=weight)
        ((filmed, lone),) = Vote(("filmed", "lone"), points, labels, settings).vote(AXES[2:3]).scores
        assert lone / filmed == pytest.approx(odds, rel=1e-3)


def test_a_distance_counts_for_less_in_a_picture_that_is_strange_in_other_ways(head):
    relative = dataclasses.replace(head, settings=dataclasses.replace(head.settings, relative=True))
    familiar = unit(AXES[:1] + 0.8 * AXES[5])
    strange = familiar + STRANGENESS_UNIT * np.log(3) * AXES[-1]
    distances = [each.vote(np.vstack([familiar, strange])).evidence[:, 0] for each in (head, relative)]
    assert distances[0] - distances[1] == pytest.approx([0, np.log(3)], abs=1e-4)
