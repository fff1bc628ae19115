resource "azurerm_private_endpoint" "this" {
  for_each            = toset(["renamed", "swapped", "extended"])
  name                = each.key
  resource_group_name = local.group
  location            = local.location
  subnet_id           = local.subnet

  private_service_connection {
    name                           = "service"
    private_connection_resource_id = "${local.network}/privateLinkServices/service"
    is_manual_connection           = false
  }
  private_dns_zone_group {
    name = var.edited && each.key == "renamed" ? "new" : "old"
    private_dns_zone_ids = [
      for zone in lookup({ swapped = ["b"], extended = ["a", "b"] }, var.edited ? each.key : "", ["a"]) :
      "${local.network}/privateDnsZones/${zone}.example"
    ]
  }
}

resource "azurerm_container_registry" "this" {
  for_each            = toset(["zoned", "tagged"])
  name                = "${each.key}registry"
  resource_group_name = local.group
  location            = local.location
  sku                 = "Premium"

  georeplications {
    location                = "North Europe"
    zone_redundancy_enabled = var.edited && each.key == "zoned"
    tags                    = { edited = var.edited }
  }
}

resource "azurerm_container_registry_token_password" "this" {
  container_registry_token_id = "${var.providers_path}/Microsoft.ContainerRegistry/registries/seeded/tokens/token"

  password1 {
    expiry = "2099-01-01T00:00:00Z"
  }
  dynamic "password2" {
    for_each = var.edited ? [1] : []
    content {}
  }
}

resource "azurerm_data_factory_trigger_schedule" "this" {
  name            = "nightly"
  data_factory_id = "${var.providers_path}/Microsoft.DataFactory/factories/seeded"
  pipeline_name   = "load"
  description     = var.edited ? "Second" : "First"
}

resource "azurerm_data_share" "this" {
  name       = "share"
  account_id = "${var.providers_path}/Microsoft.DataShare/accounts/seeded"
  kind       = "CopyBased"

  snapshot_schedule {
    name       = "snapshots"
    recurrence = var.edited ? "Hour" : "Day"
    start_time = "2030-01-01T00:00:00Z"
  }
}

resource "azurerm_postgresql_flexible_server_configuration" "this" {
  name      = "max_connections"
  server_id = "${var.providers_path}/Microsoft.DBforPostgreSQL/flexibleServers/seeded"
  value     = var.edited ? "200" : "100"
}

resource "azurerm_application_gateway" "this" {
  name                = "gateway"
  resource_group_name = local.group
  location            = local.location

  sku {
    name     = "Standard_v2"
    tier     = "Standard_v2"
    capacity = 1
  }
  gateway_ip_configuration {
    name      = "main"
    subnet_id = var.edited ? replace(local.subnet, "first", "second") : local.subnet
  }
  frontend_port {
    name = "http"
    port = 80
  }
  frontend_ip_configuration {
    name                 = "public"
    public_ip_address_id = "${local.network}/publicIPAddresses/gateway"
  }
  backend_address_pool {
    name = "pool"
  }
  backend_http_settings {
    name                  = "http"
    cookie_based_affinity = "Disabled"
    port                  = 80
    protocol              = "Http"
  }
  http_listener {
    name                           = "http"
    frontend_ip_configuration_name = "public"
    frontend_port_name             = "http"
    protocol                       = "Http"
  }
  request_routing_rule {
    name                       = "all"
    priority                   = 1
    rule_type                  = "Basic"
    http_listener_name         = "http"
    backend_address_pool_name  = "pool"
    backend_http_settings_name = "http"
  }
}
