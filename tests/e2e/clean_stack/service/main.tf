variable "name" {}
variable "number" {}
variable "ports" {}
variable "release" {}
variable "platform" {}
variable "tags" {}

resource "azurerm_resource_group" "this" {
  name     = var.name
  location = "westeurope"
  tags     = var.tags
}

locals {
  group    = azurerm_resource_group.this.name
  location = azurerm_resource_group.this.location
}

resource "azurerm_subnet" "this" {
  name                 = var.name
  resource_group_name  = var.platform.group
  virtual_network_name = var.platform.network
  address_prefixes     = ["10.0.${var.number}.0/24"]
}

resource "azurerm_subnet_route_table_association" "this" {
  subnet_id      = azurerm_subnet.this.id
  route_table_id = var.platform.route_table_id
}

resource "azurerm_network_security_group" "this" {
  name                = var.name
  resource_group_name = local.group
  location            = local.location
  tags                = var.tags
}

resource "azurerm_network_security_rule" "inbound" {
  count                       = length(var.ports)
  name                        = "port${var.ports[count.index]}"
  resource_group_name         = local.group
  network_security_group_name = azurerm_network_security_group.this.name
  priority                    = 100 + count.index
  direction                   = "Inbound"
  access                      = "Allow"
  protocol                    = "Tcp"
  source_port_range           = "*"
  destination_port_range      = var.ports[count.index]
  source_address_prefix       = "*"
  destination_address_prefix  = "*"
}

resource "azurerm_subnet_network_security_group_association" "this" {
  subnet_id                 = azurerm_subnet.this.id
  network_security_group_id = azurerm_network_security_group.this.id
}

resource "azurerm_public_ip" "this" {
  name                = var.name
  resource_group_name = local.group
  location            = local.location
  allocation_method   = "Static"
  tags                = var.tags
}

resource "azurerm_network_interface" "this" {
  name                = var.name
  resource_group_name = local.group
  location            = local.location
  ip_configuration {
    name                          = "main"
    subnet_id                     = azurerm_subnet.this.id
    private_ip_address_allocation = "Dynamic"
    public_ip_address_id          = azurerm_public_ip.this.id
  }
}

# The second release renames it, which replaces it and its credential.
resource "azurerm_user_assigned_identity" "this" {
  name                = "${var.name}${var.release}"
  resource_group_name = local.group
  location            = local.location
}

resource "azurerm_federated_identity_credential" "pipeline" {
  name                      = "pipeline"
  user_assigned_identity_id = azurerm_user_assigned_identity.this.id
  audience                  = ["api://AzureADTokenExchange"]
  issuer                    = "https://issuer.invalid"
  subject                   = var.name
}

resource "azurerm_container_registry_scope_map" "this" {
  name                    = "${var.name}-pull"
  resource_group_name     = var.platform.group
  container_registry_name = var.platform.registry
  actions                 = ["repositories/${var.name}/content/read"]
}

resource "azurerm_container_registry_token" "this" {
  name                    = "${var.name}-pull"
  resource_group_name     = var.platform.group
  container_registry_name = var.platform.registry
  scope_map_id            = azurerm_container_registry_scope_map.this.id
}

resource "azurerm_eventhub" "this" {
  name              = var.name
  namespace_id      = var.platform.namespace.id
  partition_count   = 2
  message_retention = var.release
}

resource "azurerm_eventhub_consumer_group" "this" {
  for_each            = toset(["archive", "worker"])
  name                = each.key
  resource_group_name = var.platform.group
  namespace_name      = var.platform.namespace.name
  eventhub_name       = azurerm_eventhub.this.name
}

resource "azurerm_eventhub_authorization_rule" "reader" {
  name                = "reader"
  resource_group_name = var.platform.group
  namespace_name      = var.platform.namespace.name
  eventhub_name       = azurerm_eventhub.this.name
  listen              = true
}

output "client_id" {
  value = azurerm_user_assigned_identity.this.client_id
}
