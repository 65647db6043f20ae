import numpy as np
import pytest

from tck.data.examples import Examples
from tck.data.runs import bounded_sample
from tck.formats.names import near_misses


def test_edits_leave_the_original_and_keep_ids_and_what_has_spread(collection_of):
    first = collection_of([0, 1, 2], [3, 3])
    examples = Examples.whole(first).with_reach(np.array([-1, -1, -1, 0, 0, 0, 2, 2, 2]))
    second = first.without(["0"]).renamed("2", "1")
    assert (first.classes, second.classes) == (("0", "1", "2"), ("1",))
    assert examples.carried_over(first, second, {"2": "1"}).labels[:, 0].tolist() == [0, 0, -1, -1, -1, 0, 0, 0]
    assert second.track.tolist() == first.track[1:].tolist()


def test_merging_adds_nothing_twice_and_labels_footage_that_is_held(collection_of):
    held = collection_of([0, 1], [3])
    assert held.merged(held).names == held.names
    assert held.merged(held.relabelled([("0",), ("1",), *[("new",)] * 3])).names[2:] == [("new",)] * 3


def test_edits_made_elsewhere_are_made_again(collection_of):
    before = collection_of([0, 1, 2])
    fresh = collection_of([0, 1, 2, 3])
    after = collection_of([0, 1, 2, 3, 4]).without(["3", "0"]).renamed("1", "one")
    assert fresh.with_changes(before, after).names == [("one",), ("2",), ("3",), ("4",)]


def test_a_bounded_sample_keeps_photos_and_short_tracks():
    track = np.repeat([0, 1, 2, 3], [1, 5000, 4, 300])
    assert np.bincount(track[bounded_sample(track, track > 0, 104)]).tolist() == [1, 50, 4, 50]


@pytest.mark.parametrize("name", ["Hex Bolt", "hex_bolt", "hex-bolts", "hex-blot", "héx-bolt", "hex-volt"])
def test_a_slip_of_the_hand_is_a_near_miss(name):
    assert list(near_misses([name], ["nut", "hex-bolt"])) == [(name, "hex-bolt")]


def test_members_of_a_series_and_short_words_are_not():
    assert not list(near_misses(["m8", "size-m", "car", "black-knight", "m6"], ["m6", "size-s", "cat", "black-king"]))
