# Children that the stock engine does not replace with their parent.

data "azurerm_client_config" "current" {}

resource "azurerm_storage_account" "files" {
  name                     = "files"
  resource_group_name      = "rg"
  location                 = "westeurope"
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

resource "azurerm_storage_container" "logs" {
  name                 = "logs"
  storage_account_name = azurerm_storage_account.files.name
}

resource "azurerm_storage_blob" "readme" {
  name                   = "docs/readme"
  storage_account_name   = azurerm_storage_account.files.name
  storage_container_name = azurerm_storage_container.logs.name
  type                   = "Block"
  source_content         = "Hello"
}

resource "azurerm_storage_queue" "jobs" {
  name                 = "jobs"
  storage_account_name = azurerm_storage_account.files.name
}

resource "azurerm_storage_share" "home" {
  name                 = "home"
  storage_account_name = azurerm_storage_account.files.name
  quota                = 1
}

resource "azurerm_storage_table" "people" {
  name                 = "people"
  storage_account_name = azurerm_storage_account.files.name
}

resource "azurerm_key_vault" "safe" {
  name                          = "safe"
  resource_group_name           = "rg"
  location                      = "westeurope"
  tenant_id                     = data.azurerm_client_config.current.tenant_id
  sku_name                      = "standard"
  public_network_access_enabled = false
}

resource "azurerm_key_vault_secret" "password" {
  name         = "password"
  value        = "correct horse"
  key_vault_id = "/subscriptions/${data.azurerm_client_config.current.subscription_id}/resourceGroups/rg/providers/Microsoft.KeyVault/vaults/${azurerm_key_vault.safe.name}"
}

resource "azurerm_api_management_api" "orders" {
  name                = "orders"
  resource_group_name = "rg"
  api_management_name = "gateway"
  revision            = "1"
  display_name        = "Orders"
  protocols           = ["https"]
}

resource "azurerm_api_management_api_policy" "orders" {
  api_name            = azurerm_api_management_api.orders.name
  resource_group_name = "rg"
  api_management_name = "gateway"
  xml_content         = "<policies />"
}

resource "azurerm_service_plan" "main" {
  name                = "plan"
  resource_group_name = "rg"
  location            = "westeurope"
  os_type             = "Linux"
  sku_name            = "P1v3"
}

resource "azurerm_linux_web_app" "shop" {
  name                = "shop"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = azurerm_service_plan.main.id
  site_config {}
}

resource "azurerm_linux_web_app_slot" "staging" {
  name           = "staging"
  app_service_id = azurerm_linux_web_app.shop.id
  site_config {}
}
