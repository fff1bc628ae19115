variable "edition" { default = "first" }

data "azurerm_client_config" "current" {}

resource "azurerm_resource_group" "main" {
  name     = "rg"
  location = "westeurope"
}

locals {
  group    = azurerm_resource_group.main.name
  location = azurerm_resource_group.main.location
  labels   = { (var.edition) = "yes" }
}

# Storage

resource "azurerm_storage_account" "main" {
  name                     = "files"
  resource_group_name      = local.group
  location                 = local.location
  account_tier             = "Standard"
  account_replication_type = "RAGRS"
  is_hns_enabled           = true
  tags                     = local.labels
  blob_properties {
    delete_retention_policy { days = 3 }
  }
}

resource "azurerm_storage_account_static_website" "main" {
  storage_account_id = azurerm_storage_account.main.id
  index_document     = "${var.edition}.html"
}

resource "azurerm_storage_account_queue_properties" "main" {
  storage_account_id = azurerm_storage_account.main.id
  hour_metrics {
    version               = "1.0"
    retention_policy_days = 7
  }
}

resource "azurerm_storage_container" "by_id" {
  name               = "by-id"
  storage_account_id = azurerm_storage_account.main.id
  metadata           = local.labels
}

resource "azurerm_storage_container" "by_name" {
  name                  = "by-name"
  storage_account_name  = azurerm_storage_account.main.name
  container_access_type = var.edition == "first" ? "blob" : "private"
  metadata              = local.labels
}

resource "azurerm_storage_blob" "text" {
  for_each               = toset(["site/Read me.txt", "site/read me.txt"])
  name                   = each.key
  storage_account_name   = azurerm_storage_account.main.name
  storage_container_name = azurerm_storage_container.by_id.name
  type                   = "Block"
  source_content         = each.key
  content_md5            = md5(each.key)
  content_type           = "text/${var.edition}"
  access_tier            = "Cool"
  metadata               = local.labels
}

resource "azurerm_storage_blob" "disk" {
  name                   = "disk.vhd"
  storage_account_name   = azurerm_storage_account.main.name
  storage_container_name = azurerm_storage_container.by_name.name
  type                   = "Page"
  size                   = 1099511627776
}

resource "azurerm_storage_blob" "copy" {
  name                   = "copy.txt"
  storage_account_name   = azurerm_storage_account.main.name
  storage_container_name = azurerm_storage_container.by_name.name
  type                   = "Block"
  source_uri             = azurerm_storage_blob.text["site/read me.txt"].id
}

resource "azurerm_storage_queue" "by_id" {
  name               = "by-id"
  storage_account_id = azurerm_storage_account.main.id
  metadata           = local.labels
}

resource "azurerm_storage_queue" "by_name" {
  name                 = "by-name"
  storage_account_name = azurerm_storage_account.main.name
  metadata             = local.labels
}

resource "azurerm_storage_share" "by_id" {
  name               = "by-id"
  storage_account_id = azurerm_storage_account.main.id
  quota              = length(var.edition)
}

resource "azurerm_storage_share" "by_name" {
  name                 = "by-name"
  storage_account_name = azurerm_storage_account.main.name
  quota                = length(var.edition)
  metadata             = local.labels
  acl {
    id = "readers"
    access_policy { permissions = "r" }
  }
}

resource "azurerm_storage_share_directory" "main" {
  name              = "reports"
  storage_share_url = azurerm_storage_share.by_id.url
  metadata          = local.labels
}

resource "azurerm_storage_share_file" "main" {
  name              = "main.tf"
  path              = azurerm_storage_share_directory.main.name
  storage_share_url = azurerm_storage_share.by_id.url
  source            = "main.tf"
  content_type      = "text/${var.edition}"
  metadata          = local.labels
}

resource "azurerm_storage_table" "main" {
  name                 = "people"
  storage_account_name = azurerm_storage_account.main.name
  acl {
    id = "readers"
    access_policy {
      permissions = "r"
      start       = "2030-01-01T00:00:00.0000000Z"
      expiry      = "2031-01-01T00:00:00.0000000Z"
    }
  }
}

resource "azurerm_storage_table_entity" "main" {
  storage_table_id = azurerm_storage_table.main.id
  partition_key    = "Team"
  row_key          = "one"
  entity           = { edition = var.edition }
}

resource "azurerm_storage_data_lake_gen2_filesystem" "main" {
  name               = "lake"
  storage_account_id = azurerm_storage_account.main.id
  properties         = { edition = base64encode(var.edition) }
}

resource "azurerm_storage_data_lake_gen2_path" "main" {
  path               = "raw"
  filesystem_name    = azurerm_storage_data_lake_gen2_filesystem.main.name
  storage_account_id = azurerm_storage_account.main.id
  resource           = "directory"
  owner              = data.azurerm_client_config.current.object_id
}

# Key Vault

resource "azurerm_key_vault" "main" {
  name                = "secrets"
  resource_group_name = local.group
  location            = local.location
  tenant_id           = data.azurerm_client_config.current.tenant_id
  sku_name            = "standard"
  tags                = local.labels
  # azurerm waits two minutes for a public vault.
  public_network_access_enabled = false
}

resource "azurerm_key_vault_access_policy" "main" {
  key_vault_id       = azurerm_key_vault.main.id
  tenant_id          = data.azurerm_client_config.current.tenant_id
  object_id          = data.azurerm_client_config.current.object_id
  secret_permissions = ["Get", "Set"]
}

resource "azurerm_key_vault_secret" "main" {
  name            = "password"
  key_vault_id    = azurerm_key_vault.main.id
  value           = var.edition
  expiration_date = "2040-01-01T00:00:00Z"
}

resource "azurerm_key_vault_key" "rsa" {
  name         = "rsa"
  key_vault_id = azurerm_key_vault.main.id
  key_type     = "RSA"
  key_size     = 2048
  key_opts     = var.edition == "first" ? ["sign"] : ["sign", "verify"]
  tags         = local.labels
  rotation_policy {
    expire_after         = "P90D"
    notify_before_expiry = "P29D"
  }
}

resource "azurerm_key_vault_key" "curve" {
  name         = "curve"
  key_vault_id = azurerm_key_vault.main.id
  key_type     = "EC"
  curve        = "P-384"
  key_opts     = ["sign"]
}

resource "azurerm_key_vault_certificate" "made" {
  name         = "made"
  key_vault_id = azurerm_key_vault.main.id
  tags         = local.labels
  certificate_policy {
    issuer_parameters { name = "Self" }
    secret_properties { content_type = "application/x-pkcs12" }
    key_properties {
      exportable = true
      key_type   = "RSA"
      key_size   = 2048
      reuse_key  = false
    }
    x509_certificate_properties {
      subject            = "CN=shop.example"
      key_usage          = ["digitalSignature"]
      validity_in_months = 12
      subject_alternative_names { dns_names = ["shop.example"] }
    }
  }
}

data "azurerm_key_vault_secret" "made" {
  name         = azurerm_key_vault_certificate.made.name
  version      = azurerm_key_vault_certificate.made.version
  key_vault_id = azurerm_key_vault.main.id
}

data "azurerm_key_vault_certificate_data" "made" {
  name         = azurerm_key_vault_certificate.made.name
  key_vault_id = azurerm_key_vault.main.id
}

resource "azurerm_key_vault_certificate" "imported" {
  name         = "imported"
  key_vault_id = azurerm_key_vault.main.id
  certificate { contents = data.azurerm_key_vault_secret.made.value }
}

resource "azurerm_key_vault_certificate_contacts" "main" {
  key_vault_id = azurerm_key_vault.main.id
  contact { email = "operations@shop.example" }
}

# App Configuration

resource "azurerm_app_configuration" "main" {
  name                = "settings"
  resource_group_name = local.group
  location            = local.location
  sku                 = "standard"
}

resource "azurerm_app_configuration_key" "main" {
  configuration_store_id = azurerm_app_configuration.main.id
  key                    = "/Shop/theme"
  label                  = "production"
  value                  = var.edition
}

resource "azurerm_app_configuration_feature" "main" {
  configuration_store_id = azurerm_app_configuration.main.id
  name                   = "basket"
  enabled                = true
  locked                 = true
}
