provider "azurerm" {
  features {}
}

provider "azurerm" {
  alias = "unguarded"
  features {
    resource_group {
      prevent_deletion_if_contains_resources = false
    }
  }
}

# A group with content.

resource "azurerm_resource_group" "full" {
  name     = "full"
  location = "westeurope"
}

resource "azurerm_user_assigned_identity" "full" {
  name                = "content"
  resource_group_name = azurerm_resource_group.full.name
  location            = "westeurope"
}

# The same without the guard.

resource "azurerm_resource_group" "unguarded" {
  provider = azurerm.unguarded
  name     = "unguarded"
  location = "westeurope"
}

resource "azurerm_user_assigned_identity" "unguarded" {
  name                = "content"
  resource_group_name = azurerm_resource_group.unguarded.name
  location            = "westeurope"
}

# A group with nothing but assignments.

resource "azurerm_resource_group" "assigned" {
  name     = "assigned"
  location = "westeurope"
}

locals {
  subscription = "/subscriptions/00000000-0000-4000-8000-000000000001"
  assigned     = "${local.subscription}/resourceGroups/${azurerm_resource_group.assigned.name}"
}

resource "azurerm_role_assignment" "assigned" {
  scope                = local.assigned
  role_definition_name = "Reader"
  principal_id         = "00000000-0000-4000-8000-0000000000aa"
}

resource "azurerm_resource_group_policy_assignment" "assigned" {
  name                 = "audit"
  resource_group_id    = local.assigned
  policy_definition_id = "/providers/Microsoft.Authorization/policyDefinitions/audit"
}

# A network with a private endpoint in its subnet.

resource "azurerm_virtual_network" "main" {
  name                = "network"
  resource_group_name = "rg"
  location            = "westeurope"
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "links" {
  name                 = "links"
  resource_group_name  = "rg"
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.0.0/24"]
}

resource "azurerm_private_endpoint" "registry" {
  name                = "registry"
  resource_group_name = "rg"
  location            = "westeurope"
  subnet_id           = azurerm_subnet.links.id
  private_service_connection {
    name                           = "registry"
    is_manual_connection           = false
    private_connection_resource_id = "${local.subscription}/resourceGroups/rg/providers/Microsoft.ContainerRegistry/registries/registry"
    subresource_names              = ["registry"]
  }
}
