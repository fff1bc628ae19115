# Every resource in these files changes in place when this is switched on, or is there for one that does.
variable "edited" {
  type    = bool
  default = false
}

variable "providers_path" {
  type = string
}

locals {
  group    = "rg"
  location = "westeurope"
  network  = "${var.providers_path}/Microsoft.Network"
  subnet   = "${local.network}/virtualNetworks/main/subnets/first"
}
