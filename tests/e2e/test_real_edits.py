"""Edits that look like noise and are real. The sandbox has no data planes, so the state is written."""

from typing import NamedTuple

from tests.support.gateway import gateway
from tests.support.stored import store_as_planned
from tests.support.workspace import REPLACE
from trueplan.sandbox.cloud import SUBSCRIPTION

UPDATE = ["update"]
GROUP = f"/subscriptions/{SUBSCRIPTION}/resourceGroups/rg"
IDENTITY = f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/app"
COSMOS = f"{GROUP}/providers/Microsoft.DocumentDB/databaseAccounts/account"
STORE = f"{GROUP}/providers/Microsoft.AppConfiguration/configurationStores/store"
BUS = f"{GROUP}/providers/Microsoft.ServiceBus/namespaces/bus/topics/topic/subscriptions/all"
GUID = "00000000-0000-4000-8000-0000000000bb"


class Kind(NamedTuple):
    type: str
    id: str
    body: str


CREDENTIAL = Kind(
    "azurerm_federated_identity_credential",
    f"{IDENTITY}/federatedIdentityCredentials/github",
    f"""name = "github"
    user_assigned_identity_id = "{IDENTITY}"
    audience = ["api://AzureADTokenExchange"]
    issuer = "https://issuer.invalid"
    subject = "{GROUP}/providers/Microsoft.Web/sites/repo"
    """,
)
CONTAINER = Kind(
    "azurerm_cosmosdb_sql_container",
    f"{COSMOS}/sqlDatabases/shop/containers/orders",
    """name = "orders"
    resource_group_name = "rg"
    account_name = "account"
    database_name = "shop"
    partition_key_paths = ["/userid"]
    default_ttl = 60
    """,
)
DATA_ROLE = Kind(
    "azurerm_cosmosdb_sql_role_assignment",
    f"{COSMOS}/sqlRoleAssignments/{GUID}",
    f"""resource_group_name = "rg"
    account_name = "account"
    principal_id = "{GUID}"
    role_definition_id = "{COSMOS}/sqlRoleDefinitions/{GUID}"
    scope = "{COSMOS}/dbs/shop/colls/orders"
    """,
)
SETTING = Kind(
    "azurerm_app_configuration_key",
    "https://store.azconfig.invalid/kv/colour?label=live",
    f'configuration_store_id = "{STORE}"\nkey = "colour"\nlabel = "live"\nvalue = "red"',
)
BLOB = Kind(
    "azurerm_storage_blob",
    "https://account.blob.invalid/files/readme",
    """name = "readme"
    storage_account_name = "account"
    storage_container_name = "files"
    type = "Block"
    source_uri = "https://account.blob.invalid/files/origin"
    """,
)
TAGGED = Kind(
    "azurerm_user_assigned_identity",
    IDENTITY,
    f"""name = "app"
    resource_group_name = "rg"
    location = "westeurope"
    tags = {{ team = "web", owner_id = "{GROUP}/providers/Microsoft.Web/sites/owner" }}
    """,
)
FILTER = Kind(
    "azurerm_servicebus_subscription_rule",
    f"{BUS}/rules/rule",
    f"""name = "rule"
    subscription_id = "{BUS}"
    filter_type = "CorrelationFilter"
    correlation_filter {{ correlation_id = "{GROUP}/providers/Microsoft.Web/sites/sender" }}
    """,
)
GATEWAY_IDENTITY = f'identity {{\ntype = "UserAssigned"\nidentity_ids = ["{IDENTITY}"]\n}}'
NETWORK = f"{GROUP}/providers/Microsoft.Network"
GATEWAY = Kind(
    "azurerm_application_gateway",
    f"{NETWORK}/applicationGateways/gateway",
    gateway(NETWORK) + GATEWAY_IDENTITY,
)

# By name: the resource, a piece of its configuration, what that becomes, and what must be planned.
EDITS = {
    "subject": (CREDENTIAL, "sites/repo", "sites/Repo", UPDATE),
    "issuer": (CREDENTIAL, "issuer.invalid", "issuer.invalid/", UPDATE),
    "container": (CONTAINER, '"orders"', '"Orders"', REPLACE),
    "container_in_id": (DATA_ROLE, "colls/orders", "colls/Orders", REPLACE),
    "partition_key": (CONTAINER, "/userid", "/userId", REPLACE),
    "ttl": (CONTAINER, "default_ttl = 60", "", UPDATE),
    "key": (SETTING, '"colour"', '"Colour"', REPLACE),
    "label": (SETTING, '"live"', '"Live"', REPLACE),
    "value": (SETTING, 'value = "red"', "", UPDATE),
    "blob": (BLOB, '"readme"', '"README"', REPLACE),
    "blob_url": (BLOB, "files/origin", "files/Origin", REPLACE),
    "tag": (TAGGED, '"web"', '"Web"', UPDATE),
    "id_in_tag": (TAGGED, "sites/owner", "sites/Owner", UPDATE),
    "removed_tag": (TAGGED, 'team = "web",', "", UPDATE),
    "filter": (FILTER, "sites/sender", "sites/Sender", UPDATE),
    "identity": (GATEWAY, GATEWAY_IDENTITY, "", UPDATE),
}


def configuration(*, edited):
    return "".join(
        f'resource "{kind.type}" "{name}" {{\n{kind.body.replace(old, new if edited else old)}\n}}\n'
        for name, (kind, old, new, _) in EDITS.items()
    )


def by_address(plan):
    return {each["address"]: each["change"] for each in plan["resource_changes"]}


def test_each_real_edit_is_planned_as_the_stock_engine_plans_it(workspace, sandbox):
    sandbox.seed_group("rg")
    ws = workspace(configuration(edited=False))
    store_as_planned(ws, {f"{kind.type}.{name}": kind.id for name, (kind, *_) in EDITS.items()})
    ws.write(configuration(edited=True))
    stock = by_address(ws.stock.plan("-refresh=false"))

    ours = by_address(ws.trueplan.plan("-refresh=false"))

    assert ours == stock
    for name, (kind, _, _, expected) in EDITS.items():
        assert ours[f"{kind.type}.{name}"]["actions"] == expected, name
