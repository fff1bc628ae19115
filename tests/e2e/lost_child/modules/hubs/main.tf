terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm" }
  }
}

variable "namespace" {
  type = string
}

resource "azurerm_eventhub" "by_name" {
  count               = 2
  name                = "orders${count.index}"
  resource_group_name = "rg"
  namespace_name      = var.namespace
  partition_count     = 2
  message_retention   = 1
}

resource "azurerm_eventhub_consumer_group" "this" {
  count               = 2
  name                = "billing"
  resource_group_name = "rg"
  namespace_name      = var.namespace
  eventhub_name       = azurerm_eventhub.by_name[count.index].name
}

resource "azurerm_eventhub_authorization_rule" "this" {
  for_each            = toset(["reader"])
  name                = each.key
  resource_group_name = "rg"
  namespace_name      = var.namespace
  eventhub_name       = azurerm_eventhub.by_name[0].name
  listen              = true
}
