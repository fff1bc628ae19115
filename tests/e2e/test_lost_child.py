"""Case 1: the children of a replaced registry."""

import pytest

from tests.support.registry import FAMILY, REGISTRY, SCOPE_MAP, TOKEN, family
from tests.support.workspace import REPLACE
from trueplan import toolchain

ALL_REPLACED = dict.fromkeys(FAMILY, REPLACE)


@pytest.mark.parametrize("engine", toolchain.ENGINES, ids=str)
def test_one_apply_replaces_a_tainted_registry_and_its_children(workspace, sandbox, engine):
    group = sandbox.seed_group("rg")
    ws = workspace(family(), engine=engine)
    ws.stock("apply", "-auto-approve")
    existing = sandbox.ids(group)
    ws.stock("taint", REGISTRY)
    assert ws.stock.changes() == {REGISTRY: REPLACE}

    run = ws.trueplan("apply", "-auto-approve")

    assert "Apply complete! Resources: 4 added, 0 changed, 4 destroyed." in run.text
    for child in (SCOPE_MAP, TOKEN):
        assert f"lost-child: {child.partition('.')[0]} " in run.text
        assert f"with {child}," in run.text
    assert 'is replaced with azurerm_container_registry "registry"' in run.text
    assert sorted(sandbox.ids(group)) == sorted(existing)
    assert ws.stock.changes() == {}


def test_every_way_to_replace_the_registry_takes_the_children(workspace, sandbox):
    sandbox.seed_group("rg")
    ws = workspace(family())
    ws.stock("apply", "-auto-approve")
    assert ws.stock.changes(f"-replace={REGISTRY}") == {REGISTRY: REPLACE}

    assert ws.trueplan.changes() == {}
    assert ws.trueplan.changes(f"-replace={REGISTRY}", "-refresh=false") == ALL_REPLACED
    disabled = {"TRUEPLAN_DISABLE": "lost-child"}
    assert ws.trueplan.changes(f"-replace={REGISTRY}", env=disabled) == {REGISTRY: REPLACE}
    ws.write(family(location="northeurope"))
    assert ws.trueplan.changes() == ALL_REPLACED

    # Nothing in this plan needs the relay.
    ws.stock("apply", "tfplan")
    assert ws.trueplan.changes() == {}


def test_a_state_that_lost_its_children_heals(workspace, sandbox):
    group = sandbox.seed_group("rg")
    ws = workspace(family(), provider="3.62.1")
    ws.stock("apply", "-auto-approve")
    registry = f"{group}/providers/Microsoft.ContainerRegistry/registries/registry"
    # What a stock replacement leaves behind, without the provider's waits.
    sandbox.delete(f"{registry}/tokens/pipeline")
    sandbox.delete(f"{registry}/scopeMaps/pull-only")
    assert "404" in ws.stock("plan", code=1).text

    run = ws.trueplan("apply", "-auto-approve")

    assert "3 added, 0 changed, 0 destroyed" in run.text
    assert "lost-child: read it as gone with its parent" in run.text
    assert ws.stock.changes() == {}
