import json
from dataclasses import replace

import pytest

from tests.support.fix_cases import GROUP, fix, resource, stored
from trueplan.model.change import Action

SPACE, HUB = "azurerm_eventhub_namespace.n", "azurerm_eventhub.h"
SPACES = f"{GROUP}/providers/Microsoft.EventHub/namespaces"
PLAIN = resource(SPACE) + resource(HUB, f"namespace_name = {SPACE}.name")


def space(address, name, *, replaced=False, **rest):
    return stored(address, {"id": f"{SPACES}/{name}", "name": name}, replaced=replaced, **rest)


def hub(address, parent, name="hub", **rest):
    values = {"id": f"{SPACES}/{parent}/eventhubs/{name}", "name": name, "namespace_name": parent}
    return stored(address, values, **rest)


def family(prefix="", name="a"):
    return [space(prefix + SPACE, name, replaced=True), hub(prefix + HUB, name)]


def test_each_generation_is_triggered_by_the_id_of_the_one_before(tmp_path):
    group = "azurerm_eventhub_consumer_group.g"
    changes = [*family(), stored(group, {"id": f"{SPACES}/a/eventhubs/hub/consumerGroups/g"})]
    fixed = fix(tmp_path, {"main.tf": PLAIN, "group.tf": resource(group)}, changes)
    assert f"replace_triggered_by = [{SPACE}.id]" in fixed.files["main.tf"]
    assert fixed.files["group.tf"] == resource(
        group, "lifecycle {", f"  replace_triggered_by = [{HUB}.id]", "}"
    )
    assert fixed.advice == ""


@pytest.mark.parametrize(
    ("parent_keys", "parents_by_key", "written", "index"),
    [
        (["a", "b"], {"a": "a", "b": "b"}, "each.key", "each.key"),
        (["a", "b"], {"a": "a", "b": "b"}, "each.value", "each.key"),
        (["a", "b"], {"a": "a"}, None, "each.key"),
        (["a", "b"], {"a": "a"}, '"a"', '"a"'),
        (["a", "b"], {"x": "a", "y": "a"}, None, '"a"'),
        (['a"]', "b"], {None: 'a"]'}, '"a\\"]"', '"a\\"]"'),
        ([0, 1], {0: 0, 1: 1}, "count.index", "count.index"),
        ([0, 1], {0: 0, 1: 0}, "0", "0"),
        ([0], {"x": 0}, None, "0"),
        # The instances that this plan endangers would fit, but the others would not.
        (["a", "b"], {"a": "a", "b": "a", "c": "b"}, None, None),
        (["a", "b", "c"], {"a": "a", "b": "c", "c": "b"}, None, None),
        # Today's keys fit only by chance.
        (["a", "b"], {"a": "a", "b": "b"}, "each.value.space", None),
        (["a", "b"], {None: "a"}, "var.which", None),
        ([0, 1], {0: 0, 1: 1}, "count.index % 2", None),
    ],
)
def test_one_index_must_fit_every_instance(tmp_path, parent_keys, parents_by_key, written, index):
    def repetition(keys):
        return {str: "for_each = var.keys", int: "count = var.number"}.get(type(next(iter(keys))), "")

    def keyed(block, key):
        return block if key is None else f"{block}[{json.dumps(key)}]"

    link = f"namespace_name = {SPACE}[{written}].name" if written else "namespace_name = local.name"
    source = resource(SPACE, repetition(parent_keys)) + resource(HUB, repetition(parents_by_key), link)
    changes = [space(keyed(SPACE, key), f"n{at}", replaced=at == 0) for at, key in enumerate(parent_keys)]
    changes += [
        hub(keyed(HUB, key), f"n{parent_keys.index(its)}", f"h{key}") for key, its in parents_by_key.items()
    ]
    fixed = fix(tmp_path, {"main.tf": source}, changes)
    if index:
        assert f"replace_triggered_by = [{SPACE}[{index}].id]" in fixed.files["main.tf"]
    else:
        assert not fixed.files
        assert "No one trigger" in fixed.advice


@pytest.mark.parametrize(("parent", "edited"), [("a", True), ("b", False)])
def test_a_new_instance_must_not_name_another_parent(tmp_path, parent, edited):
    source = resource(SPACE) + resource(HUB, "count = 2", "namespace_name = var.names[count.index]")
    new = replace(hub(f"{HUB}[1]", parent, "new"), action=Action.CREATE, before=None)
    fixed = fix(tmp_path, {"main.tf": source}, [space(SPACE, "a", replaced=True), hub(f"{HUB}[0]", "a"), new])
    assert (bool(fixed.files), bool(fixed.advice)) == (edited, not edited)


@pytest.mark.parametrize(
    ("link", "edited"), [(f"{SPACE}[0].name", True), (f"var.create ? {SPACE}[0].name : var.existing", False)]
)
def test_a_parent_that_may_not_exist_is_named_only_by_a_child_that_needs_it(tmp_path, link, edited):
    source = resource(SPACE, "count = var.create ? 1 : 0") + resource(HUB, f"namespace_name = {link}")
    fixed = fix(tmp_path, {"main.tf": source}, [space(f"{SPACE}[0]", "a", replaced=True), hub(HUB, "a")])
    assert (bool(fixed.files), "only under a condition" in fixed.advice) == (edited, not edited)


@pytest.mark.parametrize(("parent", "edited"), [("b", True), ("elsewhere", False)])
def test_every_call_of_a_module_must_agree(tmp_path, parent, edited):
    files = {"main.tf": 'module "x" { source = "./m" }\nmodule "y" { source = "./m" }\n', "m/main.tf": PLAIN}
    changes = [*family('module.x["k"].'), space(f"module.y.{SPACE}", "b"), hub(f"module.y.{HUB}", parent)]
    assert list(fix(tmp_path, files, changes).files) == (["m/main.tf"] if edited else [])


def test_a_trigger_goes_into_the_original_and_not_into_an_override(tmp_path):
    files = {"main.tf": PLAIN, "override.tf": resource(HUB, "lifecycle {", "}")}
    assert list(fix(tmp_path, files, family()).files) == ["main.tf"]


def test_triggers_that_would_make_a_cycle_only_together_are_not_all_added(tmp_path):
    other_space, other_hub = "azurerm_eventhub_namespace.o", "azurerm_eventhub.o"
    changes = [
        space(SPACE, "a", replaced=True, depends_on=frozenset({other_hub})),
        space(other_space, "b", replaced=True, depends_on=frozenset({HUB})),
        hub(HUB, "a"),
        hub(other_hub, "b"),
    ]
    source = "".join(map(resource, (SPACE, HUB, other_space, other_hub)))
    fixed = fix(tmp_path, {"main.tf": source}, changes)
    assert fixed.files["main.tf"].count("replace_triggered_by") == 1
    assert "cycle" in fixed.advice


CREATE_FIRST = "lifecycle { create_before_destroy = true }"
MANIFEST = json.dumps({"Modules": [{"Key": "m", "Source": "a/b/c", "Dir": ".terraform/modules/m"}]})
REFUSALS = {
    "across modules": (
        {"main.tf": resource(SPACE) + 'module "m" { source = "./m" }', "m/main.tf": resource(HUB)},
        [space(SPACE, "a", replaced=True), hub(f"module.m.{HUB}", "a")],
        ["cannot cross modules", "-replace", "terraform_data"],
    ),
    "downloaded": (
        {
            "main.tf": 'module "m" { source = "a/b/c" }',
            ".terraform/modules/modules.json": MANIFEST,
            ".terraform/modules/m/main.tf": PLAIN,
        },
        family("module.m."),
        ["downloaded module", f"{SPACE}.id", "-replace"],
    ),
    "not downloaded yet": (
        {"main.tf": 'module "m" { source = "a/b/c" }'},
        family("module.m."),
        ["not at hand", "-replace"],
    ),
    "json": (
        {"main.tf": resource(SPACE), "hub.tf.json": '{"resource": {"azurerm_eventhub": {"h": {}}}}'},
        family(),
        ["hub.tf.json", f"{SPACE}.id"],
    ),
    "a syntax error": ({"main.tf": PLAIN + "x = = 1\n"}, family(), ["Line 6"]),
    "another configuration": ({"main.tf": resource(SPACE)}, family(), ["--dir"]),
    "an old plan": ({"main.tf": resource(SPACE, "count = 1") + resource(HUB)}, family(), ["new plan"]),
    "a cycle": (
        {"main.tf": PLAIN},
        [space(SPACE, "a", replaced=True, depends_on=frozenset({HUB})), hub(HUB, "a")],
        ["cycle"],
    ),
    "created first": (
        {"main.tf": resource(SPACE) + resource(HUB, CREATE_FIRST)},
        family(),
        ["create_before_destroy"],
    ),
    "a dependent is created first": (
        {"main.tf": PLAIN + resource("terraform_data.d", CREATE_FIRST)},
        [*family(), stored("terraform_data.d", {"id": "d"}, depends_on=frozenset({HUB}))],
        ["terraform_data.d has `create_before_destroy`"],
    ),
    "the parent is deleted for good": (
        {"main.tf": resource(HUB)},
        [replace(space(SPACE, "a"), action=Action.DELETE, after=None), hub(HUB, "a")],
        [SPACE],
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_without_a_safe_edit_there_is_advice(tmp_path, case):
    files, changes, phrases = REFUSALS[case]
    fixed = fix(tmp_path, files, changes)
    assert not fixed.files
    assert [phrase for phrase in [HUB, *phrases] if phrase not in fixed.advice] == []


def test_what_else_a_trigger_may_cause_is_said(tmp_path):
    source = resource(SPACE) + resource(HUB, "lifecycle { prevent_destroy = true }")
    user = stored("terraform_data.d", {"id": "d", "input": hub(HUB, "a").id}, depends_on=frozenset({HUB}))
    fixed = fix(tmp_path, {"main.tf": source}, [*family(), user])
    assert "`prevent_destroy`" in fixed.cautions
    assert f"terraform_data.d holds the ID of {HUB}" in fixed.cautions


@pytest.mark.parametrize("uncertain", [False, True])
def test_a_child_that_may_survive_is_replaced_only_on_request(tmp_path, uncertain):
    # Whether the vault is purged depends on provider settings that this plan does not show.
    vault, secret = "azurerm_key_vault.v", "azurerm_key_vault_secret.s"
    vault_id = f"{GROUP}/providers/Microsoft.KeyVault/vaults/v"
    changes = [
        stored(
            vault, {"id": vault_id, "name": "v", "vault_uri": "https://v.vault.azure.net/"}, replaced=True
        ),
        stored(
            secret, {"id": "https://v.vault.azure.net/secrets/s/1", "name": "s", "key_vault_id": vault_id}
        ),
    ]
    fixed = fix(tmp_path, {"main.tf": resource(vault) + resource(secret)}, changes, uncertain=uncertain)
    assert (bool(fixed.files), "--include-uncertain" in fixed.advice) == (uncertain, not uncertain)
