# Types that are slow to create, or need a data plane. The test writes their state.

variable "revision" {
  default = "1"
}

resource "azurerm_api_management_api" "current" {
  name                = "current"
  resource_group_name = "rg"
  api_management_name = "gateway"
  revision            = var.revision
  display_name        = "Current"
  protocols           = ["https"]
}

resource "azurerm_api_management_api_policy" "current" {
  api_name            = azurerm_api_management_api.current.name
  resource_group_name = "rg"
  api_management_name = "gateway"
  xml_content         = "<policies />"
}

resource "azurerm_api_management_api" "draft" {
  name                = "draft"
  resource_group_name = "rg"
  api_management_name = "gateway"
  revision            = var.revision
  display_name        = "Draft"
  protocols           = ["https"]
}

resource "azurerm_api_management_api_policy" "draft" {
  api_name            = azurerm_api_management_api.draft.name
  resource_group_name = "rg"
  api_management_name = "gateway"
  xml_content         = "<policies />"
}

resource "azurerm_linux_web_app" "shop" {
  name                = "shop"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/rg/providers/Microsoft.Web/serverFarms/plan"
  site_config {}
}

resource "azurerm_linux_web_app_slot" "staging" {
  name           = "staging"
  app_service_id = azurerm_linux_web_app.shop.id
  site_config {}
}

resource "azurerm_monitor_diagnostic_setting" "logs" {
  name               = "logs"
  target_resource_id = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/rg/providers/Microsoft.Web/sites/${azurerm_linux_web_app.shop.name}"
  storage_account_id = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/rg/providers/Microsoft.Storage/storageAccounts/files"
  enabled_metric {
    category = "AllMetrics"
  }
}

resource "azurerm_storage_container" "logs" {
  name               = "logs"
  storage_account_id = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/rg/providers/Microsoft.Storage/storageAccounts/files"
}

resource "azurerm_storage_blob" "readme" {
  name                   = "readme"
  storage_account_name   = "files"
  storage_container_name = azurerm_storage_container.logs.name
  type                   = "Block"
}
