variable "elsewhere" {
  type = string
}

provider "azurerm" {
  features {}
}

# A second configuration for the same subscription.
provider "azurerm" {
  alias = "team"
  features {
    resource_group {
      prevent_deletion_if_contains_resources = false
    }
  }
}

provider "azurerm" {
  alias           = "elsewhere"
  subscription_id = var.elsewhere
  features {}
}

module "bus" {
  source   = "./bus"
  for_each = toset(["events", "events2"])
  name     = each.key
}

module "hubs" {
  source    = "./hubs"
  for_each  = module.bus
  providers = { azurerm = azurerm.team }
  namespace = each.value.name
}

module "bus_elsewhere" {
  source    = "./bus"
  providers = { azurerm = azurerm.elsewhere }
  name      = "events"
}

module "hubs_elsewhere" {
  source    = "./hubs"
  providers = { azurerm = azurerm.elsewhere }
  namespace = module.bus_elsewhere.name
}

data "azurerm_subscription" "current" {}

resource "azurerm_role_assignment" "reader" {
  scope                = "${data.azurerm_subscription.current.id}/resourceGroups/rg/providers/Microsoft.EventHub/namespaces/${module.bus["events"].name}"
  role_definition_name = "Reader"
  principal_id         = "00000000-0000-4000-8000-0000000000aa"
}
