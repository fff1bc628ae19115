import pytest

from tests.support.reviewed import reviewed, through_the_relay
from tests.support.schema import GROUP
from trueplan.model.change import Action, Change
from trueplan.model.finding import Filled, Severity
from trueplan.model.values import UNKNOWN
from trueplan.rules.provenance import disowned, learned
from trueplan.rules.scene import Scene, edited
from trueplan.rules.server_filled import ServerFilled
from trueplan.settings import Keep, Settings

TYPE, ENVIRONMENT = "azurerm_thing", "azurerm_container_app_environment"
NAME = "infrastructure_resource_group_name"
PROFILE = [{"name": "Consumption", "workload_profile_type": "Consumption", "maximum_count": 0}]
APPS = {"name": "apps", "workload_profile": PROFILE, "infrastructure_subnet_id": "s", NAME: "ME_apps_rg_west"}


def corrected(before, config, record=None, *keep, resource_type=TYPE):
    change = Change(resource_type, Action.UPDATE, before, config, config=config)
    return edited(
        config, ServerFilled().edits(change, config, Scene(Settings(keep=keep), record=record or {}))
    )


def after_create(config, result, planned=None, resource_type=TYPE):
    return learned(
        Change(resource_type, Action.CREATE, None, planned or config, config=config), {}, None, result
    )


def after_update(record, before, config, result, planned=None):
    return learned(
        Change(TYPE, Action.UPDATE, before, planned or config, config=config), record, before, result
    )


@pytest.mark.parametrize(
    ("configured", "filled"),
    [
        (None, "text"),
        (None, True),
        (None, ["a", "b"]),
        ([], [{"name": "a"}]),
        ({"own": "1"}, {"own": "1", "policy": "2"}),
        ([{"size": 1, "zone": None}], [{"size": 1, "zone": "2"}]),
        (
            [{"port": 1, "zone": None}, {"port": 2, "zone": None}],
            [{"port": 1, "zone": "a"}, {"port": 2, "zone": "b"}],
        ),
    ],
)
def test_a_value_is_kept_only_with_a_record(configured, filled):
    config, state = {"value": configured}, {"value": filled}

    assert corrected(state, config, after_create(config, state)) == state
    assert corrected(state, config) == config


def test_named_blocks_are_matched_in_any_order():
    config = {"rule": [{"name": "a", "zone": None}, {"name": "b", "zone": None}]}
    state = {"rule": [{"name": "b", "zone": "2"}, {"name": "a", "zone": "1"}]}

    assert corrected(state, config, after_create(config, state)) == {"rule": state["rule"][::-1]}


def test_a_value_in_one_block_does_not_excuse_the_same_in_another():
    config = {"rule": [{"port": 1, "zone": None}, {"port": 2, "zone": "a"}]}
    state = {"rule": [{"port": 1, "zone": "a"}, {"port": 2, "zone": "a"}]}
    removed = {"rule": [{"port": 1, "zone": None}, {"port": 2, "zone": None}]}

    planned = corrected(state, removed, after_create(config, state))

    assert [block["zone"] for block in planned["rule"]] == ["a", None]


@pytest.mark.parametrize(
    ("filled", "drifted"), [("a", "A"), (["a", "b"], ["b", "a"]), ({"k": "a"}, {"k": "b"})]
)
def test_a_value_that_has_changed_is_not_kept(filled, drifted):
    config = {"value": None}

    assert corrected({"value": drifted}, config, after_create(config, {"value": filled})) == config


def test_computed_values_defaults_and_zeros_are_not_learned_but_an_overridden_default_is():
    config = dict.fromkeys(("computed", "default", "zero", "overridden"))
    planned = {"computed": UNKNOWN, "default": 4, "zero": True, "overridden": 4}
    result = {"computed": "a", "default": 4, "zero": False, "overridden": 30}

    assert list(after_create(config, result, planned)["filled"]) == ["overridden"]


@pytest.mark.parametrize("result", [60, -1], ids=["ignored", "reset"])
def test_what_the_configuration_removed_is_not_learned(result):
    assert after_update({}, {"ttl": 60}, {"ttl": None}, {"ttl": result}) == {}


def test_after_drift_azures_value_is_learned_again_but_the_drift_is_not():
    config = {"value": None}
    record = after_create(config, {"value": "azure"})

    assert after_update(record, {"value": "drift"}, config, {"value": "azure"}) == record
    assert after_update(record, {"value": "drift"}, config, {"value": "drift"}) == {}


@pytest.mark.parametrize("configured", ["azure", "other", UNKNOWN])
def test_setting_a_value_ends_its_record(configured):
    state = {"value": "azure"}
    record = after_create({"value": None}, state)

    assert disowned(Change(TYPE, Action.UPDATE, state, state, config={"value": configured}), record) == {}


def test_keep_takes_keys_by_pattern_in_any_case_and_the_configuration_wins():
    state = {"tags": {"Policy-A": "1", "policy-b": "2", "stray": "3"}}
    config = {"tags": {"POLICY-B": "mine"}}

    assert corrected(state, config, None, Keep("tags", ("policy-*",))) == {
        "tags": {"POLICY-B": "mine", "Policy-A": "1"}
    }
    assert corrected(state, config, None, Keep("tags", type="azurerm_other")) == config


def test_the_catalog_explains_only_azures_own_name_in_azures_own_conditions():
    for before, is_kept in (
        (APPS, True),
        ({**APPS, NAME: "chosen"}, False),
        ({**APPS, NAME: "ME_other_rg_west"}, False),
        ({**APPS, "infrastructure_subnet_id": ""}, False),
    ):
        config = {**before, NAME: None}
        assert corrected(before, config, resource_type=ENVIRONMENT) == (before if is_kept else config)


def test_the_catalog_yields_to_a_record_of_what_the_configuration_set():
    named = disowned(Change(ENVIRONMENT, Action.UPDATE, APPS, APPS, config=APPS), {})
    unnamed = {**APPS, NAME: None}
    bare = {**unnamed, "workload_profile": []}

    assert corrected(APPS, unnamed, named, resource_type=ENVIRONMENT) == unnamed
    record = after_create(unnamed, APPS, resource_type=ENVIRONMENT)
    assert corrected(APPS, bare, record, resource_type=ENVIRONMENT) == bare


def replaced(before, after, *paths, resource_type=TYPE, **rest):
    return Change(resource_type, Action.REPLACE, before, after, paths, **rest)


def judged(change, **context):
    return [(each.severity, each.detail) for each in reviewed(ServerFilled, change, **context)]


def test_a_known_fill_is_an_error_unless_a_record_could_say_otherwise():
    change = replaced(APPS, {**APPS, NAME: None}, (NAME,), resource_type=ENVIRONMENT)

    assert judged(change) == [(Severity.ERROR, Filled((NAME,), certain=True))]
    assert judged(change, wrapped=True) == [(Severity.WARNING, Filled((NAME,), certain=True))]
    assert judged(change, **through_the_relay(change, {"set": [NAME]})) == [
        (Severity.WARNING, Filled((NAME,), False))
    ]


@pytest.mark.parametrize("path", [("rule",), ("rule", 0, "zone")], ids=["set", "list"])
def test_an_unexplained_nested_value_that_replaces_gets_a_warning(path):
    before = {"rule": [{"name": "a", "zone": "1", "guid": "g"}], "tags": {"a": "b"}}
    change = replaced(before, {"rule": [{"name": "a", "zone": None, "guid": UNKNOWN}]}, path)

    assert judged(change) == [(Severity.WARNING, Filled(("rule", 0, "zone"), certain=False))]


def test_it_is_not_blamed_beside_a_real_cause_but_is_beside_a_respelling():
    before, paths = {"zone": "1", "scope": GROUP}, (("zone",), ("scope",))

    assert judged(replaced(before, {"scope": f"{GROUP}2"}, *paths)) == []
    assert len(judged(replaced(before, {"scope": GROUP.upper()}, *paths))) == 1


def test_an_update_is_reported_only_for_an_explained_value():
    change = Change(TYPE, Action.UPDATE, {"tags": {"a": "b"}}, {"tags": None})

    assert judged(change) == []
    assert judged(change, settings=Settings(keep=(Keep("tags"),))) == [
        (Severity.WARNING, Filled(("tags", "a"), True))
    ]


def test_the_key_of_a_sensitive_map_is_not_shown():
    change = replaced({"map": {"marker": "v"}}, {}, ("map",), sensitive=({"map": True},))

    (finding,) = reviewed(ServerFilled, change)

    assert "marker" not in repr(finding)
