import socket

import pytest
import requests

from tests.support.arm import Arm
from trueplan.sandbox import CLIENT, SECRET, ArmError, Sandbox


def test_the_log_has_every_request_and_writes_leaves_out_those_that_read(arm, sandbox, group):
    arm("PATCH", group, {"tags": {"a": "1"}})
    arm("GET", group)
    arm("POST", f"{group}/listKeys")
    arm("DELETE", f"{group}2")

    assert [each.method for each in sandbox.requests] == ["PATCH", "GET", "POST", "DELETE"]
    assert [(each.path, each.body, each.status, each.client) for each in sandbox.writes] == [
        (group, {"tags": {"a": "1"}}, 200, CLIENT),
        (f"{group}2", None, 404, CLIENT),
    ]


def test_a_sign_in_is_logged_without_its_secret(sandbox):
    Arm(sandbox).session.close()

    assert sandbox.requests[0].body["client_id"] == CLIENT
    assert SECRET not in repr(sandbox.requests)
    assert sandbox.writes == []


def test_get_returns_a_copy_and_edit_changes_the_original(sandbox, group):
    sandbox.get(group)["location"] = "lost"
    assert sandbox.get(group)["location"] == "westeurope"

    sandbox.edit(group, lambda stored: stored.update(id=group.upper()))
    assert sandbox.get(group)["id"] == group.upper()


def test_a_policy_edits_or_denies_writes_of_its_type(arm, sandbox, group):
    def policy(resource):
        if resource["name"] == "banned":
            raise ArmError(403, "RequestDisallowedByPolicy", "No.")
        resource["tags"] = {"owner": "policy"}

    sandbox.add_policy("contoso.things/widgets", policy)
    things = f"{group}/providers/Contoso.Things"

    assert arm("PUT", f"{things}/widgets/w", {}).json()["tags"] == {"owner": "policy"}
    assert "tags" not in arm("PUT", f"{things}/gadgets/g", {}).json()
    assert arm.refusal("PUT", f"{things}/widgets/banned", {}) == (403, "RequestDisallowedByPolicy")
    assert sandbox.get(f"{things}/widgets/banned") is None


def test_a_broken_hook_is_reported_to_the_client_and_the_sandbox_goes_on(arm, sandbox, group):
    sandbox.add_policy("*", lambda resource: resource["missing"])

    assert arm.refusal("PUT", group, {}) == (400, "SandboxError")
    assert arm("GET", group).ok


def test_a_failure_meets_matching_requests_as_often_as_asked(arm, sandbox, group):
    sandbox.fail("DELETE", "/resourcegroups/rg$", 429, times=2, retry_after=7)

    assert arm("GET", group).ok
    assert arm("DELETE", group).headers["Retry-After"] == "7"
    assert arm.refusal("DELETE", group) == (429, "TooManyRequests")
    assert sandbox.get(group)
    assert arm.refusal("DELETE", group) is None


def test_a_hanging_request_holds_up_neither_others_nor_closing(arm, sandbox, group):
    fault = sandbox.hang("DELETE", "/rg$")

    with pytest.raises(requests.ReadTimeout):
        arm("DELETE", group, timeout=(30, 0.1))
    assert fault.reached.wait(30)
    assert arm("GET", group).ok
    sandbox.close()
    assert [each.status for each in sandbox.requests] == [None, 200]


def test_a_lifted_fault_lets_requests_pass(arm, sandbox, group):
    fault = sandbox.fail("*", "", 500)
    assert arm.refusal("GET", group) == (500, "InternalServerError")
    fault.lift()
    assert arm("GET", group).ok


def test_latency_delays_an_answer(arm, sandbox, group):
    sandbox.set_latency(3600)

    with pytest.raises(requests.ReadTimeout):
        arm("GET", group, timeout=(30, 0.1))


def test_closing_frees_the_port_and_removes_the_certificate():
    with Sandbox() as sandbox:
        port = int(sandbox.url.rpartition(":")[2])
        assert sandbox.certificate.exists()

    assert not sandbox.certificate.exists()
    with socket.create_server(("127.0.0.1", port)):
        pass
