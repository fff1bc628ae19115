variable "edited" {
  type    = bool
  default = false
}
variable "guard" { default = true }
variable "purge" { default = false }

provider "azurerm" {
  features {
    resource_group {
      prevent_deletion_if_contains_resources = var.guard
    }
    cognitive_account {
      purge_soft_delete_on_destroy = var.purge
    }
  }
}

resource "azurerm_resource_group" "old" {
  count    = var.edited ? 0 : 1
  name     = "old"
  location = "westeurope"
}

resource "azurerm_managed_disk" "data" {
  name                 = "data"
  resource_group_name  = "rg"
  location             = "westeurope"
  for_each             = toset([var.edited ? "b" : "a"])
  storage_account_type = "Standard_LRS"
  create_option        = "Empty"
  disk_size_gb         = 8
}

resource "azurerm_cognitive_account" "main" {
  name                = "ai"
  resource_group_name = "rg"
  location            = "westeurope"
  kind                = var.edited ? "Face" : "TextAnalytics"
  sku_name            = "S0"
}

module "team" {
  source   = "./team"
  for_each = toset([var.edited ? "b" : "a"])
}
