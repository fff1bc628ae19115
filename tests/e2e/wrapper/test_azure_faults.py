"""The provider handles a failing Azure as it does alone: the relay adds no retry, limit or deadline."""

from tests.support.wrapped import STATE_LOCK, identity, workflow

APPLY = ("apply", "-auto-approve")


def address(name):
    return f"azurerm_user_assigned_identity.{name}"


def test_throttling_errors_and_silence(workspace, sandbox):
    sandbox.seed_group("rg")
    gives_up = 'timeouts {\n    create = "20s"\n  }'
    ws = workspace(identity("throttled") + identity("flaky") + identity("silent", gives_up))
    sandbox.fail("PUT", "identity-throttled", 429, times=1, retry_after=1)
    sandbox.fail("PUT", "identity-flaky", 500, times=1)
    sandbox.hang("*", "identity-silent")

    run = ws.trueplan(*APPLY, code=1)

    assert "context deadline exceeded" in run.text
    for name, refused in (("throttled", 429), ("flaky", 500)):
        statuses = [each.status for each in sandbox.writes if each.path.endswith(name)]
        assert statuses[0] == refused
        assert len(statuses) == 2
    assert set(ws.resources()) == {address("throttled"), address("flaky")}
    assert not (ws.directory / STATE_LOCK).exists()


def test_a_long_call(workspace, sandbox):
    """It outlasts gRPC's default limits for connecting and for a keep-alive answer, of 20 seconds."""
    sandbox.seed_group("rg")
    ws = workspace(identity("slow"))
    sandbox.hang("PUT", "identity-slow", seconds=45, times=1)

    assert "Still creating" in ws.trueplan(*APPLY).stdout

    assert len(sandbox.writes) == 1
    assert address("slow") in ws.resources()


def test_a_value_over_4_mb(workspace, sandbox):
    sandbox.seed_group("rg")
    sandbox.add_policy(
        "Microsoft.Logic/workflows", lambda each: each["properties"]["definition"].update(parameters={})
    )
    value = "x" * 5_000_000
    ws = workspace(workflow('workflow_version = sensitive(file("big"))'), files={"big": value})

    ws.trueplan(*APPLY)

    assert sandbox.writes[0].body["properties"]["definition"]["contentVersion"] == value
    assert ws.resources()["azurerm_logic_app_workflow.flow"]["workflow_version"] == value
