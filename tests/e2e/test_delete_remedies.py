"""Each remedy of blocked-delete, followed from the stock engine's failure to a finished apply."""

import re
from pathlib import Path

from tests.support.families import files_in, flags, refused, reported, suggested
from trueplan.sandbox.messages import ArmError

APPLY = ("apply", "-auto-approve")
NETWORK = "azurerm_virtual_network.main"
CREATE_FIRST = "lifecycle { create_before_destroy = true }"


def stack(name):
    return files_in(Path(__file__).with_name("delete_remedies") / name)


def test_the_first_error_has_the_whole_chain_inside_and_outside_the_state(workspace, sandbox):
    group = sandbox.seed_group("rg")
    ws = workspace(**stack("chain"))
    ws.stock(*APPLY)
    network = ws.resources()[NETWORK]["id"]
    shared = sandbox.seed(f"{network}/subnets/theirs", {"properties": {"addressPrefixes": ["10.0.9.0/24"]}})
    theirs = f"{sandbox.seed_group('theirs')}/providers/Microsoft.Network/privateEndpoints/link"
    sandbox.seed(theirs, {"properties": {"subnet": {"id": shared}}})
    replace = f"-replace={NETWORK}"
    assert "InUseSubnetCannotBeDeleted" in ws.stock(*APPLY, replace, code=1).text

    [error] = refused(ws, sandbox, replace).values()

    chain = [
        "azurerm_network_interface.main",
        "azurerm_private_endpoint.main",
        "azurerm_virtual_machine.main",
    ]
    assert suggested(error) == flags("replace", chain)
    assert f"From outside this state it is held by {theirs}" in error["message"]
    assert "shows azurerm_private_endpoint.main as replaced only because" in error["message"]

    # A listing that fails is a note, and the others still count.
    sandbox.fail("GET", "/virtualNetworkPeerings$", 403)
    for interface in sandbox.get(theirs)["properties"]["networkInterfaces"]:
        sandbox.delete(interface["id"])
    sandbox.delete(theirs)
    _, findings = reported(ws, *APPLY, replace, *suggested(error))

    [warning] = [each["message"] for each in findings if each["severity"] == "warning"]
    assert warning.endswith("does not manage: subnets/theirs.")
    assert any("Children outside the state were not checked" in each["message"] for each in findings)
    assert ws.stock.changes() == {}
    assert sandbox.get(f"{group}/providers/Microsoft.Compute/virtualMachines/machine")


def test_holders_that_move_are_kept_by_a_change_of_order(workspace, sandbox):
    sandbox.seed_group("rg")
    before = stack("order")["configuration"]
    ws = workspace(before)
    ws.stock(*APPLY)
    without = re.sub(r'resource "azurerm_subnet" "vacated" \{.*?\n\}\n', "", before, flags=re.DOTALL)
    after = without.replace("azurerm_subnet.vacated.id", "azurerm_subnet.spare.id")
    ws.write(after)
    ws.env["TF_VAR_generation"] = "2"
    stock = ws.stock(*APPLY, code=1).text
    assert stock.count("InUseSubnetCannotBeDeleted") >= 3 and "PublicIPAddressCannotBeDeleted" in stock

    errors = refused(ws, sandbox)

    vacated, keyed = errors.pop("azurerm_subnet.vacated"), errors.pop('azurerm_subnet.keyed["1"]')
    assert set(errors) == {"azurerm_subnet.renamed", "azurerm_public_ip.renamed"}
    assert all(f"Add {CREATE_FIRST} to {address}." in each["remedy"] for address, each in errors.items())
    assert "first with the old resource still in the configuration" in keyed["remedy"]

    ws.trueplan(*APPLY, *suggested(vacated))
    ws.write(after.replace("# order", CREATE_FIRST))
    ws.trueplan(*APPLY, '-var=kept=["1"]')
    ws.trueplan(*APPLY)

    assert ws.stock.changes() == {}
    assert not [each for each in sandbox.writes if each.method == "DELETE" and "Interfaces" in each.path]

    # The state now has create_before_destroy for this block's instances, which the plan's JSON does not show.
    ws.write(after.replace("# order", CREATE_FIRST).replace("# later", CREATE_FIRST))
    ws.stock(*APPLY)
    _, findings = reported(ws, *APPLY, "-var=generation=3")
    assert findings == []


def test_a_stranger_a_new_address_and_a_taken_name(workspace, sandbox):
    def refuse_a_soft_deleted_name(account):
        deletes = [each.path for each in sandbox.writes if each.method == "DELETE" and "/ai" in each.path]
        if deletes and "/deletedAccounts/" not in deletes[-1]:
            raise ArmError(409, "FlagMustBeSetForRestore", "The name belongs to a soft-deleted account.")

    sandbox.seed_group("rg")
    before = stack("names")["configuration"]
    ws = workspace(before)
    ws.stock(*APPLY)
    sandbox.add_policy("Microsoft.CognitiveServices/accounts", refuse_a_soft_deleted_name)
    group = ws.resources()["azurerm_resource_group.old[0]"]["id"]
    stranger = sandbox.seed(
        f"{group}/providers/Microsoft.AlertsManagement/smartDetectorAlertRules/Failure Anomalies"
    )
    ws.env["TF_VAR_edited"] = "true"
    old, new = (f'azurerm_managed_disk.data["{key}"]' for key in "ab")
    assert ws.stock.changes().items() >= {old: ["delete"], new: ["create"]}.items()

    errors = refused(ws, sandbox)

    assert set(errors) == {"azurerm_resource_group.old[0]", new, "azurerm_cognitive_account.main"}
    assert stranger in errors["azurerm_resource_group.old[0]"]["message"]
    assert (
        "prevent_deletion_if_contains_resources = false" in errors["azurerm_resource_group.old[0]"]["remedy"]
    )
    assert "purge_soft_delete_on_destroy = true" in errors["azurerm_cognitive_account.main"]["remedy"]

    ws.write(errors[new]["snippet"], "moved.tf")
    _, findings = reported(ws, *APPLY, "-var=guard=false", "-var=purge=true")

    assert [each["severity"] for each in findings if "Failure Anomalies" in each["message"]] == ["warning"]
    assert not [each for each in sandbox.writes if "/disks/" in each.path]
    assert ws.stock.changes() == {}
    assert (
        "FlagMustBeSetForRestore" in ws.stock(*APPLY, "-replace=azurerm_cognitive_account.main", code=1).text
    )


def test_a_holder_that_is_left_out_and_unordered_and_a_change_of_type(workspace, sandbox):
    sandbox.seed_group("rg")
    before = stack("unordered")["configuration"]
    ws = workspace(before)
    ws.stock(*APPLY)
    only = ["-replace=azurerm_public_ip.main", "-target=azurerm_public_ip.main"]
    assert "PublicIPAddressCannotBeDeleted" in ws.stock(*APPLY, *only, code=1).text

    [error] = refused(ws, sandbox, *only).values()

    assert "make azurerm_lb.main depend on azurerm_public_ip.main" in error["remedy"]
    ordered = before.replace("# order", "depends_on = [azurerm_public_ip.main]")
    ws.write(ordered)
    ws.trueplan(*APPLY, *only, *suggested(error))

    retyped = re.sub(r"sku \{\s+tier.*?\}", 'os_type = "Windows"\nsku_name = "S1"', ordered, flags=re.DOTALL)
    ws.write(retyped.replace("azurerm_app_service_plan", "azurerm_service_plan"))
    [error] = refused(ws, sandbox).values()
    ws.write(error["snippet"], "handover.tf")
    ws.trueplan(*APPLY)

    assert "azurerm_service_plan.main" in ws.resources()
    assert not [each for each in sandbox.writes if each.method == "DELETE"]
