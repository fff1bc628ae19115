# The group `kept` gets a CanNotDelete lock and `frozen` a ReadOnly one, both outside this configuration.
variable "edited" {
  default = false
}

data "azurerm_client_config" "current" {}

locals {
  kept    = "/subscriptions/${data.azurerm_client_config.current.subscription_id}/resourceGroups/kept"
  network = "${local.kept}/providers/Microsoft.Network"
  tags    = var.edited ? { team = "a" } : {}
}

# Azure refuses these edits.

resource "azurerm_private_endpoint" "renamed_zone_group" {
  name                = "endpoint"
  resource_group_name = "kept"
  location            = "westeurope"
  subnet_id           = "${local.network}/virtualNetworks/net/subnets/a"

  private_service_connection {
    name                           = "service"
    private_connection_resource_id = "${local.network}/privateLinkServices/service"
    is_manual_connection           = false
  }
  private_dns_zone_group {
    name                 = var.edited ? "new" : "old"
    private_dns_zone_ids = ["${local.network}/privateDnsZones/a.example"]
  }
}

resource "azurerm_role_assignment" "removed" {
  count                = var.edited ? 0 : 1
  scope                = local.kept
  role_definition_name = "Reader"
  principal_id         = "00000000-0000-4000-8000-0000000000dd"
}

resource "azurerm_user_assigned_identity" "retagged_frozen" {
  name                = "old"
  resource_group_name = "frozen"
  location            = "westeurope"
  tags                = local.tags
}

resource "azurerm_user_assigned_identity" "added_frozen" {
  count               = var.edited ? 1 : 0
  name                = "new"
  resource_group_name = "frozen"
  location            = "westeurope"
}

# Azure allows these.

resource "azurerm_route_table" "dropped_inline_route" {
  name                = "routes"
  resource_group_name = "kept"
  location            = "westeurope"
  tags                = local.tags
  route               = var.edited ? [] : [{ name = "out", address_prefix = "0.0.0.0/0", next_hop_type = "Internet", next_hop_in_ip_address = null }]
}

resource "azurerm_subnet_route_table_association" "removed_by_a_put" {
  count          = var.edited ? 0 : 1
  subnet_id      = "${local.network}/virtualNetworks/net/subnets/a"
  route_table_id = azurerm_route_table.dropped_inline_route.id
}

resource "azurerm_user_assigned_identity" "added_kept" {
  count               = var.edited ? 1 : 0
  name                = "new"
  resource_group_name = "kept"
  location            = "westeurope"
}

resource "azurerm_user_assigned_identity" "removed_next_door" {
  count               = var.edited ? 0 : 1
  name                = "old"
  resource_group_name = "kept2"
  location            = "westeurope"
}
