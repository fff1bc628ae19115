resource "azurerm_user_assigned_identity" "main" {
  name                = "team"
  resource_group_name = "rg"
  location            = "westeurope"
}
