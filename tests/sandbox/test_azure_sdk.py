"""The Azure SDK for Python as a second real client. It signs in with a secret, at the sandbox alone."""

import pytest
from azure.core.exceptions import HttpResponseError, ResourceNotFoundError
from azure.core.pipeline.transport import RequestsTransport
from azure.identity import ClientSecretCredential
from azure.mgmt.resource.locks import ManagementLockClient
from azure.mgmt.resource.resources import ResourceManagementClient

from trueplan.sandbox import CLIENT, SECRET, SUBSCRIPTION, TENANT

VERSION = {"api_version": "2024-01-01"}


@pytest.fixture
def connect(sandbox):
    with RequestsTransport(connection_verify=str(sandbox.certificate), use_env_settings=False) as transport:
        credential = ClientSecretCredential(
            TENANT,
            CLIENT,
            SECRET,
            authority=sandbox.url,
            disable_instance_discovery=True,
            transport=transport,
        )
        scopes = [f"{sandbox.url}/.default"]
        yield lambda client: client(
            credential, SUBSCRIPTION, base_url=sandbox.url, credential_scopes=scopes, transport=transport
        )


@pytest.fixture
def client(connect):
    return connect(ResourceManagementClient)


def test_the_life_of_a_group_and_a_resource(client, sandbox):
    group = client.resource_groups.create_or_update("rg", {"location": "westeurope"})
    widget = f"{group.id}/providers/Contoso.Things/widgets/w"
    assert client.resource_groups.check_existence("RG")

    made = client.resources.begin_create_or_update_by_id(
        widget, {"location": "westeurope"}, **VERSION
    ).result()
    assert (made.id, made.type) == (widget, "Contoso.Things/widgets")
    client.resources.begin_update_by_id(widget, {"tags": {"team": "a"}}, **VERSION).result()
    assert client.resources.get_by_id(widget.upper(), **VERSION).tags == {"team": "a"}
    assert [each.id for each in client.resources.list_by_resource_group("rg")] == [widget]

    client.resource_groups.begin_delete("rg").result()
    with pytest.raises(ResourceNotFoundError, match="ResourceGroupNotFound"):
        client.resources.get_by_id(widget, **VERSION)
    assert [each.method for each in sandbox.writes] == ["PUT", "PUT", "PATCH", "DELETE"]


def test_a_lock_refuses_a_delete_until_it_is_removed(client, connect, sandbox, group):
    locks = connect(ManagementLockClient).management_locks
    locks.create_or_update_at_resource_group_level("rg", "keep", {"level": "CanNotDelete"})

    with pytest.raises(HttpResponseError) as refused:
        client.resource_groups.begin_delete("rg")
    assert (refused.value.status_code, refused.value.error.code) == (409, "ScopeLocked")

    locks.delete_at_resource_group_level("rg", "keep")
    client.resource_groups.begin_delete("rg").result()
    assert sandbox.ids() == []


def test_a_subscriptions_locks_are_listed_at_every_depth_over_several_pages(connect, sandbox, group):
    widget = sandbox.seed(f"{group}/providers/Contoso.Things/widgets/w")
    ids = [sandbox.add_lock(scope) for scope in (f"/subscriptions/{SUBSCRIPTION}", group, widget)]
    sandbox.set_page_size(2)

    listed = connect(ManagementLockClient).management_locks.list_at_subscription_level()

    assert [[each.id for each in page] for page in listed.by_page()] == [ids[:2], ids[2:]]


def test_a_namespace_is_unregistered_and_registered(client):
    client.providers.unregister("Microsoft.SaaS")
    assert [
        each.namespace for each in client.providers.list() if each.registration_state != "Registered"
    ] == ["Microsoft.SaaS"]
    assert client.providers.register("Microsoft.SaaS").registration_state == "Registered"
