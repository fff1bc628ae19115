variable "generation" { default = 1 }
variable "kept" {
  type    = list(string)
  default = []
}

resource "azurerm_virtual_network" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "spare" {
  name                 = "spare"
  resource_group_name  = "rg"
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.100.0/24"]
}

resource "azurerm_subnet" "vacated" {
  name                 = "vacated"
  resource_group_name  = "rg"
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.101.0/24"]
}

resource "azurerm_network_interface" "vacating" {
  name                = "vacating"
  resource_group_name = "rg"
  location            = "westeurope"
  ip_configuration {
    name                          = "one"
    subnet_id                     = azurerm_subnet.vacated.id
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_subnet" "renamed" {
  name                 = "renamed-${var.generation}"
  resource_group_name  = "rg"
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.${var.generation}.0/24"]
  # order
}

resource "azurerm_public_ip" "renamed" {
  name                = "address-${var.generation}"
  resource_group_name = "rg"
  location            = "westeurope"
  allocation_method   = "Static"
  # order
}

resource "azurerm_network_interface" "following" {
  name                = "following"
  resource_group_name = "rg"
  location            = "westeurope"
  ip_configuration {
    name                          = "one"
    subnet_id                     = azurerm_subnet.renamed.id
    private_ip_address_allocation = "Dynamic"
    public_ip_address_id          = azurerm_public_ip.renamed.id
  }
}

resource "azurerm_subnet" "keyed" {
  name                 = "keyed-${each.key}"
  resource_group_name  = "rg"
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.1${each.key}.0/24"]
  for_each             = toset(concat(var.kept, [tostring(var.generation)]))
  # later
}

resource "azurerm_network_interface" "rekeyed" {
  name                = "rekeyed"
  resource_group_name = "rg"
  location            = "westeurope"
  ip_configuration {
    name                          = "one"
    subnet_id                     = azurerm_subnet.keyed[tostring(var.generation)].id
    private_ip_address_allocation = "Dynamic"
  }
}
