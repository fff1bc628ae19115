"""App Service, DNS, Service Bus, API Management, SQL and the built-in definitions."""

from pathlib import Path

STACK = (Path(__file__).with_name("stacks") / "applications.tf").read_text()


def test_application_services_apply_change_settle_and_go(workspace, sandbox):
    ws = workspace(STACK)
    apply = ("apply", "-auto-approve", "-parallelism=30")

    ws.stock(*apply)
    assert "0 added, 15 changed, 0 destroyed" in ws.stock(*apply, "-var=edition=second").text
    assert ws.stock.changes("-var=edition=second") == {}
    state = ws.resources()
    assert (
        state["azurerm_linux_web_app_slot.main"]["default_hostname"] == "shop-staging.azurewebsites.invalid"
    )
    assert state["data.azurerm_role_definition.operator"]["id"].endswith(
        "b86a8fe4-44ce-4948-aee5-eccb2c155cd7"
    )
    assert state["data.azurerm_policy_definition.locations"]["name"] == "e56962a6-4747-49cd-b67b-bf8b01975c4c"

    ws.stock(*apply, "-destroy")
    assert sandbox.ids() == []


def test_the_current_revision_of_an_api_has_two_names_and_another_revision_one(arm, sandbox, group):
    apis = sandbox.seed(f"{group}/providers/Microsoft.ApiManagement/service/gateway") + "/apis"
    for revision in (3, 4):
        arm("PUT", f"{apis}/orders;rev={revision}", {"properties": {"path": "orders"}})
    arm("PUT", f"{apis}/orders/policies/policy", {"properties": {"value": "<policies />"}})

    shown = [arm("GET", f"{apis}/orders{ending}").json()["properties"] for ending in ("", ";rev=3", ";rev=4")]
    assert [(each["apiRevision"], each["isCurrent"]) for each in shown] == [
        ("3", True),
        ("3", True),
        ("4", False),
    ]

    arm("DELETE", f"{apis}/orders;rev=4")
    assert arm("GET", f"{apis}/orders;rev=3/policies/policy").ok
    arm("DELETE", f"{apis}/orders;rev=3")
    assert sandbox.ids(apis) == []
