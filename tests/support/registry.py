"""A container registry and its children, which name it instead of holding its ID."""

REGISTRY = "azurerm_container_registry.main"
SCOPE_MAP = "azurerm_container_registry_scope_map.pull"
TOKEN = "azurerm_container_registry_token.ci"
PASSWORD = "azurerm_container_registry_token_password.ci"
FAMILY = (REGISTRY, SCOPE_MAP, TOKEN, PASSWORD)


def registry(extra="", *, label="main", location="westeurope"):
    return f"""
resource "azurerm_container_registry" "{label}" {{
  name                = "registry"
  resource_group_name = "rg"
  location            = "{location}"
  sku                 = "Premium"
  {extra}
}}
"""


def scope_map(extra="", *, parent=f"{REGISTRY}.name"):
    return f"""
resource "azurerm_container_registry_scope_map" "pull" {{
  name                    = "pull-only"
  resource_group_name     = "rg"
  container_registry_name = {parent}
  actions                 = ["repositories/app/content/read"]
  {extra}
}}
"""


TOKEN_AND_PASSWORD = f"""
resource "azurerm_container_registry_token" "ci" {{
  name                    = "pipeline"
  resource_group_name     = "rg"
  container_registry_name = {REGISTRY}.name
  scope_map_id            = {SCOPE_MAP}.id
}}

resource "azurerm_container_registry_token_password" "ci" {{
  container_registry_token_id = {TOKEN}.id
  password1 {{
    expiry = timeadd(timestamp(), "8760h")
  }}
  lifecycle {{
    ignore_changes = [password1]
  }}
}}
"""


def family(**options):
    return registry(**options) + scope_map() + TOKEN_AND_PASSWORD
