variable "edited" {
  type    = bool
  default = false
}
variable "switched" {
  type    = bool
  default = false
}
variable "names" {
  type    = list(string)
  default = ["a", "b"]
}
variable "vault" { default = "old-name" }
variable "backups" { default = 1 }

provider "azurerm" {
  features {
    netapp {
      prevent_volume_destruction = !var.switched
    }
    key_vault {
      recover_soft_deleted_key_vaults = var.switched
    }
  }
}

locals {
  providers = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/rg/providers"
}

# The provider refuses.

resource "azurerm_netapp_volume" "main" {
  count               = var.edited ? 0 : 1
  name                = "volume"
  resource_group_name = "rg"
  location            = "westeurope"
  account_name        = "files"
  pool_name           = "pool"
  volume_path         = "volume"
  service_level       = "Standard"
  subnet_id           = "${local.providers}/Microsoft.Network/virtualNetworks/net/subnets/files"
  storage_quota_in_gb = 100
  lifecycle { ignore_changes = all }
}

# Azure refuses.

resource "azurerm_express_route_circuit" "main" {
  name                  = "circuit"
  resource_group_name   = "rg"
  location              = "westeurope"
  service_provider_name = "Carrier"
  peering_location      = "Amsterdam"
  bandwidth_in_mbps     = 50
  sku {
    tier   = "Standard"
    family = "MeteredData"
  }
}

resource "azurerm_express_route_circuit_peering" "main" {
  peering_type                  = "AzurePrivatePeering"
  express_route_circuit_name    = azurerm_express_route_circuit.main.name
  resource_group_name           = "rg"
  peer_asn                      = 100
  primary_peer_address_prefix   = "192.0.2.0/30"
  secondary_peer_address_prefix = "192.0.2.4/30"
  vlan_id                       = 100
}

resource "azurerm_redis_cache" "main" {
  for_each            = toset(["first", "second"])
  name                = each.key
  resource_group_name = "rg"
  location            = "westeurope"
  capacity            = 1
  family              = "P"
  sku_name            = "Premium"
}

resource "azurerm_redis_linked_server" "main" {
  target_redis_cache_name     = azurerm_redis_cache.main["first"].name
  resource_group_name         = "rg"
  linked_redis_cache_id       = azurerm_redis_cache.main["second"].id
  linked_redis_cache_location = "westeurope"
  server_role                 = "Secondary"
}

resource "azurerm_service_plan" "renamed" {
  name                = "plan-${var.edited}"
  resource_group_name = "rg"
  location            = "westeurope"
  os_type             = "Linux"
  sku_name            = "S1"
  # order
}

resource "azurerm_linux_web_app" "main" {
  name                = "app"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = azurerm_service_plan.renamed.id
  site_config {}
}

resource "azurerm_recovery_services_vault" "main" {
  count               = var.backups
  name                = "backups"
  resource_group_name = "rg"
  location            = "westeurope"
  sku                 = "Standard"
  lifecycle { ignore_changes = all }
}

resource "azurerm_backup_protected_vm" "main" {
  count               = var.edited ? 0 : 1
  resource_group_name = "rg"
  recovery_vault_name = azurerm_recovery_services_vault.main[0].name
  lifecycle { ignore_changes = all }
}

# Soft deletes.

resource "azurerm_key_vault" "main" {
  count                         = 2
  name                          = ["recovered", var.vault][count.index]
  resource_group_name           = "rg"
  location                      = "westeurope"
  tenant_id                     = "00000000-0000-4000-8000-0000000000aa"
  sku_name                      = "standard"
  purge_protection_enabled      = true
  public_network_access_enabled = false
}

resource "azurerm_log_analytics_workspace" "main" {
  name                = "logs"
  resource_group_name = "rg"
  location            = "westeurope"
}

resource "azurerm_log_analytics_linked_service" "main" {
  resource_group_name = "rg"
  workspace_id        = "${local.providers}/Microsoft.OperationalInsights/workspaces/${azurerm_log_analytics_workspace.main.name}"
  read_access_id      = "${local.providers}/Microsoft.Automation/automationAccounts/automation"
}

# An instance that changes its type.

resource "azurerm_app_service_plan" "retyped" {
  count               = var.edited ? 0 : 1
  name                = "retyped"
  resource_group_name = "rg"
  location            = "westeurope"
  sku {
    tier = "Standard"
    size = "S1"
  }
}

resource "azurerm_service_plan" "retyped" {
  count               = var.edited ? 1 : 0
  name                = "retyped"
  resource_group_name = "rg"
  location            = "westeurope"
  os_type             = "Windows"
  sku_name            = "S1"
}
