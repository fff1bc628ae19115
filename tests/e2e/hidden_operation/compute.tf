locals {
  password = "Sandbox-only-1"
  machines = toset(["size", "os_disk", "encrypted", "gains_block", "loses_block", "tagged", "data_disk"])
  # Whether each machine has an `additional_capabilities` block.
  capabilities = { gains_block = var.edited, loses_block = !var.edited }
}

resource "azurerm_linux_virtual_machine" "this" {
  for_each                        = local.machines
  name                            = replace(each.key, "_", "-")
  resource_group_name             = local.group
  location                        = local.location
  size                            = var.edited && each.key == "size" ? "Standard_D4s_v5" : "Standard_D2s_v5"
  encryption_at_host_enabled      = var.edited && each.key == "encrypted"
  tags                            = { edited = var.edited && each.key == "tagged" }
  admin_username                  = "operator"
  admin_password                  = local.password
  disable_password_authentication = false
  network_interface_ids           = ["${local.network}/networkInterfaces/${each.key}"]

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Premium_LRS"
    disk_size_gb         = var.edited && each.key == "os_disk" ? 64 : 32
  }
  source_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu"
    sku       = "server"
    version   = "latest"
  }
  dynamic "additional_capabilities" {
    for_each = lookup(local.capabilities, each.key, false) ? [1] : []
    content {}
  }
}

resource "azurerm_managed_disk" "os" {
  name                 = "os"
  resource_group_name  = local.group
  location             = local.location
  create_option        = "Empty"
  os_type              = "Windows"
  storage_account_type = "Premium_LRS"
  disk_size_gb         = var.edited ? 256 : 128
}

resource "azurerm_windows_virtual_machine" "attached" {
  name                  = "attached"
  resource_group_name   = local.group
  location              = local.location
  size                  = "Standard_D2s_v5"
  network_interface_ids = ["${local.network}/networkInterfaces/attached"]
  os_managed_disk_id    = azurerm_managed_disk.os.id

  os_disk {
    caching = "ReadWrite"
  }
}

resource "azurerm_managed_disk" "data" {
  name                 = "data"
  resource_group_name  = local.group
  location             = local.location
  create_option        = "Empty"
  storage_account_type = var.edited ? "Premium_LRS" : "Standard_LRS"
  disk_size_gb         = 32
}

resource "azurerm_virtual_machine_data_disk_attachment" "data" {
  virtual_machine_id = azurerm_linux_virtual_machine.this["data_disk"].id
  managed_disk_id    = azurerm_managed_disk.data.id
  lun                = 0
  caching            = "None"
}

resource "azurerm_linux_virtual_machine_scale_set" "this" {
  for_each                        = toset(["Manual", "Automatic"])
  name                            = lower(each.key)
  resource_group_name             = local.group
  location                        = local.location
  upgrade_mode                    = each.key
  sku                             = "Standard_D2s_v5"
  instances                       = 1
  custom_data                     = base64encode(var.edited ? "second-secret" : "first-secret")
  admin_username                  = "operator"
  admin_password                  = local.password
  disable_password_authentication = false

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Premium_LRS"
  }
  source_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu"
    sku       = "server"
    version   = "latest"
  }
  network_interface {
    name    = "main"
    primary = true
    ip_configuration {
      name      = "main"
      primary   = true
      subnet_id = local.subnet
    }
  }
}

resource "azurerm_kubernetes_cluster" "this" {
  name                = "cluster"
  resource_group_name = local.group
  location            = local.location
  dns_prefix          = "cluster"

  default_node_pool {
    name                        = "system"
    node_count                  = 1
    vm_size                     = var.edited ? "Standard_D4s_v5" : "Standard_D2s_v5"
    temporary_name_for_rotation = "systemtemp"
  }
  identity {
    type = "SystemAssigned"
  }
}

resource "azurerm_kubernetes_cluster_node_pool" "this" {
  name                        = "work"
  kubernetes_cluster_id       = azurerm_kubernetes_cluster.this.id
  node_count                  = 1
  vm_size                     = var.edited ? "Standard_D4s_v5" : "Standard_D2s_v5"
  temporary_name_for_rotation = "worktemp"
}
