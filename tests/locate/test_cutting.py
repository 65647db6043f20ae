"""Cutting out, against the masks of what was rendered."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tck.base.progress import silent
from tck.data.inputs import Item
from tck.data.pictures import Picture
from tck.locate.boxes import box_of, overlaps
from tck.locate.cut import View, cut_out, outline_in
from tck.locate.cut.crops import cut_crops
from tck.locate.cut.recurring import FOLDS, OTHER_THINGS, RIDGE, Consensus
from tck.locate.cut.views import ABSENT, SKIPPED, UNCLEAR, UNLIKE
from tck.rendered import tabletop

TABLE = tabletop.scene([])[0]
EMPTY = Picture.of(TABLE)
SKIN = (222, 168, 138)


def drawn(*blocks):
    """The picture, and the mask of its first block."""
    return tabletop.scene(blocks)[0], (tabletop.scene(blocks[:1])[0] != TABLE).any(axis=2)


def along_the_table(number, at):
    return drawn((number, 40 * at, 30 + 50 * at, 60 + 15 * at))


def on_a_surface_of_its_own(image, mask, seed):
    rng = np.random.default_rng(seed)
    surface = rng.normal(rng.permutation([10, 25 + 9 * seed, 60]) + 8 * seed, 2, image.shape).clip(0, 255)
    return np.where(mask[..., None], image, surface.astype(np.uint8)), mask


def held(image, mask):
    """With an arm that reaches in from below, and ends behind the block."""
    left, _, right, bottom = box_of(mask).astype(int).tolist()
    middle = (left + right) // 2
    arm = cv2.line(image.copy(), (middle, bottom), (middle - 40, tabletop.HEIGHT + 20), SKIN, 26)
    return np.where(mask[..., None], image, arm), mask


def photos(shown, labels):
    return [
        View(Picture.of(image), str(label), at)
        for at, ((image, _), label) in enumerate(zip(shown, labels, strict=True))
    ]


def frames(shown):
    return [View(Picture.of(image), "thing", 0) for image, _ in shown]


def overlap(mask, truth):
    return 0 if mask is None else (mask & truth).sum() / (mask | truth).sum()


def worst_overlap(cuts, shown):
    return min(overlap(cut.mask, truth) for cut, (_, truth) in zip(cuts, shown, strict=True))


def test_photos_of_one_scene_show_each_other_what_lies_behind():
    shown = [along_the_table(at + 1, at) for at in range(6)]
    cuts = cut_out(photos(shown, range(6)), [], None, silent)
    assert worst_overlap(cuts, shown) > 0.8
    assert max(cv2.absdiff(cut.bare.image(), TABLE).max() for cut in cuts) < 25


def test_one_photo_is_cut_by_an_empty_scene_or_by_known_photos():
    image, truth = drawn((1, 0, 250, 20))
    known = photos([along_the_table(at + 2, at) for at in range(4)], "abcd")
    for empties, earlier in (([EMPTY], []), ([], known)):
        (cut,) = cut_out([View(Picture.of(image), "new", 0)], empties, None, silent, earlier)
        assert overlap(cut.mask, truth) > 0.8
        assert cut.bare is not None


def test_a_thing_that_moves_by_itself_is_cut_with_no_network_and_empty_frames_give_nothing():
    shown = [along_the_table(1, at) for at in range(6)]
    cuts = cut_out(frames([*shown, (TABLE, None)]), [], object(), silent)  # any use of this teacher would fail
    assert worst_overlap(cuts[:6], shown) > 0.8
    assert cuts[6].mask is None


def test_a_photo_on_its_own_surface_is_cut_though_twelve_others_share_a_scene():
    shown = [along_the_table(at + 1, at % 6) for at in range(12)]
    shown.append(on_a_surface_of_its_own(*along_the_table(1, 2), seed=1))
    cut = cut_out(photos(shown, range(13)), [], None, silent)[-1]
    assert overlap(cut.mask, shown[-1][1]) > 0.8
    assert cut.bare is None


def test_a_thing_that_runs_off_the_edge_is_still_cut():
    shown = [drawn((1, 0, -30, 50))]
    assert worst_overlap(cut_out(photos(shown, "a"), [EMPTY], None, silent), shown) > 0.8


def test_a_picture_of_nothing_has_a_fault():
    assert cut_out([View(EMPTY, "ghost", 0)], [EMPTY], None, silent)[0].fault == ABSENT
    assert cut_out([View(Picture.of(np.full_like(TABLE, 90)), "ghost", 0)], [], None, silent)[0].fault == UNCLEAR


@pytest.mark.parametrize("taught", [False, True])
@pytest.mark.parametrize("word", ["point", "box"])
def test_the_users_word_picks_one_of_two_things(word, taught, request):
    teacher = request.getfixturevalue("teacher") if taught else None
    blocks = [(1, 20, 20, 30), (2, 50, 200, 120)]
    for image, truth in (drawn(*blocks), drawn(*blocks[::-1])):
        box = box_of(truth) / ([tabletop.WIDTH, tabletop.HEIGHT] * 2)
        marks = {"box": tuple(box), "point": tuple((box[:2] + box[2:]) / 2)}
        view = replace(View(Picture.of(image), "thing", 0), **{word: marks[word]})
        assert overlap(cut_out([view], [EMPTY], teacher, silent)[0].mask, truth) > 0.7


def test_a_point_wins_in_a_lone_photo_with_nothing_to_contrast_it_with(teacher):
    image, truth = drawn((1, 0, 40, 90), (2, 0, 270, 90))
    (cut,) = cut_out([View(Picture.of(image), "thing", 0, (0.204, 0.49))], [], teacher, silent)
    assert overlap(cut.mask, truth) > 0.7


def test_an_outline_unlike_its_classes_others_is_doubted():
    shown = [drawn((number, 20, 30 + 50 * at, 60)) for at, number in enumerate([1, 1, 1, 4, 1, 1])]
    cuts = cut_out(photos(shown, "aaaaaa"), [EMPTY], None, silent)
    assert [cut.doubt for cut in cuts] == [None, None, None, UNLIKE, None, None]


def test_the_teacher_leaves_out_the_arm_that_difference_takes_in(teacher):
    labels = [1, 2, 1, 2, 1, 2]
    shown = [held(*along_the_table(label, at)) for at, label in enumerate(labels)]
    assert worst_overlap(cut_out(photos(shown, labels), [], None, silent), shown) < 0.5
    assert worst_overlap(cut_out(photos(shown, labels), [], teacher, silent), shown) > 0.75


def test_in_a_hand_held_clip_the_teacher_sees_only_key_frames(teacher, monkeypatch):
    monkeypatch.setattr("tck.locate.cut.cutting.KEY_FRAMES", 3)
    outlined = []
    outlines = teacher.outlines
    monkeypatch.setattr(teacher, "outlines", lambda *asked: outlined.append(1) or outlines(*asked))
    shown = [held(*drawn((1, 20 + at, 100 + 8 * at, 60 + 3 * at))) for at in range(9)]
    cuts = cut_out(frames(shown), [], teacher, silent)
    assert worst_overlap(cuts[1::3], shown[1::3]) > 0.7
    assert [cut.fault for cut in cuts] == [SKIPPED, None, SKIPPED] * 3
    assert len(outlined) == 3


def test_with_one_class_and_no_empty_scene_an_egg_is_cut_and_not_the_belt_that_moves_under_it(
    teacher, data, outcomes_for
):
    files = sorted((data / "scenes/eggs/labelled/egg").iterdir())
    outcomes = outcomes_for([Item(file, ("egg",)) for file in files], teacher)
    boxes = np.array([box_of(each.cut.mask) * 850 / len(each.cut.mask) for each in outcomes])
    # Model-labelled, with the help of the empty scene.
    eggs = np.array([[188, 11, 259, 94], [231, 10, 299, 91], [190, 256, 252, 341], [215, 257, 279, 341]])
    assert overlaps(boxes, eggs).diagonal().min() > 0.75


def test_a_box_around_nothing_gives_the_whole_box_and_one_outside_gives_none():
    flat = np.full_like(TABLE, 90)
    box = np.array([40, 30, 120, 90], np.float32)
    assert overlaps(box_of(outline_in(flat, box, None))[None], box[None]) > 0.8
    assert not outline_in(flat, box + 1000, None).any()


def test_the_consensus_is_a_ridge_classifier_of_the_other_folds():
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    grids = rng.normal(size=(FOLDS, 4, 5, 7)).astype(np.float32)
    guesses = rng.random((FOLDS, 4, 5)) > 0.6
    labels = np.array(list("ab" * (FOLDS // 2)))
    rows = np.concatenate([grids, np.ones((FOLDS, 4, 5, 1))], axis=3)
    targets = guesses * np.where(labels == labels[0], 1, OTHER_THINGS)[:, None, None]
    plain = Ridge(RIDGE * guesses[1:].size, fit_intercept=False).fit(rows[1:].reshape(-1, 8), targets[1:].ravel())
    scores = Consensus(list(grids), labels.tolist()).scores(list(guesses))
    assert np.allclose(scores[0].ravel(), plain.predict(rows[0].reshape(-1, 8)), atol=1e-4)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    height=st.integers(1, 90),
    width=st.integers(1, 90),
    clips=st.lists(st.integers(0, 1), min_size=1, max_size=5),
    point=st.none() | st.tuples(st.floats(0, 1), st.floats(0, 1)),
)
def test_any_pictures_give_each_a_mask_of_its_size_or_a_fault(height, width, clips, point):
    rng = np.random.default_rng(height)
    images = [cv2.resize(rng.integers(256, size=(3, 3, 3), dtype=np.uint8), (width, height)) for _ in clips]
    views = [View(Picture.of(image), "thing", clip, point) for image, clip in zip(images, clips, strict=True)]
    for cut in cut_out(views, [views[0].picture], None, silent):
        assert cut.fault if cut.mask is None else (cut.mask.shape, cut.fault) == ((height, width), None)


def test_photos_that_are_cropped_to_their_thing_are_cut_out_whole(teacher):
    crops = []
    for at in range(3):
        image, mask = along_the_table(1, at)
        left, top, right, bottom = box_of(mask).astype(int).tolist()
        part = np.s_[top - 1 : bottom + 1 + at, left - 3 * at : right + 1]
        crops.append((image[part], mask[part]))
    cuts = cut_out(photos(crops, [1, 1, 1]), [], teacher, silent)
    assert all(cut.is_crop for cut in cuts)
    assert min(overlap(cut.mask, mask) for cut, (_, mask) in zip(cuts, crops, strict=True)) > 0.85


def test_photos_of_many_shapes_with_room_round_their_thing_are_no_crops(teacher):
    shown = [[each[: 300 - 20 * at] for each in along_the_table(1, at)] for at in range(3)]
    assert not cut_crops(photos(shown, [1, 1, 1]), [], teacher, silent)
