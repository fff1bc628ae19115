# A shop: a web app with its storage, secrets and database, and a cluster for background work.

provider "azurerm" {
  features {
    key_vault { purge_soft_deleted_secrets_on_destroy = false }
  }
}

variable "release" { default = 1 }

data "azurerm_client_config" "current" {}

resource "azurerm_resource_group" "shop" {
  name     = "shop"
  location = "westeurope"
}

locals {
  group    = azurerm_resource_group.shop.name
  location = azurerm_resource_group.shop.location
  tags     = { release = var.release }
}

resource "azurerm_virtual_network" "shop" {
  name                = "shop"
  resource_group_name = local.group
  location            = local.location
  address_space       = ["10.1.0.0/16"]
}

resource "azurerm_subnet" "nodes" {
  name                 = "nodes"
  resource_group_name  = local.group
  virtual_network_name = azurerm_virtual_network.shop.name
  address_prefixes     = ["10.1.0.0/22"]
}

resource "azurerm_storage_account" "assets" {
  name                     = "shopassets"
  resource_group_name      = local.group
  location                 = local.location
  account_tier             = "Standard"
  account_replication_type = "ZRS"
  tags                     = local.tags
  blob_properties { versioning_enabled = true }
}

resource "azurerm_storage_container" "pictures" {
  name               = "pictures"
  storage_account_id = azurerm_storage_account.assets.id
}

resource "azurerm_storage_blob" "catalogue" {
  name                   = "catalogue.json"
  storage_account_name   = azurerm_storage_account.assets.name
  storage_container_name = azurerm_storage_container.pictures.name
  type                   = "Block"
  source_content         = jsonencode({ release = var.release })
}

resource "azurerm_key_vault" "shop" {
  name                          = "shop-secrets"
  resource_group_name           = local.group
  location                      = local.location
  tenant_id                     = data.azurerm_client_config.current.tenant_id
  sku_name                      = "standard"
  public_network_access_enabled = false
  access_policy {
    tenant_id          = data.azurerm_client_config.current.tenant_id
    object_id          = data.azurerm_client_config.current.object_id
    secret_permissions = ["Get", "Set", "Delete"]
  }
}

resource "azurerm_key_vault_secret" "assets" {
  name         = "assets"
  key_vault_id = azurerm_key_vault.shop.id
  value        = azurerm_storage_account.assets.primary_connection_string
  tags         = local.tags
}

resource "azurerm_mssql_server" "shop" {
  name                         = "shop"
  resource_group_name          = local.group
  location                     = local.location
  version                      = "12.0"
  administrator_login          = "operator"
  administrator_login_password = "not-A-real-one-${var.release}"
}

resource "azurerm_mssql_database" "orders" {
  name      = "orders"
  server_id = azurerm_mssql_server.shop.id
  sku_name  = "S0"
}

resource "azurerm_mssql_firewall_rule" "azure" {
  name             = "azure"
  server_id        = azurerm_mssql_server.shop.id
  start_ip_address = "0.0.0.0"
  end_ip_address   = "0.0.0.0"
}

resource "azurerm_service_plan" "shop" {
  name                = "shop"
  resource_group_name = local.group
  location            = local.location
  os_type             = "Linux"
  sku_name            = "P1v3"
}

resource "azurerm_linux_web_app" "shop" {
  name                = "shop"
  resource_group_name = local.group
  location            = local.location
  service_plan_id     = azurerm_service_plan.shop.id
  https_only          = true
  tags                = local.tags
  app_settings = {
    ASSETS   = "@Microsoft.KeyVault(SecretUri=${azurerm_key_vault_secret.assets.versionless_id})"
    DATABASE = "${azurerm_mssql_server.shop.fully_qualified_domain_name}/${azurerm_mssql_database.orders.name}"
  }
  identity { type = "SystemAssigned" }
  site_config {
    application_stack { node_version = "20-lts" }
  }
}

resource "azurerm_kubernetes_cluster" "work" {
  name                = "work"
  resource_group_name = local.group
  location            = local.location
  dns_prefix          = "work"
  identity { type = "SystemAssigned" }
  network_profile { network_plugin = "azure" }
  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D2s_v5"
    node_count     = 1
    vnet_subnet_id = azurerm_subnet.nodes.id
    upgrade_settings { max_surge = "10%" }
  }
}

resource "azurerm_kubernetes_cluster_node_pool" "jobs" {
  name                  = "jobs"
  kubernetes_cluster_id = azurerm_kubernetes_cluster.work.id
  vm_size               = "Standard_D4s_v5"
  node_count            = var.release
  vnet_subnet_id        = azurerm_subnet.nodes.id
  upgrade_settings { max_surge = "10%" }
}

output "cluster" {
  value     = azurerm_kubernetes_cluster.work.kube_config[0].host
  sensitive = true
}
