from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueplan.model.comparison import differs
from trueplan.model.values import UNKNOWN, leaves, put
from trueplan.model.verdict import KNOWN_AFTER_APPLY, Doubt, Verdict, every, some
from trueplan.rules.hidden_operation.conditions import value_at

VALUES = st.recursive(
    st.sampled_from([None, "", "a", "b", 0, 1]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["set", "list"]), inner),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ({"a": None, "b": [], "c": "", "d": False}, {"a": {}, "b": None}, False),
        ({"list": ["a", "b"]}, {"list": ["b", "a"]}, True),
        ({"set": [{"a": ""}, {"a": "b"}]}, {"set": [{"a": "b"}, {"a": None}]}, False),
        ({"list": []}, {"list": [{"a": None}]}, True),
        ({"set": ["a"]}, {"set": ["a", UNKNOWN]}, KNOWN_AFTER_APPLY),
        ({"set": ["a"]}, {"set": ["b", UNKNOWN]}, True),
        ({"set": ["a", "b"]}, {"set": [UNKNOWN]}, True),
        ({"a": 1, "b": 1}, {"a": UNKNOWN, "b": 2}, True),
        (None, UNKNOWN, KNOWN_AFTER_APPLY),
    ],
)
def test_differs(before: Any, after: Any, verdict: Verdict) -> None:
    assert differs(before, after, ["set"]) == verdict


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [(["a", "b"], ["b", "a"], False), (["a", "a"], ["a"], True), ([{"l": [1, 2]}], [{"l": [2, 1]}], False)],
)
def test_order_counts_nowhere_by_default(before: Any, after: Any, verdict: Verdict) -> None:
    assert differs(before, after) == verdict


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(VALUES)
def test_an_unknown_value_alone_is_never_a_certain_change_nor_none(value: Any) -> None:
    assert differs(value, value, ["set"]) is False
    for path, _ in leaves(value):
        assert differs(value, put(value, path, UNKNOWN), ["set"]) == KNOWN_AFTER_APPLY


def test_doubt_yields_to_what_settles_the_matter_and_keeps_its_reasons() -> None:
    one, other = Doubt(("one",)), Doubt(("other",))

    assert every([one, False]) is False
    assert some([one, True]) is True
    assert every([one, True, other, one]) == some([one, False, other]) == Doubt(("one", "other"))


@pytest.mark.parametrize(
    ("block", "value"),
    [(None, None), ([], None), ([{"a": 1}], 1), ([{"a": 1}, {"a": None}], [1, None]), (UNKNOWN, UNKNOWN)],
)
def test_value_at(block: Any, value: Any) -> None:
    assert value_at({"block": block}, "block.a") == value
