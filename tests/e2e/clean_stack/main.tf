# A shared platform and three services on it, with none of the faults that trueplan corrects.

variable "release" {
  description = "The second release edits, replaces, adds and removes resources."
  default     = 1
}

locals {
  tags = { release = var.release }
  services = {
    orders  = { number = 1, ports = var.release == 1 ? [443] : [443, 8443] }
    billing = { number = 2, ports = var.release == 1 ? [443, 8080] : [443] }
    search  = { number = 3, ports = [443, 9200] }
  }
}

module "platform" {
  source = "./platform"
  tags   = local.tags
}

module "service" {
  source   = "./service"
  for_each = local.services
  name     = each.key
  number   = each.value.number
  ports    = each.value.ports
  release  = var.release
  platform = module.platform
  tags     = local.tags
}

output "identities" {
  value = { for name, service in module.service : name => service.client_id }
}
