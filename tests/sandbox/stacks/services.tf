# One of each type whose behaviour is in the first service modules, and some that need none.

resource "azurerm_resource_group" "main" {
  name     = "rg"
  location = "westeurope"
}

resource "azurerm_container_registry" "main" {
  name                = "registry1"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
  sku                 = "Premium"
  admin_enabled       = true
  georeplications {
    location = "northeurope"
  }
}

resource "azurerm_container_registry_scope_map" "main" {
  name                    = "pullers"
  resource_group_name     = azurerm_resource_group.main.name
  container_registry_name = azurerm_container_registry.main.name
  actions                 = ["repositories/app/content/read"]
}

resource "azurerm_container_registry_token" "main" {
  name                    = "builder"
  resource_group_name     = azurerm_resource_group.main.name
  container_registry_name = azurerm_container_registry.main.name
  scope_map_id            = azurerm_container_registry_scope_map.main.id
}

resource "azurerm_container_registry_token_password" "main" {
  container_registry_token_id = azurerm_container_registry_token.main.id
  password1 {}
  password2 {}
}

resource "azurerm_virtual_network" "main" {
  name                = "network"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "main" {
  name                 = "apps"
  resource_group_name  = azurerm_resource_group.main.name
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.0.0/23"]
}

resource "azurerm_network_security_group" "main" {
  name                = "guard"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
}

resource "azurerm_network_security_rule" "main" {
  name                        = "https"
  resource_group_name         = azurerm_resource_group.main.name
  network_security_group_name = azurerm_network_security_group.main.name
  priority                    = 100
  direction                   = "Inbound"
  access                      = "Allow"
  protocol                    = "Tcp"
  source_port_range           = "*"
  destination_port_range      = "443"
  source_address_prefix       = "*"
  destination_address_prefix  = "*"
}

resource "azurerm_subnet_network_security_group_association" "main" {
  subnet_id                 = azurerm_subnet.main.id
  network_security_group_id = azurerm_network_security_group.main.id
}

resource "azurerm_route_table" "main" {
  name                = "routes"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
}

resource "azurerm_route" "main" {
  name                = "out"
  resource_group_name = azurerm_resource_group.main.name
  route_table_name    = azurerm_route_table.main.name
  address_prefix      = "0.0.0.0/0"
  next_hop_type       = "Internet"
}

resource "azurerm_subnet_route_table_association" "main" {
  subnet_id      = azurerm_subnet.main.id
  route_table_id = azurerm_route_table.main.id
}

resource "azurerm_public_ip" "main" {
  name                = "address"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
  allocation_method   = "Static"
}

resource "azurerm_network_interface" "main" {
  name                = "card"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
  ip_configuration {
    name                          = "main"
    subnet_id                     = azurerm_subnet.main.id
    private_ip_address_allocation = "Dynamic"
    public_ip_address_id          = azurerm_public_ip.main.id
  }
}

resource "azurerm_private_dns_zone" "main" {
  name                = "privatelink.azurecr.io"
  resource_group_name = azurerm_resource_group.main.name
}

resource "azurerm_private_endpoint" "main" {
  name                = "endpoint"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
  subnet_id           = azurerm_subnet.main.id
  private_service_connection {
    name                           = "registry"
    is_manual_connection           = false
    private_connection_resource_id = azurerm_container_registry.main.id
    subresource_names              = ["registry"]
  }
  private_dns_zone_group {
    name                 = "zones"
    private_dns_zone_ids = [azurerm_private_dns_zone.main.id]
  }
}

resource "azurerm_container_app_environment" "main" {
  name                = "apps"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
}

resource "azurerm_eventhub_namespace" "main" {
  name                = "events1"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
  sku                 = "Standard"
}

resource "azurerm_eventhub" "main" {
  name              = "orders"
  namespace_id      = azurerm_eventhub_namespace.main.id
  partition_count   = 2
  message_retention = 1
}

resource "azurerm_eventhub_consumer_group" "main" {
  name                = "billing"
  resource_group_name = azurerm_resource_group.main.name
  namespace_name      = azurerm_eventhub_namespace.main.name
  eventhub_name       = azurerm_eventhub.main.name
}

resource "azurerm_eventhub_authorization_rule" "main" {
  name                = "reader"
  resource_group_name = azurerm_resource_group.main.name
  namespace_name      = azurerm_eventhub_namespace.main.name
  eventhub_name       = azurerm_eventhub.main.name
  listen              = true
}

resource "azurerm_eventhub_namespace_authorization_rule" "main" {
  name                = "sender"
  resource_group_name = azurerm_resource_group.main.name
  namespace_name      = azurerm_eventhub_namespace.main.name
  send                = true
}

resource "azurerm_user_assigned_identity" "main" {
  name                = "deployer"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
}

resource "azurerm_federated_identity_credential" "main" {
  name                      = "pipeline"
  user_assigned_identity_id = azurerm_user_assigned_identity.main.id
  audience                  = ["api://AzureADTokenExchange"]
  issuer                    = "https://issuer.invalid"
  subject                   = "main"
}

resource "azurerm_role_assignment" "main" {
  scope                = azurerm_container_registry.main.id
  role_definition_name = "AcrPull"
  principal_id         = azurerm_user_assigned_identity.main.principal_id
}

resource "azurerm_kusto_cluster" "main" {
  name                = "cluster1"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
  sku {
    name     = "Standard_D13_v2"
    capacity = 2
  }
}

resource "azurerm_kusto_database" "main" {
  name                = "logs"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
  cluster_name        = azurerm_kusto_cluster.main.name
}

resource "azurerm_iothub" "main" {
  name                = "hub1"
  resource_group_name = azurerm_resource_group.main.name
  location            = "westeurope"
  sku {
    name     = "S1"
    capacity = 1
  }
}

resource "azurerm_resource_provider_registration" "main" {
  name = "Microsoft.SaaS"
  feature {
    name       = "Preview"
    registered = true
  }
}
