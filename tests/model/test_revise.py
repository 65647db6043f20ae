"""Small rules of changing a model without training."""

import numpy as np

from tck.data.examples import Examples, Made
from tck.data.marks import Mark
from tck.model.revise import _mistaken_for_backdrop


def test_a_new_class_takes_back_what_was_dismissed_in_footage_and_is_like_it(collection_of):
    collection = collection_of(["old", "new"], [2])
    made = [Made(collection.picture[row], row, is_other=row > 1) for row in range(4)]
    in_a_photo = Made(collection.picture[1], 0, is_other=True)
    examples = Examples.made(collection, [[each] for each in [*made, in_a_photo]])
    vectors = np.array([[0.0], [1], [0.2], [0.8], [0.9]], np.float32)
    assert np.flatnonzero(_mistaken_for_backdrop(examples, vectors, collection, ["old"])).tolist() == [3]


def test_a_point_on_a_clip_that_is_held_already_stays_on_its_frame(collection_of):
    held = collection_of([], [3]).relabelled([("a",)] * 3)
    point = (Mark(point=(0.5, 0.5)),)
    for frame in range(3):
        merged = held.merged(held.with_marks(frame, point))
        assert list(merged.marks) == [point if at == frame else () for at in range(3)]
