"""Small configurations for tests of the wrapper itself."""

import shlex
from pathlib import Path

from tests.support.workspace import Workspace

DATA = """
resource "terraform_data" "a" {
  input = "one"
}
output "a" {
  value = terraform_data.a.output
}
"""
STATE_LOCK = ".terraform.tfstate.lock.info"


def identity(name: str, extra: str = "") -> str:
    """The quickest resource to create. It needs the group `rg`."""
    return f"""
resource "azurerm_user_assigned_identity" "{name}" {{
  name                = "identity-{name}"
  resource_group_name = "rg"
  location            = "westeurope"
  {extra}
}}
"""


def workflow(extra: str) -> str:
    return identity("flow", extra).replace("user_assigned_identity", "logic_app_workflow", 1)


def provisioner(command: str) -> str:
    return f'provisioner "local-exec" {{\n    command = <<-END\n{command}\nEND\n  }}'


def engine_with(ws: Workspace, on_show: str) -> dict[str, str]:
    """The environment for an engine that first runs a shell command when it is to show a plan."""
    script = Path(ws.env["HOME"], ws.stock.path.name)
    engine = shlex.quote(str(ws.stock.path))
    script.write_text(f'#!/bin/sh\ncase " $* " in *" show "*) {on_show};; esac\nexec {engine} "$@"\n')
    script.chmod(0o755)
    return {"TRUEPLAN_ENGINE": str(script)}
