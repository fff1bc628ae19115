terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm" }
  }
}

variable "name" {
  type = string
}

resource "azurerm_eventhub_namespace" "this" {
  name                = var.name
  resource_group_name = "rg"
  location            = "westeurope"
  sku                 = "Standard"
}

# This link to the parent's ID does not force a replacement.
resource "azurerm_eventhub" "by_id" {
  name              = "audit"
  namespace_id      = azurerm_eventhub_namespace.this.id
  partition_count   = 2
  message_retention = 1
}

output "name" {
  value = azurerm_eventhub_namespace.this.name
}
