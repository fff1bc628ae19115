import pytest

from trueplan.model.change import Action, Change, block_of
from trueplan.model.comparison import differs
from trueplan.model.values import UNKNOWN, get, put, select
from trueplan.model.verdict import KNOWN_AFTER_APPLY

VALUES = {"rule": [{"ports": [80], "peer": UNKNOWN}, {"ports": None, "peer": "b"}], "tags": None}


def test_get_gives_none_for_what_is_missing_and_unknown_below_an_unknown():
    assert get(VALUES, ("rule", 0, "ports", 0)) == 80
    assert get(VALUES, ("rule", 2, "ports")) is None
    assert get(VALUES, ("rule", 0, "peer", "name")) is UNKNOWN


def test_select_goes_through_every_block():
    assert select(VALUES, "rule.peer") == [UNKNOWN, "b"]


def test_put_copies_and_creates_a_null_map():
    assert put(VALUES, ("tags", "team"), "web")["tags"] == {"team": "web"}
    assert VALUES["tags"] is None


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"a": None, "b": [2, 1]}, {"a": "", "b": [1, 2], "c": {}}, False),
        ("a", "A", True),
        (None, UNKNOWN, KNOWN_AFTER_APPLY),
        ([1], [1, 1], True),
    ],
)
def test_empty_parts_and_order_are_no_difference(first, second, expected):
    assert differs(first, second) is expected


def test_a_block_address_has_no_instance_keys():
    assert block_of(r'module.a["x\"].y"].azurerm_subnet.this[0]') == "module.a.azurerm_subnet.this"


def test_a_value_is_sensitive_inside_and_around_a_marked_one():
    change = Change("any", Action.NO_OP, {}, {}, sensitive=({"tags": True, "rule": [{}, {"key": True}]},))

    assert change.is_sensitive(("tags", "team"))
    assert change.is_sensitive(("rule",))
    assert change.is_sensitive(("rule", 0, "key"))
    assert not change.is_sensitive(("rule", 1, "name"))
