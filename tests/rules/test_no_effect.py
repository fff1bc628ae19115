import pytest

from tests.support.locked import NETWORK, updated
from tests.support.observed import judged, saw, sent
from trueplan.model.values import UNKNOWN
from trueplan.rules.no_effect import RULE


def messages(name, old, new, *calls, unsettled=True, **rest):
    change = updated(old={name: old}, new={name: new})
    rehearsed = saw(*calls, unsettled=(name,) if unsettled else (), **rest)
    return [each.message for each in judged(RULE, {change: rehearsed})]


@pytest.mark.parametrize(
    ("name", "old", "new", "properties", "warns"),
    [
        ("tier", "Basic", "Premium", {"tier": "Basic"}, True),
        ("tier", "Basic", "Premium", {"sku": "premium_LRS"}, False),
        ("tier", "Basic", None, {"tier": "Basic"}, True),
        ("tier", "Basic", None, {}, False),
        ("disk_count", 4, 5, {"diskCapacity": 4}, True),
        ("disk_count", 4, 5, {"capacity": 5}, False),
        ("retention_in_days", 4, 5, {"retention": "P5D"}, False),
        ("kerberos_enabled", False, True, {"enableTunneling": True}, True),
        ("kerberos_enabled", False, True, {"enableKerberos": False}, True),
        ("kerberos_enabled", False, True, {"kerberos": "Enabled"}, False),
        ("local_auth_enabled", False, True, {"disableLocalAuth": False}, False),
        ("local_auth_enabled", True, False, {"disableLocalAuth": False}, True),
        ("local_auth_enabled", True, False, {}, False),
        ("rule", [{"port": "a"}], [{"port": "b"}, {"port": "a"}], {"rules": [{"port": "a"}]}, True),
        ("tags", {}, {"team": "web"}, {"tags": {"team": "web"}}, False),
    ],
)
def test_the_body_must_prove_what_the_twin_suggests(name, old, new, properties, warns):
    found = messages(name, old, new, sent("PUT", "/x", {"properties": properties}))

    assert len(found) == warns


def test_an_update_without_a_write_warns_unless_the_value_is_the_providers_own():
    assert "`tier` but does not send it" in messages("tier", "a", "b")[0]
    assert messages("force_delete", False, True, unsettled=False) == []
    assert messages("timeouts", None, {"update": "1h"}) == []
    assert messages("tier", "a", "a") == []


def test_what_the_rehearsal_cannot_vouch_for_is_left_alone():
    assert messages("tier", "a", UNKNOWN) == []
    assert messages("tier", "a", "b", reason="the provider waits") == []
    assert messages("tier", "a", "b", sent("POST", f"{NETWORK}/upgrade", {})) == []


def test_a_new_name_that_goes_to_the_old_object_warns_even_if_it_is_never_read_back():
    (message,) = messages("name", "net", "other", sent("PUT", NETWORK, {"name": "other"}), unsettled=False)

    assert "`name` names another object" in message
    assert "diff will return" not in message
    assert messages("name", "net", "other", sent("PUT", f"{NETWORK[:-3]}other", {}), unsettled=False) == []
