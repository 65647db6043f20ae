import pytest

from tck.review.comparison import LABELLED
from tck.review.judgement import judgement

GOOD = {
    "worse": [],
    "fell": [],
    "compared_on": "test pictures",
    "after": {"count": 26},
    "per_class": {"banana": {"right": 12 / 13, "count": 13}, "kiwi": {"right": 1.0, "count": 13}},
}


@pytest.mark.parametrize(
    ("change", "tone", "words"),
    [
        ({}, "good", "no worse"),
        ({"per_class": GOOD["per_class"] | {"banana": {"right": 5 / 13, "count": 13}}}, "fair", "5 of 13"),
        ({"fell": [{"label": "banana"}]}, "fair", "12 of 13"),
        ({"per_class": {"kiwi": {"right": 1.0, "count": 26}}}, "open", "has no banana"),
        ({"after": {"count": 6}}, "open", "Nothing here can show"),
        ({"compared_on": LABELLED}, "open", "Nothing here can show"),
        ({"worse": ["false finds rose"]}, "poor", "false finds rose"),
    ],
)
def test_a_new_model_is_good_only_if_a_fair_test_shows_each_class_to_be(change, tone, words):
    said = judgement(GOOD | change, ["banana", "kiwi"])
    assert (said[0], words in said[1]) == (tone, True)
