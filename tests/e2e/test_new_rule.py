"""The worked example of CONTRIBUTING.md, added from outside the package."""

import base64
import json
import re
import sys
from pathlib import Path

from tests.support.workspace import Command

GUIDE = Path(__file__).parents[2] / "CONTRIBUTING.md"
GROUP = """
variable "today" {}
variable "team" { default = "a" }
resource "azurerm_resource_group" "main" {
  name     = "rg"
  location = "westeurope"
  tags     = { created = var.today, team = var.team }
}
"""
LAUNCHER = f"""#!{sys.executable}
from trueplan import rules
from trueplan.cli.main import main

rules.RULE_MODULES.append("creation_tag")
main()
"""


def test_a_rule_from_outside_corrects_a_plan_and_keeps_a_record(workspace, sandbox, tmp_path):
    (example,) = re.findall(r'```python\n("""The rule `creation-tag`.*?)```', GUIDE.read_text(), re.DOTALL)
    (tmp_path / "creation_tag.py").write_text(example)
    launcher = tmp_path / "trueplan-with-rule"
    launcher.write_text(LAUNCHER)
    launcher.chmod(0o700)
    sandbox.add_policy("*", lambda resource: resource.setdefault("tags", {}).setdefault("owner", "policy"))
    ws = workspace(GROUP)
    extended = Command(ws, launcher)

    extended("apply", "-auto-approve", "-var=today=monday")
    run = extended("apply", "-auto-approve", "-var=today=tuesday", "-var=team=b")

    assert "creation-tag: kept the date of creation in tags" in run.text
    group = ws.resources()["azurerm_resource_group.main"]
    assert sandbox.get(group["id"])["tags"] == {"created": "monday", "team": "b", "owner": "policy"}
    record = json.loads(base64.b64decode(ws.state()["resources"][0]["instances"][0]["private"]))["trueplan"]
    assert record["creation_tag"] == "monday"
    assert list(record["filled"]) == ['tags["owner"]']
    off = {"TRUEPLAN_DISABLE": "creation-tag"}
    extended("plan", "-detailed-exitcode", "-var=today=friday", "-var=team=b", env=off, code=2)
    assert "Keeps the tag `created`" in extended("explain", "creation-tag").text
