import pytest

from tests.support.fix_cases import GROUP, fix, resource, stored

LOCK = "azurerm_management_lock.l"
STORED = f"{GROUP}/providers/Microsoft.Kusto/Clusters/c"
WRITTEN = STORED.replace("Clusters", "clusters")


def lock(address=LOCK, scope=STORED, **rest):
    values = {"id": f"{scope}/providers/Microsoft.Authorization/locks/l", "scope": scope}
    return stored(address, values, edited={"scope": WRITTEN}, replaced=scope != WRITTEN, **rest)


def test_only_the_attribute_is_respelled(tmp_path):
    def source(scope):
        return resource(LOCK, f'scope = "{scope}" # not {WRITTEN}', f'notes = "{WRITTEN}"')

    fixed = fix(tmp_path, {"main.tf": source(WRITTEN)}, [lock()])
    assert (fixed.files, fixed.advice, fixed.cautions) == ({"main.tf": source(STORED)}, "", "")


def test_an_id_is_found_in_nested_blocks_and_lists(tmp_path):
    account = "azurerm_storage_account.s"
    kept, old, new = (
        f"{GROUP}/providers/Microsoft.Network/virtualNetworks/{path}"
        for path in ("v/subnets/a", "v/subnets/b", "v/Subnets/b")
    )

    def source(second):
        return resource(
            account, "network_rules {", f'  virtual_network_subnet_ids = ["{kept}", "{second}"]', "}"
        )

    def rules(second):
        return {"network_rules": [{"virtual_network_subnet_ids": [kept, second]}]}

    values = {"id": f"{GROUP}/providers/Microsoft.Storage/storageAccounts/s", **rules(new)}
    fixed = fix(tmp_path, {"main.tf": source(old)}, [stored(account, values, edited=rules(old))])
    assert fixed.files == {"main.tf": source(new)}
    assert "`validate`" in fixed.cautions


@pytest.mark.parametrize("value", ["azurerm_kusto_cluster.c.id", f'trimspace("{WRITTEN}")', "local.scope"])
def test_a_computed_id_gets_advice_with_the_stored_spelling(tmp_path, value):
    fixed = fix(tmp_path, {"main.tf": resource(LOCK, f"scope = {value}")}, [lock()])
    assert not fixed.files
    assert STORED in fixed.advice


@pytest.mark.parametrize("other", [WRITTEN, STORED.replace("Clusters", "CLUSTERS")])
def test_all_instances_must_hold_the_same_spelling(tmp_path, other):
    source = resource(LOCK, "count = 2", f'scope = "{WRITTEN}"')
    fixed = fix(tmp_path, {"main.tf": source}, [lock(f"{LOCK}[0]"), lock(f"{LOCK}[1]", other)])
    assert not fixed.files
    assert "more than one spelling" in fixed.advice


def test_a_sensitive_id_is_neither_written_nor_shown(tmp_path):
    change = lock(sensitive=({"scope": True}, {"scope": True}))
    fixed = fix(tmp_path, {"main.tf": resource(LOCK, f'scope = "{WRITTEN}"')}, [change])
    assert not fixed.files
    assert "sensitive" in fixed.advice
    assert "Kusto" not in fixed.advice
