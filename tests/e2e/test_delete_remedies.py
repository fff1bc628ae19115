"""Each remedy of blocked-delete, followed from the stock engine's failure to a finished apply."""

import re
from pathlib import Path

from tests.support.families import files_in, flags, refused, reported, suggested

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
