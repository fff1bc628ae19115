"""`hidden-operation` and `lock-conflict` on the requests that a rehearsal saw."""

import pytest

from tests.support.locked import ACCOUNT, GROUP, NETWORK, created, deleted, lock, lock_id, planned, updated
from tests.support.observed import judged, saw, sent
from trueplan.model.api_call import Answered
from trueplan.model.change import Action
from trueplan.model.values import UNKNOWN
from trueplan.rules.hidden_operation import RULE as HIDDEN
from trueplan.rules.lock_conflict import RULE as LOCKS

PART, OTHER = f"{NETWORK}/parts/a", f"{NETWORK}/parts/b"
PUT = sent("PUT", NETWORK)


def told(rule, change, *calls, others=(), **rest):
    return [
        f"{each.severity}: {each.message}" for each in judged(rule, {change: saw(*calls, **rest)}, *others)
    ]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([sent("POST", f"{NETWORK}/powerOff"), PUT], "will stop it (powerOff)."),
        ([PUT, sent("POST", f"{ACCOUNT}/regenerateKey")], "will replace a key of storageAccounts/files"),
        ([sent("DELETE", PART), sent("PUT", PART)], "will delete virtualNetworks/net/parts/a and create it"),
        ([PUT, sent("DELETE", PART)], "will delete virtualNetworks/net/parts/a."),
        ([PUT, sent("PATCH", ACCOUNT)], "will write to storageAccounts/files."),
    ],
)
def test_an_update_without_a_catalog_row_is_announced(calls, expected):
    (found,) = told(HIDDEN, updated(), *calls)

    assert found.startswith("warning: The plan shows an update in place, but to change `tags`")
    assert expected in found


@pytest.mark.parametrize(
    ("own", "calls"),
    [
        (NETWORK, [PUT, sent("PUT", PART), sent("POST", f"{NETWORK}/start"), sent("PUT", "/", host="data")]),
        (NETWORK, [PUT, sent("DELETE", PART, answered=Answered.REAL)]),
        (PART, [PUT]),
        (PART, [sent("PUT", OTHER)]),
        (f"{NETWORK}|{ACCOUNT}", [PUT, sent("PUT", ACCOUNT)]),
    ],
)
def test_writes_to_its_own_parts_or_to_where_it_lives_are_no_news(own, calls):
    assert told(HIDDEN, updated(resource_id=own), *calls) == []


def test_the_delete_of_a_part_that_the_diff_removes_is_only_a_note():
    change = updated(old={"part": [{"name": "a"}]}, new={"part": []})

    assert [each[:4] for each in told(HIDDEN, change, sent("DELETE", PART))] == ["note"]


def test_a_create_that_restarts_another_resource_warns_unless_that_is_new_too():
    restarts = {created(): saw(sent("PUT", PART), sent("POST", f"{NETWORK}/restart"), state={"id": PART})}

    (finding,) = judged(HIDDEN, restarts)

    assert finding.message == "To create it, the provider will also restart virtualNetworks/net."
    assert judged(HIDDEN, restarts | {created(label="parent"): saw(PUT, state={"id": NETWORK})}) == []


def test_observation_turns_may_into_will_or_drops_it():
    setting = updated("postgresql_flexible_server_configuration", PART, {"value": "1"}, {"value": "2"})
    put = sent("PUT", PART)

    (seen,) = told(HIDDEN, setting, put, sent("POST", f"{NETWORK}/restart"))

    assert "will restart the server. Open connections are dropped" in seen
    assert told(HIDDEN, setting, put) == []
    assert "may restart" in told(HIDDEN, setting, put, reason="it waits")[0]


def test_the_catalog_gives_the_cost_for_an_attribute_that_it_does_not_list():
    (found,) = told(HIDDEN, updated("linux_virtual_machine"), sent("POST", f"{NETWORK}/powerOff"), PUT)

    assert "to change `tags` the provider will stop the VM" in found


def test_what_follows_from_azures_answer_to_a_write_is_not_dropped():
    old = {"upgrade_mode": "Manual", "instances": 2, "sku": "a"}

    (found,) = told(HIDDEN, updated("linux_virtual_machine_scale_set", old=old, new={"sku": "b"}), PUT)

    assert "reimage the instances" in found


@pytest.mark.parametrize(("value", "expected"), [("old", []), ("invented", ["may"]), (ACCOUNT, ["will"])])
def test_an_unknown_value_is_believed_if_it_is_the_old_one_or_an_id(value, expected):
    secret = updated("key_vault_secret", old={"value": "old"}, new={"value": UNKNOWN})

    found = told(HIDDEN, secret, PUT, planned={"value": value})

    assert [each.partition("the provider ")[2].split()[0] for each in found] == expected


def test_a_lock_refuses_an_observed_request_to_a_second_resource():
    calls = (sent("DELETE", each, in_destroy=True) for each in (NETWORK, ACCOUNT))

    (found,) = told(LOCKS, deleted(), *calls, others=[lock(scope=ACCOUNT)])

    assert found.startswith("error: Azure will refuse the delete of storageAccounts/files that deleting it")


def test_observation_settles_what_the_catalog_doubts_or_predicts():
    frozen = [lock("ReadOnly")]
    unheard_of = updated("type_of_a_later_release")

    assert told(LOCKS, unheard_of, PUT, others=frozen)[0].startswith("error: Azure will refuse to update it")
    assert told(LOCKS, updated(), others=frozen) == []
    assert told(LOCKS, updated(), others=frozen, reason="it waits")[0].startswith("error")


def test_a_lock_does_not_certainly_refuse_every_observed_write():
    needless = sent("DELETE", PART, answered=Answered.REAL)
    second = planned("management_lock", Action.CREATE, None, {"name": "b"}, label="b")
    invented = updated(old={"key": "old"}, new={"key": UNKNOWN})

    assert told(LOCKS, updated(), PUT, needless, others=[lock()])[0].startswith("warning")
    assert told(LOCKS, second, sent("PUT", lock_id(GROUP, "b")), others=[lock("ReadOnly")]) == []
    assert told(LOCKS, invented, PUT, others=[lock("ReadOnly")], planned={"key": "x"})[0].startswith(
        "warning"
    )


def test_a_delete_that_follows_an_imitated_listing_is_not_certain_but_one_after_a_poll_is():
    def after(path):
        return told(LOCKS, updated(), PUT, sent("GET", path), sent("DELETE", PART), others=[lock()])[0]

    assert after(f"{NETWORK}/parts").startswith("warning")
    assert after(NETWORK).startswith("error")


def test_a_create_that_writes_to_another_resource_is_a_note():
    found = told(HIDDEN, created(), PUT, sent("PATCH", ACCOUNT), state={"id": NETWORK})

    assert found == ["note: To create it, the provider will also write to storageAccounts/files."]


def test_a_create_that_generates_its_own_password_is_no_news():
    assert told(HIDDEN, created(), sent("POST", f"{NETWORK}/generateCredentials"), state={"id": PART}) == []


def test_an_action_gets_the_catalogs_words_only_where_they_fit():
    server, restart = updated("postgresql_flexible_server"), sent("POST", f"{NETWORK}/restart")
    idle = updated("data_factory_trigger_schedule", old={"activated": False}, new={"activated": True})

    assert told(HIDDEN, server, PUT, restart)[0].endswith("will restart it (restart).")
    assert told(HIDDEN, idle, sent("POST", f"{NETWORK}/stop"), PUT) == []
