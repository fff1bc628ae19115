resource "azurerm_virtual_network" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "apps" {
  name                 = "apps"
  resource_group_name  = "rg"
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.1.0/24"]
}

resource "azurerm_subnet" "links" {
  name                 = "links"
  resource_group_name  = "rg"
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.2.0/24"]
}

resource "azurerm_network_security_group" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
}

resource "azurerm_subnet_network_security_group_association" "apps" {
  subnet_id                 = azurerm_subnet.apps.id
  network_security_group_id = azurerm_network_security_group.main.id
}

resource "azurerm_network_interface" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
  ip_configuration {
    name                          = "one"
    subnet_id                     = azurerm_subnet.apps.id
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_virtual_machine" "main" {
  name                  = "machine"
  resource_group_name   = "rg"
  location              = "westeurope"
  vm_size               = "Standard_B2s"
  network_interface_ids = [azurerm_network_interface.main.id]
  storage_os_disk {
    name              = "system"
    create_option     = "FromImage"
    managed_disk_type = "Standard_LRS"
  }
}

resource "azurerm_private_endpoint" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
  subnet_id           = azurerm_subnet.links.id
  private_service_connection {
    name                           = "registry"
    is_manual_connection           = false
    private_connection_resource_id = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/rg/providers/Microsoft.ContainerRegistry/registries/registry"
    subresource_names              = ["registry"]
  }
}
