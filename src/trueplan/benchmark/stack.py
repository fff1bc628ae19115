"""A configuration of any size, with its state and its objects in the sandbox."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from trueplan.sandbox import SUBSCRIPTION, Sandbox

# The resources are spread evenly over these types.
_TYPES = {
    "azurerm_user_assigned_identity": "",
    "azurerm_route_table": "",
    "azurerm_network_security_group": "",
    "azurerm_public_ip": 'allocation_method = "Static"',
    "azurerm_virtual_network": 'address_space = ["10.0.0.0/16"]',
}
_HEAD = """\
terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm" }
  }
}

variable "edit" {
  default = "no"
}
"""
_PROVIDER = """
provider "azurerm" {{
  alias           = "s{alias}"
  subscription_id = "{subscription}"
  features {{}}
}}
"""
_RESOURCE = """
resource "{type}" "s{alias}" {{
  provider            = azurerm.s{alias}
  count               = {count}
  name                = "item-${{count.index}}-x"
  resource_group_name = "benchmark"
  location            = "westeurope"
  tags                = {{ team = "platform", edited = {edited} }}
  {arguments}
}}
"""
# With this argument, one resource of the stack is updated.
ONE_CHANGE = "-var=edit=yes"


def build_stack(
    folder: Path, sandbox: Sandbox, resources: int, aliases: int, engine: Callable[..., None]
) -> None:
    """The engine creates one resource of each block. The rest are copies, which is quicker."""
    for alias in range(aliases):
        sandbox.seed_group("benchmark", subscription=_subscription(alias))
    (folder / "main.tf").write_text(_configuration(1, aliases))
    engine("init")
    engine("apply", "-auto-approve")
    # A refresh stores some empty values differently from a create.
    engine("apply", "-auto-approve", "-refresh-only")
    count = max(resources // (aliases * len(_TYPES)), 1)
    (folder / "main.tf").write_text(_configuration(count, aliases))
    state = json.loads((folder / "terraform.tfstate").read_text())
    for resource in state["resources"]:
        first = resource["instances"][0]
        stored = sandbox.get(first["attributes"]["id"])
        for index in range(1, count):
            resource["instances"].append(_renamed(first, index) | {"index_key": index})
            sandbox.seed(resource["instances"][-1]["attributes"]["id"], _renamed(stored, index))
    (folder / "terraform.tfstate").write_text(json.dumps(state))


def _configuration(count: int, aliases: int) -> str:
    parts = [_HEAD]
    for alias in range(aliases):
        parts.append(_PROVIDER.format(alias=alias, subscription=_subscription(alias)))
        for position, (name, arguments) in enumerate(_TYPES.items()):
            edited = 'count.index == 0 ? var.edit : "no"' if alias == position == 0 else '"no"'
            parts.append(
                _RESOURCE.format(type=name, alias=alias, count=count, edited=edited, arguments=arguments)
            )
    return "".join(parts)


def _subscription(alias: int) -> str:
    return f"{SUBSCRIPTION[:-4]}{alias + 1:04}"


def _renamed(first: Any, index: int) -> Any:
    return json.loads(json.dumps(first).replace("item-0-x", f"item-{index}-x"))
