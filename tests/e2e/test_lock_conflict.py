"""`lock-conflict` on the real provider: its errors are the requests that the sandbox refuses to stock."""

import json
import re
from pathlib import Path

import pytest

from trueplan.sandbox.api import SECRET

EDITS = (Path(__file__).with_name("lock_conflict") / "main.tf").read_text()
APPLY = ("apply", "-auto-approve", "-input=false", "-no-color")
REFUSED = {
    "azurerm_private_endpoint.renamed_zone_group",
    "azurerm_role_assignment.removed[0]",
    "azurerm_user_assigned_identity.retagged_frozen",
    "azurerm_user_assigned_identity.added_frozen[0]",
}

MANAGED = """
variable "edited" { default = false }
variable "locked" { default = true }
variable "group" {}

resource "azurerm_user_assigned_identity" "removed" {
  count               = var.edited ? 0 : 1
  name                = "removed"
  resource_group_name = "rg"
  location            = "westeurope"
}
resource "azurerm_user_assigned_identity" "retagged" {
  name                = "retagged"
  resource_group_name = "rg"
  location            = "westeurope"
  tags                = var.edited ? { team = "a" } : {}
}
resource "azurerm_management_lock" "frozen" {
  count      = var.locked ? 1 : 0
  name       = "frozen"
  scope      = var.group
  lock_level = "ReadOnly"
  depends_on = [azurerm_user_assigned_identity.removed, azurerm_user_assigned_identity.retagged]
}
"""


def lock_findings(report: str) -> dict[str, dict]:
    return {
        each["address"]: each for each in json.loads(report)["findings"] if each["rule"] == "lock-conflict"
    }


def lock_listings(sandbox) -> list[int]:
    return [request.status for request in sandbox.requests if request.action == "locks"]


def test_locks_outside_the_state_stop_just_the_edits_that_azure_refuses(workspace, sandbox, tmp_path):
    kept, frozen, _ = map(sandbox.seed_group, ("kept", "frozen", "kept2"))
    subnet = {"name": "a", "properties": {"addressPrefix": "10.0.0.0/24"}}
    sandbox.seed(
        f"{kept}/providers/Microsoft.Network/virtualNetworks/net", {"properties": {"subnets": [subnet]}}
    )
    ws = workspace(EDITS)
    ws.stock(*APPLY)
    sandbox.add_lock(kept, "CanNotDelete", "do-not-delete")
    sandbox.add_lock(frozen, "ReadOnly", "do-not-touch")

    sandbox.clear_log()
    report = tmp_path / "report.json"
    run = ws.trueplan(*APPLY, "-var=edited=true", env={"TRUEPLAN_REPORT": str(report)}, code=1)
    found = lock_findings(report.read_text())
    assert {address: each["severity"] for address, each in found.items()} == dict.fromkeys(REFUSED, "error")
    assert "do-not-delete" in found["azurerm_private_endpoint.renamed_zone_group"]["message"]
    assert "do-not-touch" in found["azurerm_user_assigned_identity.retagged_frozen"]["message"]
    assert "az lock delete" in run.text and "[[waiver]]" in run.text
    assert not sandbox.writes
    assert lock_listings(sandbox) == [200]

    # Stock makes the other edits, and fails on these.
    events = map(json.loads, ws.stock(*APPLY, "-json", "-var=edited=true", code=1).stdout.splitlines())
    assert {each["hook"]["resource"]["addr"] for each in events if each["type"] == "apply_errored"} == REFUSED
    refused = {
        (each.method, re.sub(r".*/(\w+)/[^/]+$", r"\1", each.path))
        for each in sandbox.writes
        if each.status == 409
    }
    assert refused == {
        ("DELETE", "privateDnsZoneGroups"),
        ("DELETE", "roleAssignments"),
        ("PATCH", "userAssignedIdentities"),
        ("PUT", "userAssignedIdentities"),
    }


@pytest.fixture
def locked(workspace, sandbox):
    """Two identities in a group whose ReadOnly lock is in the state."""
    group = sandbox.seed_group("rg")
    ws = workspace(MANAGED)
    ws.env["TF_VAR_group"] = group
    identities = f"{group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities"
    place = {"location": "westeurope"}
    ws.adopt(
        {
            "azurerm_user_assigned_identity.removed[0]": sandbox.seed(f"{identities}/removed", place),
            "azurerm_user_assigned_identity.retagged": sandbox.seed(f"{identities}/retagged", place),
            "azurerm_management_lock.frozen[0]": sandbox.add_lock(group, "ReadOnly", "frozen"),
        }
    )
    return ws


def test_a_lock_in_the_state_stops_check_and_a_saved_plan(locked, sandbox):
    plan = json.dumps(locked.stock.plan("-var=edited=true"))
    sandbox.clear_log()
    found = lock_findings(locked.trueplan("check", "--format=json", "-", stdin=plan, code=2).stdout)
    assert [each["severity"] for each in found.values()] == ["error", "error"]
    assert all("azurerm_management_lock.frozen[0]" in each["message"] for each in found.values())
    assert not sandbox.requests
    assert "ReadOnly lock" in locked.trueplan("apply", "tfplan", code=1).text
    assert lock_listings(sandbox) == [200] and not sandbox.writes
    assert "ScopeLocked" in locked.stock("apply", "tfplan", code=1).text


def test_no_finding_when_the_plan_removes_the_lock_first(locked, sandbox):
    sandbox.clear_log()
    run = locked.trueplan(*APPLY, "-var=edited=true", "-var=locked=false")
    assert "lock-conflict" not in run.text
    assert sandbox.writes[0].path.endswith("/locks/frozen")
    assert [each.status < 300 for each in sandbox.writes] == [True] * 3


def test_a_failed_listing_is_reported_and_the_apply_goes_on(workspace, sandbox):
    ws = workspace(MANAGED)
    ws.env |= {"TF_VAR_group": sandbox.seed_group("rg"), "TF_VAR_locked": "false"}
    sandbox.fail("GET", "/locks$", 403)
    run = ws.trueplan(*APPLY)
    assert run.text.count("Locks outside the state were not checked: Azure answered 403") == 1
    assert SECRET not in run.text
    assert len(ws.resources()) == 2
    assert lock_listings(sandbox) == [403, 403]

    ws.trueplan("plan", "-detailed-exitcode")
    assert lock_listings(sandbox) == [403, 403]


def test_a_saved_plan_that_was_not_refreshed_is_applied_as_it_was_judged(locked, sandbox):
    sandbox.delete(locked.resources()["azurerm_management_lock.frozen[0]"]["id"])
    sandbox.fail("GET", "/locks$", 403)
    planned = locked.trueplan("plan", "-refresh=false", "-var=edited=true", "-out=tfplan")
    assert "Azure may refuse" in planned.text
    assert "1 changed, 1 destroyed" in locked.trueplan("apply", "tfplan").text


def test_the_remedy_for_a_forgotten_lock_deletes_it_in_azure(locked, sandbox):
    removed = "removed {\n  from = azurerm_management_lock.frozen\n  lifecycle { destroy = false }\n}\n"
    locked.write(MANAGED.partition('resource "azurerm_management_lock"')[0] + removed)
    run = locked.trueplan(*APPLY, "-var=edited=true", code=1)
    assert "Remove azurerm_management_lock" not in run.text

    sandbox.delete(re.search(r"az lock delete --ids (\S+)`", run.text)[1])
    assert "1 changed, 1 destroyed" in locked.trueplan(*APPLY, "-var=edited=true").text
