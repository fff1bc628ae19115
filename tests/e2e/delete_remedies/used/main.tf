variable "generation" { default = 1 }

resource "azurerm_virtual_network" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "main" {
  name                 = "main"
  resource_group_name  = "rg"
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.0.0/24"]
}

resource "azurerm_lb" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
  frontend_ip_configuration {
    name      = "front"
    subnet_id = azurerm_subnet.main.id
  }
}

resource "azurerm_lb_probe" "main" {
  name            = "probe-${var.generation}"
  loadbalancer_id = azurerm_lb.main.id
  port            = 80
  # order
}

resource "azurerm_lb_rule" "main" {
  name                           = "web"
  loadbalancer_id                = azurerm_lb.main.id
  frontend_ip_configuration_name = "front"
  protocol                       = "Tcp"
  frontend_port                  = 80
  backend_port                   = 80
  probe_id                       = azurerm_lb_probe.main.id
}

resource "azurerm_lb_backend_address_pool" "main" {
  name            = "pool-${var.generation}"
  loadbalancer_id = azurerm_lb.main.id
  # order
}

resource "azurerm_linux_virtual_machine_scale_set" "main" {
  name                            = "main"
  resource_group_name             = "rg"
  location                        = "westeurope"
  sku                             = "Standard_B1s"
  admin_username                  = "operator"
  admin_password                  = "N0t-a-real-password"
  disable_password_authentication = false
  source_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server"
    version   = "latest"
  }
  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }
  network_interface {
    name    = "one"
    primary = true
    ip_configuration {
      name                                   = "one"
      primary                                = true
      subnet_id                              = azurerm_subnet.main.id
      load_balancer_backend_address_pool_ids = [azurerm_lb_backend_address_pool.main.id]
    }
  }
}

resource "azurerm_mssql_server" "main" {
  name                         = "main"
  resource_group_name          = "rg"
  location                     = "westeurope"
  version                      = "12.0"
  administrator_login          = "operator"
  administrator_login_password = "N0t-a-real-password"
}

resource "azurerm_mssql_elasticpool" "main" {
  name                = "pool-${var.generation}"
  resource_group_name = "rg"
  location            = "westeurope"
  server_name         = azurerm_mssql_server.main.name
  max_size_gb         = 50
  sku {
    name     = "StandardPool"
    tier     = "Standard"
    capacity = 50
  }
  per_database_settings {
    min_capacity = 0
    max_capacity = 50
  }
  # order
}

resource "azurerm_mssql_database" "main" {
  name            = "orders"
  server_id       = azurerm_mssql_server.main.id
  sku_name        = "ElasticPool"
  elastic_pool_id = azurerm_mssql_elasticpool.main.id
}
