"""Which deletes are skipped, which children are put back, and what the user is told if that fails."""

import json

import pytest

from tests.support import parent_plans
from tests.support.parent_plans import corrected, replaced, review, verdicts
from tests.support.reviewed import review_context
from trueplan.analysis.deletions import DeletionAnalysis
from trueplan.analysis.skipped_deletes import skipped_in
from trueplan.engine.state import State
from trueplan.errors import UserError
from trueplan.hooks.command import Command
from trueplan.model.plan import Plan
from trueplan.model.values import UNKNOWN
from trueplan.rules.lost_child import takeover
from trueplan.rules.lost_child.progress import Progress
from trueplan.rules.lost_child.recovery import Recovery

SHIELD = f"{parent_plans.GROUP}/providers/Microsoft.Network/networkSecurityGroups/shield"
SAVED = review_context(wrapped=True)


def association(subnet, *needs):
    address = "azurerm_subnet_network_security_group_association.apps"
    return parent_plans.kept(
        address, subnet.id, *needs, subnet_id=subnet.id, network_security_group_id=SHIELD
    )


def network_family():
    network = replaced(parent_plans.network())
    return network, corrected(parent_plans.subnet(network))


def inferred(*changes):
    return skipped_in(DeletionAnalysis(Plan(list(changes)), SAVED))


@pytest.mark.parametrize(
    ("forcing", "is_skipped"),
    [
        ({"subnet_id": UNKNOWN}, True),
        ({"subnet_id": UNKNOWN, "network_security_group_id": UNKNOWN}, False),
        ({"subnet_id": UNKNOWN, "network_security_group_id": f"{SHIELD}2"}, False),
        ({}, False),
    ],
)
def test_a_saved_plan_keeps_the_deletes_that_stock_would_send(forcing, is_skipped):
    network, subnet = network_family()
    shield = replaced(parent_plans.kept("azurerm_network_security_group.shield", SHIELD))
    # It may have been imported, and then its state has no dependencies.
    link = replaced(association(subnet), **forcing)
    role = replaced(parent_plans.assignment(parent_plans.NETWORK, subnet), scope=UNKNOWN)

    assert inferred(network, subnet, shield, link, role) == [subnet, *[link] * is_skipped]


def test_a_trigger_is_skipped_only_if_it_can_be_on_a_skipped_child():
    parent = replaced(parent_plans.namespace())
    hub = corrected(parent_plans.hub(parent))
    consumers = corrected(parent_plans.consumers(hub))
    consumers.reason = "replace_by_triggers"
    assert inferred(parent, hub, consumers) == [hub, consumers]

    hub.reason = "replace_by_triggers"
    assert inferred(parent, hub, consumers) == []


def test_no_delete_is_skipped_without_a_parent_that_goes():
    assert inferred(parent_plans.namespace(), corrected(parent_plans.hub())) == []


@pytest.mark.parametrize(
    ("address", "suffix", "verdict"),
    [
        ("azurerm_monitor_diagnostic_setting.a", "|logs", None),
        ("azurerm_management_lock.a", "/providers/Microsoft.Authorization/locks/a", "lost-child error"),
        ("azapi_resource.a", "/things/a", "lost-child error"),
    ],
)
def test_what_follows_a_child_stops_the_plan_unless_its_delete_can_be_skipped(address, suffix, verdict):
    network, subnet = network_family()
    follower = replaced(
        parent_plans.kept(address, subnet.id + suffix, subnet, scope=subnet.id), scope=UNKNOWN
    )

    found = review(network, subnet, follower, asked=[subnet], collateral=[follower])

    assert verdicts(found).get(follower.address) == verdict


def test_a_blob_goes_with_the_group_of_its_account():
    storage = f"{parent_plans.GROUP}/providers/Microsoft.Storage/storageAccounts/files"
    account = parent_plans.kept("azurerm_storage_account.a", storage)
    blob = parent_plans.kept("azurerm_storage_blob.a", "https://files.blob.core.windows.net/logs/a")
    progress = Progress([account, blob], [])
    assert progress.skips(blob) and progress.skips(account) and not progress.skips(parent_plans.group())
    assert progress.to_put_back() == [blob, account]

    progress.note_deleted(parent_plans.group())

    assert progress.to_put_back() == []


def test_only_a_child_of_ours_is_taken_over():
    hub = parent_plans.hub()
    renamed = parent_plans.kept("azurerm_eventhub_namespace.main", f"{parent_plans.NAMESPACE}2")
    progress = Progress([hub], [hub])
    assert not progress.may_take_over(hub.type, hub.id)
    assert not progress.may_take_over(hub.type, f"{renamed.id}/eventhubs/orders")

    progress.skips(hub)
    progress.note_created(renamed)

    assert progress.may_take_over(hub.type, hub.id.upper())
    assert progress.may_take_over(hub.type, f"{renamed.id}/eventhubs/orders")
    assert not progress.may_take_over(hub.type, f"{renamed.id}/eventhubs/strangers")


def test_a_take_over_trusts_the_old_state_only_where_azure_says_nothing():
    existing, stored = {"source": None, "kind": "page"}, {"source": "a.txt", "kind": "block"}

    found = takeover.with_unreadable(existing, stored, [("source",), ("kind",), ("block", 0, "size")])

    assert found == {"source": "a.txt", "kind": "page"}


def state_with(*changes, lineage="one"):
    resources = [
        {
            "mode": "managed",
            "type": each.type,
            "name": each.address.partition(".")[2],
            "instances": [{"attributes": each.before}],
        }
        for each in changes
    ]
    return State(json.dumps({"version": 4, "serial": 1, "lineage": lineage, "resources": resources}).encode())


class Unwritable:
    workspace = "default"

    def __init__(self, state):
        self.state = state

    def current(self):
        return self.state

    planned_from = current

    def read_mark(self, name):
        return None

    def add(self, lineage, choose):
        raise UserError("The state could not be locked.", "")


def test_import_blocks_stay_until_their_own_state_has_the_children(tmp_path):
    network, subnet = network_family()
    storage, said = Unwritable(state_with(network, subnet)), []
    recovery = Recovery(
        "lost-child", Command(storage, [tmp_path / "missing", tmp_path], lambda *parts: said.append(parts))
    )
    block = f'import {{\n  to = {subnet.address}\n  id = "{subnet.id}"\n}}\n'

    def reminder(*changes, lineage="one"):
        storage.state = state_with(*changes, lineage=lineage)
        said.clear()
        recovery.remind(None)
        return [blocks for _, blocks in said]

    with recovery.applying(Plan([network, subnet]), SAVED) as progress:
        [file] = tmp_path.iterdir()
        # Another run in this folder, while the engine has not yet saved the state.
        assert reminder(network, subnet) == [] and file.exists()
        progress.skips(subnet)

    [(text, blocks)] = said
    assert "The state could not be locked." in text and str(file) in text
    assert blocks == block and block in file.read_text()
    assert reminder(network) == [block]
    assert reminder(network, subnet, lineage="other") == [] and file.exists()
    assert reminder(network, subnet) == [] and not file.exists()


def test_a_damaged_file_of_import_blocks_is_named_and_kept(tmp_path):
    file, said = tmp_path / "trueplan-imports-a.txt", []
    file.write_bytes(b"\xff")

    Recovery(
        "lost-child", Command(Unwritable(state_with()), [tmp_path], lambda text, _: said.append(text))
    ).remind(None)

    assert str(file) in said[0] and file.exists()
