"""A create under a ReadOnly lock is found by the links of every provider version."""

import pytest

from tests.support.locked import ACCOUNT, GROUP, created, deleted, lock, severities

ZONE = f"{GROUP}/providers/Microsoft.Network/privateDnsZones/example.com"
IDENTITY = f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/app"
VOLUME = f"{GROUP}/providers/Microsoft.NetApp/netAppAccounts/a/capacityPools/p/volumes/v"
IN_ZONE = [f"{kind}_record" for kind in ("a", "aaaa", "cname", "mx", "ptr", "srv", "txt")]
LINKS = [
    *((f"private_dns_{kind}", {"private_dns_zone_id": ZONE}, ZONE, "error") for kind in IN_ZONE),
    ("private_dns_zone_virtual_network_link", {"private_dns_zone_id": ZONE}, ZONE, "error"),
    ("private_dns_a_record", {"resource_group_name": "rg", "zone_name": "example.com"}, ZONE, "error"),
    ("federated_identity_credential", {"user_assigned_identity_id": IDENTITY}, IDENTITY, "error"),
    ("federated_identity_credential", {"parent_id": IDENTITY}, IDENTITY, "error"),
    ("netapp_volume_bucket", {"volume_id": VOLUME}, VOLUME, "error"),
    ("storage_queue", {"storage_account_id": ACCOUNT}, ACCOUNT, "error"),
    (
        "storage_blob",
        {"storage_container_id": f"{ACCOUNT}/blobServices/default/containers/a"},
        ACCOUNT,
        "warning",
    ),
    (
        "storage_table_entity",
        {"storage_table_id": f"{ACCOUNT}/tableServices/default/tables/a"},
        ACCOUNT,
        "warning",
    ),
]


@pytest.mark.parametrize("version", [(4, 74, 0), (5, 2, 0), None])
@pytest.mark.parametrize(("kind", "values", "scope", "severity"), LINKS)
def test_a_lock_on_the_parent_counts_and_one_beside_it_does_not(kind, values, scope, severity, version):
    change = created(kind, {"name": "new", **values})

    assert severities(lock("ReadOnly", scope), change, provider_version=version) == [severity]
    assert severities(lock("ReadOnly", f"{scope}2"), change, provider_version=version) == []


@pytest.mark.parametrize(("kind", "expected"), [("queue", ["error"]), ("table", [])])
def test_a_table_is_deleted_on_the_data_plane_although_it_has_an_id_like_a_queues(kind, expected):
    change = deleted(f"storage_{kind}", f"{ACCOUNT}/{kind}Services/default/{kind}s/a")

    assert severities(lock(), change, provider_version=(5, 2, 0)) == expected
