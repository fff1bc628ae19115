variable "tags" {}

resource "azurerm_resource_group" "this" {
  name     = "platform"
  location = "westeurope"
  tags     = var.tags
}

locals {
  group    = azurerm_resource_group.this.name
  location = azurerm_resource_group.this.location
}

resource "azurerm_virtual_network" "this" {
  name                = "platform"
  resource_group_name = local.group
  location            = local.location
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "links" {
  name                 = "links"
  resource_group_name  = local.group
  virtual_network_name = azurerm_virtual_network.this.name
  address_prefixes     = ["10.0.0.0/24"]
}

resource "azurerm_route_table" "this" {
  name                = "platform"
  resource_group_name = local.group
  location            = local.location
}

resource "azurerm_route" "out" {
  name                = "out"
  resource_group_name = local.group
  route_table_name    = azurerm_route_table.this.name
  address_prefix      = "0.0.0.0/0"
  next_hop_type       = "Internet"
}

resource "azurerm_container_registry" "this" {
  name                = "platform"
  resource_group_name = local.group
  location            = local.location
  sku                 = "Premium"
  tags                = var.tags
}

resource "azurerm_private_dns_zone" "registry" {
  name                = "privatelink.azurecr.io"
  resource_group_name = local.group
}

resource "azurerm_private_endpoint" "registry" {
  name                = "registry"
  resource_group_name = local.group
  location            = local.location
  subnet_id           = azurerm_subnet.links.id
  private_service_connection {
    name                           = "registry"
    is_manual_connection           = false
    private_connection_resource_id = azurerm_container_registry.this.id
    subresource_names              = ["registry"]
  }
  private_dns_zone_group {
    name                 = "zones"
    private_dns_zone_ids = [azurerm_private_dns_zone.registry.id]
  }
}

resource "azurerm_eventhub_namespace" "this" {
  name                = "platform"
  resource_group_name = local.group
  location            = local.location
  sku                 = "Standard"
  tags                = var.tags
}

resource "azurerm_eventhub_namespace_authorization_rule" "sender" {
  name                = "sender"
  resource_group_name = local.group
  namespace_name      = azurerm_eventhub_namespace.this.name
  send                = true
}

output "group" {
  value = local.group
}

output "network" {
  value = azurerm_virtual_network.this.name
}

output "route_table_id" {
  value = azurerm_route_table.this.id
}

output "registry" {
  value = azurerm_container_registry.this.name
}

output "namespace" {
  value = { id = azurerm_eventhub_namespace.this.id, name = azurerm_eventhub_namespace.this.name }
}
