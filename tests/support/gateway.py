"""The smallest application gateway that the provider accepts."""

_ARGUMENTS = """
  name = "gateway"
  resource_group_name = "rg"
  location = "westeurope"
  sku {
    name     = "Standard_v2"
    tier     = "Standard_v2"
    capacity = 1
  }
  gateway_ip_configuration {
    name      = "main"
    subnet_id = "%s/virtualNetworks/network/subnets/gateway"
  }
  frontend_port {
    name = "http"
    port = 80
  }
  frontend_ip_configuration { name = "front" }
  backend_address_pool { name = "pool" }
  backend_http_settings {
    name                  = "settings"
    cookie_based_affinity = "Disabled"
    port                  = 80
    protocol              = "Http"
  }
  http_listener {
    name                           = "listener"
    frontend_ip_configuration_name = "front"
    frontend_port_name             = "http"
    protocol                       = "Http"
  }
  request_routing_rule {
    name                       = "rule"
    priority                   = 1
    rule_type                  = "Basic"
    http_listener_name         = "listener"
    backend_address_pool_name  = "pool"
    backend_http_settings_name = "settings"
  }
"""


def gateway(network: str) -> str:
    """The body of the resource. `network` is an ID up to and including `Microsoft.Network`."""
    return _ARGUMENTS % network
