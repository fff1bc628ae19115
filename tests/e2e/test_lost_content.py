"""The content of an account and a vault, an API's policy and a slot return with their replaced parents."""

from pathlib import Path

from tests.support.parent_configurations import files_in, replaced_in, reported, taint

PARENTS = {
    "azurerm_storage_account.files",
    "azurerm_key_vault.safe",
    "azurerm_api_management_api.orders",
    "azurerm_linux_web_app.shop",
}
CHILDREN = {
    "azurerm_storage_container.logs",
    "azurerm_storage_blob.readme",
    "azurerm_storage_queue.jobs",
    "azurerm_storage_share.home",
    "azurerm_storage_table.people",
    "azurerm_key_vault_secret.password",
    "azurerm_api_management_api_policy.orders",
    "azurerm_linux_web_app_slot.staging",
}
APPLY = ("apply", "-auto-approve")


def test_one_apply_replaces_the_parents_and_all_that_azure_deletes_with_them(workspace, sandbox):
    group = sandbox.seed_group("rg")
    sandbox.seed(f"{group}/providers/Microsoft.ApiManagement/service/gateway")
    ws = workspace(**files_in(Path(__file__).with_name("lost_content")))
    ws.stock(*APPLY)
    existing = sorted(sandbox.ids(group))

    taint(ws, *PARENTS)
    stock = ws.stock(*APPLY)
    assert replaced_in(stock) == PARENTS
    mended = ws.stock(*APPLY)
    assert {child for child in CHILDREN if f"# {child} will be created" in mended.text} == CHILDREN

    taint(ws, *PARENTS)
    run, findings = reported(ws, *APPLY)

    assert replaced_in(run) == PARENTS | CHILDREN
    assert {each["address"] for each in findings if each["rule"] == "lost-child"} == CHILDREN
    assert sorted(sandbox.ids(group)) == existing
    assert ws.stock.changes() == {}
