variable "edition" { default = "first" }

resource "azurerm_resource_group" "main" {
  name     = "rg"
  location = "westeurope"
}

locals {
  group    = azurerm_resource_group.main.name
  location = azurerm_resource_group.main.location
  labels   = { (var.edition) = "yes" }
}

# App Service

resource "azurerm_service_plan" "main" {
  for_each            = toset(["Linux", "Windows"])
  name                = each.key
  resource_group_name = local.group
  location            = local.location
  os_type             = each.key
  sku_name            = "P1v3"
  tags                = local.labels
}

resource "azurerm_linux_web_app" "main" {
  name                = "shop"
  resource_group_name = local.group
  location            = local.location
  service_plan_id     = azurerm_service_plan.main["Linux"].id
  app_settings        = local.labels
  identity { type = "SystemAssigned" }
  backup {
    name                = "nightly"
    storage_account_url = "https://backups.blob.core.windows.invalid/shop?sig=none"
    schedule {
      frequency_interval = 1
      frequency_unit     = "Day"
    }
  }
  sticky_settings { app_setting_names = [var.edition] }
  site_config {
    always_on = var.edition == "first"
    application_stack { python_version = "3.12" }
    ip_restriction { ip_address = "10.0.0.0/8" }
  }
  connection_string {
    name  = "database"
    type  = "SQLAzure"
    value = var.edition
  }
  logs {
    http_logs {
      file_system {
        retention_in_days = 3
        retention_in_mb   = 35
      }
    }
  }
  auth_settings_v2 {
    auth_enabled = true
    login {}
    active_directory_v2 {
      client_id            = "11111111-1111-4111-8111-111111111111"
      tenant_auth_endpoint = "https://login.invalid/v2.0"
    }
  }
}

resource "azurerm_app_service_source_control" "main" {
  app_id                 = azurerm_linux_web_app.main.id
  repo_url               = "https://git.invalid/shop.git"
  branch                 = "main"
  use_manual_integration = true
}

resource "azurerm_linux_web_app_slot" "main" {
  name           = "staging"
  app_service_id = azurerm_linux_web_app.main.id
  app_settings   = local.labels
  site_config {}
}

resource "azurerm_web_app_active_slot" "main" {
  slot_id = azurerm_linux_web_app_slot.main.id
}

resource "azurerm_windows_web_app" "main" {
  name                = "office"
  resource_group_name = local.group
  location            = local.location
  service_plan_id     = azurerm_service_plan.main["Windows"].id
  tags                = local.labels
  site_config {
    application_stack {
      current_stack  = "dotnet"
      dotnet_version = "v8.0"
    }
  }
}

resource "azurerm_linux_function_app" "main" {
  name                       = "jobs"
  resource_group_name        = local.group
  location                   = local.location
  service_plan_id            = azurerm_service_plan.main["Linux"].id
  storage_account_name       = "jobs"
  storage_account_access_key = "a2V5"
  app_settings               = local.labels
  site_config {
    application_stack { node_version = "20" }
  }
}

resource "azurerm_linux_function_app_slot" "main" {
  name                       = "staging"
  function_app_id            = azurerm_linux_function_app.main.id
  storage_account_name       = "jobs"
  storage_account_access_key = "a2V5"
  app_settings               = local.labels
  site_config {}
}

resource "azurerm_windows_function_app" "main" {
  name                          = "reports"
  resource_group_name           = local.group
  location                      = local.location
  service_plan_id               = azurerm_service_plan.main["Windows"].id
  storage_account_name          = "jobs"
  storage_uses_managed_identity = true
  tags                          = local.labels
  site_config {}
}

# DNS

resource "azurerm_dns_zone" "main" {
  name                = "shop.example"
  resource_group_name = local.group
  tags                = local.labels
}

resource "azurerm_dns_cname_record" "main" {
  name                = "www"
  zone_name           = azurerm_dns_zone.main.name
  resource_group_name = local.group
  ttl                 = length(var.edition)
  record              = azurerm_linux_web_app.main.default_hostname
}

resource "azurerm_private_dns_zone" "main" {
  name                = "inside.example"
  resource_group_name = local.group
}

# Service Bus

resource "azurerm_servicebus_namespace" "main" {
  name                = "messages"
  resource_group_name = local.group
  location            = local.location
  sku                 = "Standard"
  tags                = local.labels
}

resource "azurerm_servicebus_queue" "main" {
  name         = "orders"
  namespace_id = azurerm_servicebus_namespace.main.id
}

resource "azurerm_servicebus_topic" "main" {
  name         = "events"
  namespace_id = azurerm_servicebus_namespace.main.id
}

resource "azurerm_servicebus_subscription" "main" {
  name               = "audit"
  topic_id           = azurerm_servicebus_topic.main.id
  max_delivery_count = 3
}

# API Management

resource "azurerm_api_management" "main" {
  name                = "gateway"
  resource_group_name = local.group
  location            = local.location
  publisher_name      = "Shop"
  publisher_email     = "api@shop.example"
  sku_name            = "Developer_1"
  tags                = local.labels
}

resource "azurerm_api_management_api" "main" {
  name                = "orders"
  resource_group_name = local.group
  api_management_name = azurerm_api_management.main.name
  revision            = "1"
  display_name        = var.edition
  path                = "orders"
  protocols           = ["https"]
}

resource "azurerm_api_management_api_operation" "main" {
  operation_id        = "list"
  resource_group_name = local.group
  api_management_name = azurerm_api_management.main.name
  api_name            = azurerm_api_management_api.main.name
  display_name        = "List"
  method              = "GET"
  url_template        = "/"
}

resource "azurerm_api_management_api_policy" "main" {
  resource_group_name = local.group
  api_management_name = azurerm_api_management.main.name
  api_name            = azurerm_api_management_api.main.name
  xml_content         = "<policies><inbound><set-variable name=\"e\" value=\"${var.edition}\" /></inbound></policies>"
}

resource "azurerm_api_management_policy" "main" {
  api_management_id = azurerm_api_management.main.id
  xml_content       = "<policies><inbound /></policies>"
}

# SQL. azurerm waits a minute for each write to a database, so the realistic stack adopts one.

resource "azurerm_mssql_server" "main" {
  name                = "ledger"
  resource_group_name = local.group
  location            = local.location
  version             = "12.0"
  tags                = local.labels
  azuread_administrator {
    login_username              = "operators"
    object_id                   = "11111111-1111-4111-8111-111111111111"
    azuread_authentication_only = true
  }
}

resource "azurerm_mssql_database_extended_auditing_policy" "master" {
  database_id = "${azurerm_mssql_server.main.id}/databases/master"
}

# Built-in definitions

data "azurerm_role_definition" "operator" {
  name = "Key Vault Secrets Officer"
}

data "azurerm_policy_definition" "locations" {
  display_name = "Allowed locations"
}

data "azurerm_policy_definition_built_in" "locations" {
  name = data.azurerm_policy_definition.locations.name
}

data "azurerm_policy_set_definition" "benchmark" {
  display_name = "Microsoft cloud security benchmark"
}
