"""Guessing the states of footage, on vectors whose first axis is the state, and whose second is the light."""

import numpy as np
import pytest

from tck.data.examples import Examples
from tck.labels.states import SURE, with_guessed_states

WIDTH = 12
COVER = 3 * np.eye(WIDTH)[[2]]


def guesses(footage, labelled=((0, 0), (0, 0), (1, 0), (1, 0))):
    """`footage` and `labelled` give the first few axes of each picture. Each gets two copies in other light."""
    rng = np.random.default_rng(0)
    real = np.array([np.pad(point, (0, WIDTH - len(point))) for point in [*labelled, *footage]], float)
    real += rng.normal(0, 0.02, real.shape)
    vectors = np.repeat(real, 3, axis=0)
    is_copy = np.arange(len(vectors)) % 3 > 0
    vectors[is_copy, 1] += np.resize([1, -1], is_copy.sum())
    vectors[is_copy] += rng.normal(0, 0.1, (is_copy.sum(), WIDTH))
    names = [(str(round(point[0])),) for point in labelled] + [()] * len(footage)
    examples = Examples.of([name for name in names for _ in range(3)], zone=0, is_copy=is_copy, picture=None)
    guessed = with_guessed_states(examples, vectors.astype(np.float32), COVER)
    reached = np.where(guessed.sureness > SURE, guessed.reached, -1).reshape(-1, 3)
    assert (reached == reached[:, :1]).all()
    return reached[len(labelled) :, 0].tolist()


def test_a_state_is_followed_through_a_dusk_that_makes_it_look_like_the_other():
    dusk = [(0.55 * dark, dark) for dark in np.linspace(0, 1, 20)]
    assert guesses([(0, 0)] * 30 + dusk + [(1.55, 1)] * 3) == [0] * 50 + [1] * 3


@pytest.mark.parametrize("openings", [0, 2])
def test_a_rare_state_is_neither_lost_nor_given_the_nights_of_the_common_one(openings):
    footage = [(0, 0)] * 100 + [(1, 0)] * openings + [(0, 0)] * 5 + [(0.1, 2)] * 100
    assert guesses(footage) == [0] * 100 + [1] * openings + [0] * 105


def test_a_door_that_is_filmed_opening_is_not_one_spell():
    found = guesses([(0, 0)] * 60 + [(opened, 0) for opened in np.linspace(0, 1, 30)] + [(1, 0)] * 10)
    assert (set(found[:60]), set(found[-10:])) == ({0}, {1})


def test_a_jump_of_the_zone_alone_tips_a_doubtful_look_to_the_other_state():
    assert guesses([(0, 0)] * 20 + [(0.4, 0, 0, 1)] + [(0, 0)] * 20) == [0] * 20 + [1] + [0] * 20


def test_what_hides_the_zone_gets_no_state():
    assert guesses([(0, 0)] * 10 + [(0.8, 0, 2.5)] * 4 + [(0, 0)] * 10) == [0] * 10 + [-1] * 4 + [0] * 10


def test_a_label_for_one_frame_settles_its_whole_spell():
    odd = [(0.2, 0, 0, 2 + drift) for drift in np.linspace(0, 1, 10)]
    labelled = [(0, 0)] * 10 + [(1, 0)] * 10
    assert guesses(odd + [(1, 0)] * 50, labelled)[:10] == [0] * 10
    assert guesses(odd + [(1, 0)] * 50, [*labelled, (0.51, 0, 0, 2)])[:10] == [1] * 10
