"""Parents with their children in HCL, and what a wrapped run says about them."""

import json
import re


def guard(label, extra="", *, name=None, group='"rg"'):
    """A security group: a parent that is quick to make."""
    return f"""
resource "azurerm_network_security_group" "{label}" {{
  name                = "{name or label}"
  resource_group_name = {group}
  location            = "westeurope"
  {extra}
}}
"""


def rule(label, extra="", *, parent=None):
    """The child of the security group with the same label. It names that parent."""
    return f"""
resource "azurerm_network_security_rule" "{label}" {{
  name                        = "https"
  resource_group_name         = "rg"
  network_security_group_name = {parent or f"{guard_at(label)}.name"}
  priority                    = 100
  direction                   = "Inbound"
  access                      = "Allow"
  protocol                    = "Tcp"
  source_port_range           = "*"
  destination_port_range      = "443"
  source_address_prefix       = "*"
  destination_address_prefix  = "*"
  {extra}
}}
"""


def guard_at(label):
    return f"azurerm_network_security_group.{label}"


def rule_at(label):
    return f"azurerm_network_security_rule.{label}"


def flags(name, addresses):
    return [f"-{name}={address}" for address in addresses]


def reported(ws, *arguments, code=0):
    """Run trueplan. Returns the run, and the findings of its report."""
    report = ws.directory / "report.json"
    run = ws.trueplan(*arguments, env={"TRUEPLAN_REPORT": str(report)}, code=code)
    return run, json.loads(report.read_text())["findings"]


def refused(ws, sandbox, *arguments):
    """The errors, by address, of an apply that must stop before any write."""
    sandbox.clear_log()
    state = ws.state()
    run, findings = reported(ws, "apply", "-auto-approve", *arguments, code=1)
    assert not sandbox.writes
    assert ws.state() == state
    errors = {each["address"]: each for each in findings if each["severity"] == "error"}
    # The terminal gives one remedy for all the resources of a cause.
    assert all(address in run.text for address in errors)
    assert all(flag in run.text.replace("'", "") for flag in suggested(*errors.values()))
    return errors


def suggested(*errors):
    """The -replace and -target flags that remedies give."""
    found = re.findall(r"(-replace|-target)='([^']+)'", " ".join(each["remedy"] for each in errors))
    return [f"{flag}={address}" for flag, address in found]


def replaced_in(run):
    """The addresses that the text of a plan replaces, which saves a `show`."""
    return set(re.findall(r"# (\S+) (?:is tainted, so (?:it )?)?(?:must|will) be replaced", run.text))


def taint(ws, *addresses):
    """As the engine's `taint` does, for many at once."""
    state = ws.state()
    instances = (instance for resource in state["resources"] for instance in resource["instances"])
    for address, instance in zip(ws.resources(), instances, strict=True):
        if address in addresses:
            instance["status"] = "tainted"
    ws.write_state(state)


def files_in(folder):
    """A configuration as the arguments of the `workspace` fixture."""
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.tf")}
    return {"configuration": files.pop("main.tf"), "files": files}
