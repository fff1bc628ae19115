resource "azurerm_public_ip" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
  allocation_method   = "Static"
}

resource "azurerm_lb" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
  frontend_ip_configuration {
    name                 = "public"
    public_ip_address_id = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/rg/providers/Microsoft.Network/publicIPAddresses/main"
  }
  # order
}

resource "azurerm_app_service_plan" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
  sku {
    tier = "Standard"
    size = "S1"
  }
}
