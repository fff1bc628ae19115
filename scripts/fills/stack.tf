# Commonly used resource types, each with little more than what it requires. Which types these are is model-labelled.

provider "azurerm" {
  features {}
}

data "azurerm_client_config" "this" {}

locals {
  password = "Example-Only-1"
}

resource "azurerm_resource_group" "this" {
  name     = "resourcegroup"
  location = "westeurope"
}

resource "azurerm_virtual_network" "this" {
  name                = "virtualnetwork"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "this" {
  name                 = "subnet"
  resource_group_name  = azurerm_resource_group.this.name
  virtual_network_name = azurerm_virtual_network.this.name
  address_prefixes     = ["10.0.0.0/24"]
}

resource "azurerm_subnet" "delegated" {
  name                 = "delegated"
  resource_group_name  = azurerm_resource_group.this.name
  virtual_network_name = azurerm_virtual_network.this.name
  address_prefixes     = ["10.0.1.0/24"]
  delegation {
    name = "apps"
    service_delegation {
      name = "Microsoft.Web/serverFarms"
    }
  }
}

resource "azurerm_subnet" "firewall" {
  name                 = "AzureFirewallSubnet"
  resource_group_name  = azurerm_resource_group.this.name
  virtual_network_name = azurerm_virtual_network.this.name
  address_prefixes     = ["10.0.2.0/24"]
}

resource "azurerm_subnet" "bastion" {
  name                 = "AzureBastionSubnet"
  resource_group_name  = azurerm_resource_group.this.name
  virtual_network_name = azurerm_virtual_network.this.name
  address_prefixes     = ["10.0.3.0/24"]
}

resource "azurerm_subnet" "gateway" {
  name                 = "GatewaySubnet"
  resource_group_name  = azurerm_resource_group.this.name
  virtual_network_name = azurerm_virtual_network.this.name
  address_prefixes     = ["10.0.4.0/24"]
}

resource "azurerm_network_security_group" "this" {
  name                = "networksecuritygro"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_network_security_rule" "this" {
  name                        = "networksecurityrul"
  resource_group_name         = azurerm_resource_group.this.name
  network_security_group_name = azurerm_network_security_group.this.name
  priority                    = 100
  direction                   = "Inbound"
  access                      = "Deny"
  protocol                    = "Tcp"
  source_port_range           = "*"
  destination_port_range      = "22"
  source_address_prefix       = "*"
  destination_address_prefix  = "*"
}

resource "azurerm_subnet_network_security_group_association" "this" {
  subnet_id                 = azurerm_subnet.this.id
  network_security_group_id = azurerm_network_security_group.this.id
}

resource "azurerm_route_table" "this" {
  name                = "routetable"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_route" "this" {
  name                = "route"
  resource_group_name = azurerm_resource_group.this.name
  route_table_name    = azurerm_route_table.this.name
  address_prefix      = "10.9.0.0/16"
  next_hop_type       = "None"
}

resource "azurerm_subnet_route_table_association" "this" {
  subnet_id      = azurerm_subnet.this.id
  route_table_id = azurerm_route_table.this.id
}

resource "azurerm_virtual_network" "remote" {
  name                = "remote"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  address_space       = ["10.1.0.0/16"]
}

resource "azurerm_virtual_network_peering" "this" {
  name                      = "virtualnetworkpeer"
  resource_group_name       = azurerm_resource_group.this.name
  virtual_network_name      = azurerm_virtual_network.this.name
  remote_virtual_network_id = azurerm_virtual_network.remote.id
}

resource "azurerm_public_ip" "this" {
  name                = "address${count.index}"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  count               = 5
  allocation_method   = "Static"
}

resource "azurerm_network_interface" "this" {
  name                = "interface${count.index}"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  count               = 2
  ip_configuration {
    name                          = "main"
    subnet_id                     = azurerm_subnet.this.id
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_nat_gateway" "this" {
  name                = "natgateway"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_lb" "this" {
  name                = "lb"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  frontend_ip_configuration {
    name                 = "front"
    public_ip_address_id = azurerm_public_ip.this[0].id
  }
}

resource "azurerm_lb_backend_address_pool" "this" {
  name            = "lbbackendaddresspo"
  loadbalancer_id = azurerm_lb.this.id
}

resource "azurerm_lb_probe" "this" {
  name            = "lbprobe"
  loadbalancer_id = azurerm_lb.this.id
  port            = 80
}

resource "azurerm_lb_rule" "this" {
  name                           = "lbrule"
  loadbalancer_id                = azurerm_lb.this.id
  protocol                       = "Tcp"
  frontend_port                  = 80
  backend_port                   = 80
  frontend_ip_configuration_name = "front"
}

resource "azurerm_application_gateway" "this" {
  name                = "applicationgateway"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  sku {
    name     = "Standard_v2"
    tier     = "Standard_v2"
    capacity = 1
  }
  gateway_ip_configuration {
    name      = "main"
    subnet_id = azurerm_subnet.this.id
  }
  frontend_port {
    name = "http"
    port = 80
  }
  frontend_ip_configuration {
    name                 = "front"
    public_ip_address_id = azurerm_public_ip.this[1].id
  }
  backend_address_pool {
    name = "pool"
  }
  backend_http_settings {
    name                  = "http"
    cookie_based_affinity = "Disabled"
    port                  = 80
    protocol              = "Http"
  }
  http_listener {
    name                           = "http"
    frontend_ip_configuration_name = "front"
    frontend_port_name             = "http"
    protocol                       = "Http"
  }
  request_routing_rule {
    name                       = "all"
    priority                   = 1
    rule_type                  = "Basic"
    http_listener_name         = "http"
    backend_address_pool_name  = "pool"
    backend_http_settings_name = "http"
  }
}

resource "azurerm_web_application_firewall_policy" "this" {
  name                = "webapplicationfire"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  managed_rules {
    managed_rule_set {
      version = "3.2"
    }
  }
}

resource "azurerm_firewall_policy" "this" {
  name                = "firewallpolicy"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_firewall" "this" {
  name                = "firewall"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  sku_name            = "AZFW_VNet"
  sku_tier            = "Standard"
  ip_configuration {
    name                 = "main"
    subnet_id            = azurerm_subnet.firewall.id
    public_ip_address_id = azurerm_public_ip.this[2].id
  }
}

resource "azurerm_bastion_host" "this" {
  name                = "bastionhost"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  ip_configuration {
    name                 = "main"
    subnet_id            = azurerm_subnet.bastion.id
    public_ip_address_id = azurerm_public_ip.this[3].id
  }
}

resource "azurerm_virtual_network_gateway" "this" {
  name                = "virtualnetworkgate"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  type                = "Vpn"
  sku                 = "VpnGw1AZ"
  ip_configuration {
    subnet_id            = azurerm_subnet.gateway.id
    public_ip_address_id = azurerm_public_ip.this[4].id
  }
}

resource "azurerm_private_dns_zone" "this" {
  name                = "internal.example.com"
  resource_group_name = azurerm_resource_group.this.name
}

resource "azurerm_private_dns_zone_virtual_network_link" "this" {
  name                  = "privatednszonevirt"
  resource_group_name   = azurerm_resource_group.this.name
  private_dns_zone_name = azurerm_private_dns_zone.this.name
  virtual_network_id    = azurerm_virtual_network.this.id
}

resource "azurerm_private_dns_a_record" "this" {
  name                = "privatednsarecord"
  resource_group_name = azurerm_resource_group.this.name
  zone_name           = azurerm_private_dns_zone.this.name
  ttl                 = 60
  records             = ["10.0.0.9"]
}

resource "azurerm_dns_zone" "this" {
  name                = "example.com"
  resource_group_name = azurerm_resource_group.this.name
}

resource "azurerm_dns_cname_record" "this" {
  name                = "dnscnamerecord"
  resource_group_name = azurerm_resource_group.this.name
  zone_name           = azurerm_dns_zone.this.name
  ttl                 = 60
  record              = "example.org"
}

resource "azurerm_private_endpoint" "this" {
  name                = "privateendpoint"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  subnet_id           = azurerm_subnet.this.id
  private_service_connection {
    name                           = "blob"
    is_manual_connection           = false
    private_connection_resource_id = azurerm_storage_account.this.id
    subresource_names              = ["blob"]
  }
}

resource "azurerm_linux_virtual_machine" "this" {
  name                            = "linuxvirtualmachin"
  resource_group_name             = azurerm_resource_group.this.name
  location                        = "westeurope"
  size                            = "Standard_B2s"
  admin_username                  = "operator1"
  admin_password                  = local.password
  disable_password_authentication = false
  network_interface_ids           = [azurerm_network_interface.this[0].id]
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
}

resource "azurerm_windows_virtual_machine" "this" {
  name                  = "windows"
  resource_group_name   = azurerm_resource_group.this.name
  location              = "westeurope"
  size                  = "Standard_B2s"
  admin_username        = "operator1"
  admin_password        = local.password
  network_interface_ids = [azurerm_network_interface.this[1].id]
  source_image_reference {
    publisher = "MicrosoftWindowsServer"
    offer     = "WindowsServer"
    sku       = "2022-datacenter"
    version   = "latest"
  }
  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }
}

resource "azurerm_linux_virtual_machine_scale_set" "this" {
  name                            = "linuxvirtualmachin"
  resource_group_name             = azurerm_resource_group.this.name
  location                        = "westeurope"
  sku                             = "Standard_B2s"
  instances                       = 1
  admin_username                  = "operator1"
  admin_password                  = local.password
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
    name    = "main"
    primary = true
    ip_configuration {
      name      = "main"
      primary   = true
      subnet_id = azurerm_subnet.this.id
    }
  }
}

resource "azurerm_virtual_machine_extension" "this" {
  name                 = "virtualmachineexte"
  virtual_machine_id   = azurerm_linux_virtual_machine.this.id
  publisher            = "Microsoft.Azure.Monitor"
  type                 = "AzureMonitorLinuxAgent"
  type_handler_version = "1.0"
}

resource "azurerm_managed_disk" "this" {
  name                 = "manageddisk"
  resource_group_name  = azurerm_resource_group.this.name
  location             = "westeurope"
  storage_account_type = "Premium_LRS"
  create_option        = "Empty"
  disk_size_gb         = 32
}

resource "azurerm_virtual_machine_data_disk_attachment" "this" {
  virtual_machine_id = azurerm_linux_virtual_machine.this.id
  managed_disk_id    = azurerm_managed_disk.this.id
  lun                = 0
  caching            = "None"
}

resource "azurerm_availability_set" "this" {
  name                = "availabilityset"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_storage_account" "this" {
  name                     = "storageaccount"
  resource_group_name      = azurerm_resource_group.this.name
  location                 = "westeurope"
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

resource "azurerm_storage_container" "this" {
  name               = "storagecontainer"
  storage_account_id = azurerm_storage_account.this.id
}

resource "azurerm_storage_share" "this" {
  name               = "storageshare"
  storage_account_id = azurerm_storage_account.this.id
  quota              = 5
}

resource "azurerm_user_assigned_identity" "this" {
  name                = "userassignedidenti"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_role_assignment" "this" {
  scope                = azurerm_resource_group.this.id
  role_definition_name = "Reader"
  principal_id         = azurerm_user_assigned_identity.this.principal_id
}

resource "azurerm_key_vault" "this" {
  name                = "keyvault"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  tenant_id           = data.azurerm_client_config.this.tenant_id
  sku_name            = "standard"
}

resource "azurerm_key_vault_access_policy" "this" {
  key_vault_id       = azurerm_key_vault.this.id
  tenant_id          = data.azurerm_client_config.this.tenant_id
  object_id          = data.azurerm_client_config.this.object_id
  secret_permissions = ["Get", "Set"]
}

resource "azurerm_key_vault_secret" "this" {
  name         = "keyvaultsecret"
  key_vault_id = azurerm_key_vault.this.id
  value        = local.password
}

resource "azurerm_log_analytics_workspace" "this" {
  name                = "loganalyticsworksp"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_application_insights" "this" {
  name                = "applicationinsight"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  application_type    = "web"
}

resource "azurerm_monitor_diagnostic_setting" "this" {
  name                       = "monitordiagnostics"
  target_resource_id         = azurerm_virtual_network.this.id
  log_analytics_workspace_id = azurerm_log_analytics_workspace.this.id
  enabled_log {
    category = "VMProtectionAlerts"
  }
}

resource "azurerm_monitor_action_group" "this" {
  name                = "monitoractiongroup"
  resource_group_name = azurerm_resource_group.this.name
  short_name          = "alerts"
}

resource "azurerm_monitor_metric_alert" "this" {
  name                = "monitormetricalert"
  resource_group_name = azurerm_resource_group.this.name
  scopes              = [azurerm_storage_account.this.id]
  criteria {
    metric_namespace = "Microsoft.Storage/storageAccounts"
    metric_name      = "Transactions"
    aggregation      = "Total"
    operator         = "GreaterThan"
    threshold        = 50
  }
}

resource "azurerm_kubernetes_cluster" "this" {
  name                = "kubernetescluster"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  dns_prefix          = "cluster"
  default_node_pool {
    name       = "system"
    vm_size    = "Standard_D2s_v5"
    node_count = 1
  }
  identity {
    type = "SystemAssigned"
  }
}

resource "azurerm_kubernetes_cluster_node_pool" "this" {
  name                  = "work"
  kubernetes_cluster_id = azurerm_kubernetes_cluster.this.id
  vm_size               = "Standard_D2s_v5"
  node_count            = 1
}

resource "azurerm_container_registry" "this" {
  name                = "containerregistry"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  sku                 = "Premium"
}

resource "azurerm_container_app_environment" "this" {
  name                = "containerappenviro"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_container_app" "this" {
  name                         = "containerapp"
  resource_group_name          = azurerm_resource_group.this.name
  container_app_environment_id = azurerm_container_app_environment.this.id
  revision_mode                = "Single"
  template {
    container {
      name   = "main"
      image  = "example.com/app:1"
      cpu    = 0.25
      memory = "0.5Gi"
    }
  }
  ingress {
    target_port = 80
    traffic_weight {
      latest_revision = true
      percentage      = 100
    }
  }
}

resource "azurerm_container_app_job" "this" {
  name                         = "containerappjob"
  resource_group_name          = azurerm_resource_group.this.name
  location                     = "westeurope"
  container_app_environment_id = azurerm_container_app_environment.this.id
  replica_timeout_in_seconds   = 60
  manual_trigger_config {
    parallelism = 1
  }
  template {
    container {
      name   = "main"
      image  = "example.com/app:1"
      cpu    = 0.25
      memory = "0.5Gi"
    }
  }
}

resource "azurerm_container_group" "this" {
  name                = "containergroup"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  os_type             = "Linux"
  container {
    name   = "main"
    image  = "example.com/app:1"
    cpu    = 1
    memory = 1
    ports {
      port = 80
    }
  }
}

resource "azurerm_service_plan" "this" {
  name                = "plan-${each.key}"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  for_each            = toset(["Linux", "Windows"])
  os_type             = each.key
  sku_name            = "P1v3"
}

resource "azurerm_linux_web_app" "this" {
  name                = "linuxwebapp"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  service_plan_id     = azurerm_service_plan.this["Linux"].id
  site_config {}
}

resource "azurerm_linux_function_app" "this" {
  name                          = "linuxfunctionapp"
  resource_group_name           = azurerm_resource_group.this.name
  location                      = "westeurope"
  service_plan_id               = azurerm_service_plan.this["Linux"].id
  storage_account_name          = azurerm_storage_account.this.name
  storage_uses_managed_identity = true
  site_config {}
}

resource "azurerm_windows_web_app" "this" {
  name                = "windowswebapp"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  service_plan_id     = azurerm_service_plan.this["Windows"].id
  site_config {}
}

resource "azurerm_windows_function_app" "this" {
  name                          = "windowsfunctionapp"
  resource_group_name           = azurerm_resource_group.this.name
  location                      = "westeurope"
  service_plan_id               = azurerm_service_plan.this["Windows"].id
  storage_account_name          = azurerm_storage_account.this.name
  storage_uses_managed_identity = true
  site_config {}
}

resource "azurerm_linux_web_app_slot" "this" {
  name           = "linuxwebappslot"
  app_service_id = azurerm_linux_web_app.this.id
  site_config {}
}

resource "azurerm_postgresql_flexible_server" "this" {
  name                   = "postgresqlflexible"
  resource_group_name    = azurerm_resource_group.this.name
  location               = "westeurope"
  version                = "16"
  sku_name               = "GP_Standard_D2s_v3"
  administrator_login    = "operator1"
  administrator_password = local.password
  high_availability {
    mode = "ZoneRedundant"
  }
}

resource "azurerm_postgresql_flexible_server_database" "this" {
  name      = "postgresqlflexible"
  server_id = azurerm_postgresql_flexible_server.this.id
}

resource "azurerm_postgresql_flexible_server_firewall_rule" "this" {
  name             = "postgresqlflexible"
  server_id        = azurerm_postgresql_flexible_server.this.id
  start_ip_address = "10.0.0.1"
  end_ip_address   = "10.0.0.2"
}

resource "azurerm_mysql_flexible_server" "this" {
  name                   = "mysqlflexibleserve"
  resource_group_name    = azurerm_resource_group.this.name
  location               = "westeurope"
  sku_name               = "GP_Standard_D2ds_v4"
  administrator_login    = "operator1"
  administrator_password = local.password
}

resource "azurerm_mssql_server" "this" {
  name                         = "mssqlserver"
  resource_group_name          = azurerm_resource_group.this.name
  location                     = "westeurope"
  version                      = "12.0"
  administrator_login          = "operator1"
  administrator_login_password = local.password
}

resource "azurerm_mssql_database" "this" {
  name      = "mssqldatabase"
  server_id = azurerm_mssql_server.this.id
}

resource "azurerm_mssql_firewall_rule" "this" {
  name             = "mssqlfirewallrule"
  server_id        = azurerm_mssql_server.this.id
  start_ip_address = "10.0.0.1"
  end_ip_address   = "10.0.0.2"
}

resource "azurerm_cosmosdb_account" "this" {
  name                = "cosmosdbaccount"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  offer_type          = "Standard"
  consistency_policy {
    consistency_level = "Session"
  }
  geo_location {
    location          = "westeurope"
    failover_priority = 0
  }
}

resource "azurerm_cosmosdb_sql_database" "this" {
  name                = "cosmosdbsqldatabas"
  resource_group_name = azurerm_resource_group.this.name
  account_name        = azurerm_cosmosdb_account.this.name
}

resource "azurerm_cosmosdb_sql_container" "this" {
  name                = "cosmosdbsqlcontain"
  resource_group_name = azurerm_resource_group.this.name
  account_name        = azurerm_cosmosdb_account.this.name
  database_name       = azurerm_cosmosdb_sql_database.this.name
  partition_key_paths = ["/id"]
}

resource "azurerm_redis_cache" "this" {
  name                = "rediscache"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  capacity            = 1
  family              = "C"
  sku_name            = "Standard"
}

resource "azurerm_servicebus_namespace" "this" {
  name                = "servicebusnamespac"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  sku                 = "Standard"
}

resource "azurerm_servicebus_queue" "this" {
  name         = "servicebusqueue"
  namespace_id = azurerm_servicebus_namespace.this.id
}

resource "azurerm_servicebus_topic" "this" {
  name         = "servicebustopic"
  namespace_id = azurerm_servicebus_namespace.this.id
}

resource "azurerm_servicebus_subscription" "this" {
  name               = "servicebussubscrip"
  topic_id           = azurerm_servicebus_topic.this.id
  max_delivery_count = 1
}

resource "azurerm_eventhub_namespace" "this" {
  name                = "eventhubnamespace"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  sku                 = "Standard"
}

resource "azurerm_eventhub" "this" {
  name              = "eventhub"
  namespace_id      = azurerm_eventhub_namespace.this.id
  partition_count   = 2
  message_retention = 1
}

resource "azurerm_eventgrid_topic" "this" {
  name                = "eventgridtopic"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_api_management" "this" {
  name                = "apimanagement"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  publisher_name      = "Example"
  publisher_email     = "api@example.com"
  sku_name            = "Developer_1"
}

resource "azurerm_cognitive_account" "this" {
  name                = "cognitiveaccount"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  kind                = "OpenAI"
  sku_name            = "S0"
}

resource "azurerm_cognitive_deployment" "this" {
  name                 = "cognitivedeploymen"
  cognitive_account_id = azurerm_cognitive_account.this.id
  model {
    format = "OpenAI"
    name   = "gpt-4o"
  }
  sku {
    name = "Standard"
  }
}

resource "azurerm_search_service" "this" {
  name                = "searchservice"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  sku                 = "basic"
}

resource "azurerm_data_factory" "this" {
  name                = "datafactory"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}

resource "azurerm_databricks_workspace" "this" {
  name                = "databricksworkspac"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  sku                 = "premium"
}

resource "azurerm_recovery_services_vault" "this" {
  name                = "recoveryservicesva"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  sku                 = "Standard"
}

resource "azurerm_automation_account" "this" {
  name                = "automationaccount"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
  sku_name            = "Basic"
}

resource "azurerm_cdn_frontdoor_profile" "this" {
  name                = "cdnfrontdoorprofil"
  resource_group_name = azurerm_resource_group.this.name
  sku_name            = "Standard_AzureFrontDoor"
}

resource "azurerm_logic_app_workflow" "this" {
  name                = "logicappworkflow"
  resource_group_name = azurerm_resource_group.this.name
  location            = "westeurope"
}
