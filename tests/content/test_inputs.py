"""Matching text to the levels of a model input."""

import pytest

from cds_service.content.inputs import Input


@pytest.mark.parametrize(
    ("levels", "text", "expected_level"),
    [
        (["-1", "1"], "-1", "-1"),
        (["-1", "1"], "1", "1"),
        (["-1", "0"], "1", None),
        (["0", "1"], "-1", None),
        (["a-b", "a b"], "a-b", "a-b"),
        (["a-b", "a b"], "A B", None),
        (["Part time", "retired"], " part-time ", "Part time"),
    ],
)
def test_text_never_matches_a_different_level(levels, text, expected_level):
    assert Input(label="Example", levels=levels).find_level(text) == expected_level
