"""What an apply does with the children whose delete it skips: it takes them over, or puts them back."""

import json
import re
import shutil
import signal
import zipfile
from random import Random

from tests.support.generated import VARIABLE, network
from tests.support.parent_configurations import flags, guard, guard_at, replaced_in, rule, rule_at
from tests.support.processes import Background, wait_for, working_in
from tests.support.state_backend import http_backend
from trueplan import toolchain

APPLY = "apply", "-auto-approve", "-no-color"
FAMILY = guard("main") + rule("main")
REPLACE = f"-replace={guard_at('main')}"
BLOCKS = re.compile(r"^import \{\n.*?^\}\n", re.MULTILINE | re.DOTALL)
ROOT, SERVERS = "azurerm_eventhub_namespace_authorization_rule.root", "azurerm_dns_ns_record.apex"
MADE_BY_AZURE = """
resource "azurerm_eventhub_namespace" "main" {
  name                = "events"
  resource_group_name = "rg"
  location            = "westeurope"
  sku                 = "Standard"
}
resource "azurerm_dns_zone" "main" {
  name                = "example.test"
  resource_group_name = "rg"
}
"""
IMPORTED = """
resource "azurerm_eventhub_namespace_authorization_rule" "root" {
  name                = "RootManageSharedAccessKey"
  resource_group_name = "rg"
  namespace_name      = azurerm_eventhub_namespace.main.name
  listen              = true
  send                = true
  manage              = true
}
resource "azurerm_dns_ns_record" "apex" {
  name                = "@"
  resource_group_name = "rg"
  zone_name           = azurerm_dns_zone.main.name
  ttl                 = 300
  records             = ["ns.example.test."]
  tags                = { team = "a" }
}
output "key" {
  value     = azurerm_eventhub_namespace_authorization_rule.root.primary_key
  sensitive = true
}
"""


def deletes(sandbox):
    return [each.path.rpartition("/")[2] for each in sandbox.writes if each.method == "DELETE"]


def addresses(state):
    return {f"{each['type']}.{each['name']}" for each in state["resources"] if each["instances"]}


def test_children_that_azure_makes_again_are_taken_over(workspace, sandbox):
    group = sandbox.seed_group("rg")
    zone = f"{group}/providers/Microsoft.Network/dnsZones/example.test"
    root = (
        f"{group}/providers/Microsoft.EventHub/namespaces/events/authorizationRules/RootManageSharedAccessKey"
    )

    def make_records(request):
        if request.method == "PUT" and request.path.endswith("example.test"):
            start = {"email": "hostmaster.azure.test", "host": "ns.azure.test."}
            sandbox.seed(f"{zone}/SOA/@", {"properties": {"TTL": 3600, "SOARecord": start}})
            servers = [{"nsdname": "ns.azure.test."}]
            sandbox.seed(f"{zone}/NS/@", {"properties": {"TTL": 172800, "NSRecords": servers}})

    sandbox.observe(make_records)
    ws = workspace(MADE_BY_AZURE)
    ws.stock(*APPLY)
    ws.write(MADE_BY_AZURE + IMPORTED)
    ws.adopt({ROOT: root, SERVERS: f"{zone}/NS/@"})
    parents = flags("replace", ["azurerm_eventhub_namespace.main", "azurerm_dns_zone.main"])
    ws.stock(*APPLY, *parents)
    assert sandbox.get(f"{zone}/NS/@")["properties"]["TTL"] != 300
    sandbox.clear_log()

    # Azure has made the record although its update is refused, so the state must not lose it.
    refusals = [sandbox.fail(method, "/NS/@$", 400) for method in ("PUT", "PATCH")]
    serial = ws.state()["serial"]
    run = ws.trueplan(*APPLY, *parents, code=1)
    # As with stock, the backup is the state from before the apply.
    assert json.loads((ws.directory / "terraform.tfstate.backup").read_text())["serial"] == serial
    assert (
        "was not taken over" in run.text
        and f"put back into the state what is still in Azure ({SERVERS})" in run.text
    )
    for each in refusals:
        each.lift()

    run = ws.trueplan(*APPLY, *parents)

    assert f"took over what Azure had ({SERVERS}, {ROOT})" in run.text
    assert sorted(deletes(sandbox)) == ["events", "events", "example.test", "example.test"]
    assert not [each for each in sandbox.writes if each.path.endswith("AccessKey")]
    assert sandbox.get(f"{zone}/NS/@")["properties"]["TTL"] == 300
    assert ws.state()["outputs"]["key"]["value"]
    assert ws.stock.changes() == {}


def test_saved_plans_lose_nothing_to_a_holder_that_cannot_be_seen(workspace, sandbox):
    group = sandbox.seed_group("rg")
    family = network("net", Random(0))
    with http_backend("") as backend:
        backend.proceed.set()
        ws = workspace(VARIABLE + family.text + backend.configuration)
        ws.env["TF_VAR_group"] = "rg"
        ws.stock(*APPLY)
        stored = addresses(json.loads(backend.state))
        # Another state's endpoint, in a subscription that we cannot read.
        subnet = {"id": f"{group}/providers/Microsoft.Network/virtualNetworks/net/subnets/s0"}
        other = sandbox.seed_group("other", subscription="00000000-0000-4000-8000-000000000002")
        sandbox.seed(
            f"{other}/providers/Microsoft.Network/privateEndpoints/link", {"properties": {"subnet": subnet}}
        )
        objects = {each: sandbox.get(each) for each in sandbox.ids(group)}
        blind = {"TRUEPLAN_DISABLE": "blocked-delete"}

        for prepare in (shutil.copy, without_our_mark):
            run = ws.trueplan("plan", "-out=ours", f"-replace={family.parent}", env=blind)
            assert "apply this plan with `trueplan apply ours`" in run.text
            prepare(ws.directory / "ours", ws.directory / "tfplan")
            sandbox.clear_log()

            run = ws.trueplan("apply", "tfplan", env=blind, code=1)

            assert "InUseSubnetCannotBeDeleted" in run.text
            assert [(each.method, each.path.rpartition("/")[2]) for each in sandbox.writes] == [
                ("DELETE", "net")
            ]
            assert {each: sandbox.get(each) for each in sandbox.ids(group)} == objects
            assert addresses(json.loads(backend.state)) == stored
            assert not backend.locked
        assert ws.stock.changes() == {}


def without_our_mark(source, target):
    """As the first release saved a plan."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        assert "trueplan/lost-child.json" in old.namelist()
        for name in old.namelist():
            if not name.startswith("trueplan/"):
                new.writestr(name, old.read(name))


def test_after_a_kill_the_next_run_gives_import_blocks_that_work(workspace, sandbox):
    sandbox.seed_group("rg")
    ws = workspace(FAMILY, engine=toolchain.OLD_TERRAFORM)
    ws.stock("workspace", "new", "blue")
    ws.stock(*APPLY)
    held = sandbox.hang("DELETE", "/main$")
    running = Background(ws.trueplan, *APPLY, REPLACE)
    running.wait_for(held.reached.is_set, "the parent's delete")

    running.process.send_signal(signal.SIGKILL)
    running.finish()
    wait_for(lambda: not working_in(ws.directory), "the engine's end")

    [file] = ws.directory.glob("trueplan-imports-*")
    assert rule_at("main") not in ws.stock("state", "list").text
    run = ws.trueplan("plan", "-no-color")
    assert "an earlier apply ended with these resources out of the state" in run.text
    assert BLOCKS.findall(run.stderr) == BLOCKS.findall(file.read_text())
    # An edit of the imported child, and its parent's replacement, do not stand in the way.
    ws.write(FAMILY.replace('"443"', '"8443"') + "".join(BLOCKS.findall(run.stderr)))
    held.lift()
    run = ws.trueplan(*APPLY, REPLACE)
    assert "an earlier apply" not in run.text
    assert not file.exists()
    assert "securityRules" not in " ".join(each.path for each in sandbox.writes if each.method == "DELETE")
    assert ws.stock.changes() == {}


def test_a_terminated_apply_puts_children_back_into_the_file_that_state_out_names(workspace, sandbox):
    sandbox.seed_group("rg")
    ws = workspace(FAMILY)
    ws.stock(*APPLY, "-state=old.tfstate")
    old = (ws.directory / "old.tfstate").read_text()
    held = sandbox.hang("DELETE", "/main$")
    running = Background(
        ws.trueplan, *APPLY, REPLACE, "-state=old.tfstate", "-state-out=new.tfstate", "-lock=false"
    )
    running.wait_for(held.reached.is_set, "the parent's delete")

    running.process.send_signal(signal.SIGTERM)

    assert "put back into the state" in running.finish().text
    assert addresses(json.loads((ws.directory / "new.tfstate").read_text())) == addresses(json.loads(old))
    assert (ws.directory / "old.tfstate").read_text() == old
    assert not (ws.directory / "terraform.tfstate").exists()


ENCRYPTION = """
variable "passphrase" {}
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.method }
    plan { method = method.aes_gcm.method }
  }
}
"""


def test_an_encrypted_state_gets_its_children_back(workspace, sandbox):
    sandbox.seed_group("rg")
    ws = workspace(FAMILY, engine=toolchain.OPENTOFU)
    ws.write(FAMILY + ENCRYPTION)
    secret = "-var=passphrase=only for this one test"
    ws.stock(*APPLY, secret)
    sandbox.fail("DELETE", "/main$", 400)

    run = ws.trueplan(*APPLY, secret, REPLACE, code=1)

    assert f"put back into the state what is still in Azure ({rule_at('main')})" in run.text
    assert "encrypted_data" in ws.state()
    ws.stock("plan", "-detailed-exitcode", secret)


CREATED_FIRST = """
variable "suffix" { default = "" }
resource "azurerm_eventhub_namespace" "main" {
  name                = "events${var.suffix}"
  resource_group_name = "rg"
  location            = "westeurope"
  sku                 = "Standard"
}
resource "azurerm_eventhub" "first" {
  name              = "first"
  namespace_id      = azurerm_eventhub_namespace.main.id
  partition_count   = 2
  message_retention = 1
  lifecycle { create_before_destroy = true }
}
"""
LOCK = """
resource "azurerm_management_lock" "own" {
  name       = "lock"
  scope      = azurerm_virtual_network.net_parent.id
  lock_level = "CanNotDelete"
}
"""


def test_no_delete_races_with_the_parents_lock_or_follows_create_before_destroy(workspace, sandbox):
    group = sandbox.seed_group("rg")
    family = network("net", Random(0))
    text = VARIABLE + family.text + CREATED_FIRST
    ws = workspace(text)
    ws.env["TF_VAR_group"] = "rg"
    ws.stock(*APPLY)
    ws.write(text + LOCK)
    ws.adopt(
        {
            "azurerm_management_lock.own": sandbox.add_lock(
                f"{group}/providers/Microsoft.Network/virtualNetworks/net"
            )
        }
    )
    stored = set(ws.resources())
    # The provider waits for minutes after it has deleted a lock, so this one stays.
    sandbox.fail("DELETE", "/locks/lock$", 400)
    sandbox.fail("DELETE", "/events$", 400)
    sandbox.clear_log()

    run = ws.trueplan(*APPLY, "-var=suffix=2", f"-replace={family.parent}", code=1)

    assert {"azurerm_eventhub.first", "azurerm_subnet.net_s0"} <= replaced_in(run)
    assert "lock-conflict" not in run.text
    assert sorted(deletes(sandbox)) == ["events", "lock"]
    assert sandbox.get(f"{group}/providers/Microsoft.EventHub/namespaces/events/eventhubs/first")
    assert set(ws.resources()) == stored
    assert "/events2/" in ws.resources()["azurerm_eventhub.first"]["id"]
