"""A delete that will be refused stops the run, and its parent's content is not replaced."""

from pathlib import Path

from tests.support.parent_configurations import files_in, flags, refused, replaced_in, reported, suggested

STACK = files_in(Path(__file__).with_name("blocked_delete"))
FULL, UNGUARDED, ASSIGNED = (f"azurerm_resource_group.{each}" for each in ("full", "unguarded", "assigned"))
NETWORK, ENDPOINT = "azurerm_virtual_network.main", "azurerm_private_endpoint.registry"
CONTENT = "azurerm_user_assigned_identity.full"
POLICY = "azurerm_resource_group_policy_assignment.assigned"
ASSIGNMENT = "providers/Microsoft.Authorization/policyAssignments/audit"
DEFINITION = "/providers/Microsoft.Authorization/policyDefinitions/audit"
LOST = {
    "azurerm_user_assigned_identity.unguarded",
    "azurerm_role_assignment.assigned",
    POLICY,
    "azurerm_subnet.links",
}


def test_groups_and_a_network_that_are_replaced_around_their_content(workspace, sandbox):
    group = sandbox.seed_group("rg")
    ws = workspace(**STACK)
    # The provider takes minutes to create or delete a policy assignment.
    assigned = sandbox.seed_group("assigned")
    policy = {
        "properties": {"policyDefinitionId": DEFINITION, "scope": assigned, "enforcementMode": "Default"}
    }
    ws.adopt({ASSIGNED: assigned, POLICY: sandbox.seed(f"{assigned}/{ASSIGNMENT}", policy)})
    parents = {FULL, UNGUARDED, ASSIGNED, NETWORK}
    replace = flags("replace", parents)
    # The refusal of a group takes the provider ten minutes, so only the network's is waited for.
    assert replaced_in(ws.stock("plan", *replace)) == parents
    assert (
        "InUseSubnetCannotBeDeleted" in ws.stock("apply", "-auto-approve", f"-replace={NETWORK}", code=1).text
    )

    errors = refused(ws, sandbox, *replace)

    assert {address: each["rule"] for address, each in errors.items()} == dict.fromkeys(
        [FULL, NETWORK], "blocked-delete"
    )
    assert f"It is held by {CONTENT}." in errors[FULL]["message"]
    assert f"It is held by {ENDPOINT}." in errors[NETWORK]["message"]

    # Without the review's error too, the relay never replaces what is in a guarded group.
    run = ws.trueplan("plan", f"-replace={FULL}", env={"TRUEPLAN_DISABLE": "blocked-delete"})
    assert replaced_in(run) == {FULL}

    run = ws.trueplan("plan", *replace, *suggested(*errors.values()))
    assert replaced_in(run) == parents | LOST | {CONTENT, ENDPOINT}

    # The state still has the assignment, and no delete is planned for it.
    sandbox.delete(f"{assigned}/{ASSIGNMENT}")
    # The normal plan that a destroy makes first would replace the network.
    ws.write(STACK["configuration"].replace('"network"', '"renamed"'))
    _, findings = reported(ws, "destroy", "-auto-approve")
    assert findings == []
    assert sandbox.ids(group) == []
    assert ws.resources() == {}
