"""Case 2: a tag on a registry's replica, under a lock."""

from tests.support.registry import REGISTRY, registry

REPLICAS = """
  tags = var.tags
  dynamic "georeplications" {
    for_each = var.replicas
    content {
      location                = georeplications.key
      zone_redundancy_enabled = georeplications.value
      tags                    = var.tags
    }
  }
"""
VARIABLES = """
variable "tags" {
  type    = map(string)
  default = {}
}
variable "replicas" {
  type    = map(bool)
  default = { eastus = false, northeurope = false }
}
"""
TAGGED = '-var=tags={team="web"}'
ZONED = "-var=replicas={eastus=true}"


def sent(sandbox):
    return sorted((each.method, each.action, each.status) for each in sandbox.writes)


def seeded(workspace, sandbox, provider):
    group = sandbox.seed_group("rg")
    stored = f"{group}/providers/Microsoft.ContainerRegistry/registries/registry"
    sandbox.seed(stored, {"location": "westeurope"})
    for location in ("eastus", "northeurope"):
        body = {"location": location, "properties": {"regionEndpointEnabled": False}}
        sandbox.seed(f"{stored}/replications/{location}", body)
    ws = workspace(VARIABLES + registry(REPLICAS), provider=provider)
    ws.adopt({REGISTRY: stored})
    return ws, group, stored


def test_a_tag_reaches_the_replicas_without_a_delete_but_a_removed_replica_goes(workspace, sandbox):
    ws, group, stored = seeded(workspace, sandbox, "3.62.1")
    lock = sandbox.add_lock(group)

    planned = ws.trueplan("plan", "-out=tfplan", TAGGED)
    assert "0 to add, 1 to change, 0 to destroy" in planned.text
    assert "apply this plan with `trueplan apply tfplan`" in planned.text
    # The stock engine repeats the delete, also from a plan that trueplan saved.
    sandbox.clear_log()
    assert "ScopeLocked" in ws.stock("apply", "tfplan", code=1).text
    assert [(method, status) for method, _, status in sent(sandbox)] == [("DELETE", 409)]

    sandbox.clear_log()
    run = ws.trueplan("apply", "-auto-approve", TAGGED)

    assert "needless-delete: Updates 2 replicas in place" in run.text
    assert sent(sandbox) == [("PATCH", "registry", 201), ("PUT", "eastus", 201), ("PUT", "northeurope", 201)]
    assert [sandbox.get(each)["tags"] for each in (stored, *sandbox.ids(stored))] == [{"team": "web"}] * 3
    assert ws.stock.changes(TAGGED) == {}

    # Azure cannot change zone redundancy in place, so the lock is in the way.
    sandbox.clear_log()
    refused = ws.trueplan("apply", "-auto-approve", TAGGED, ZONED, code=1)
    assert "hidden-operation" in refused.text and "zone_redundancy_enabled" in refused.text
    assert "lock-conflict" in refused.text and not sandbox.writes

    sandbox.delete(lock)
    ws.trueplan("apply", "-auto-approve", TAGGED, "-var=replicas={northeurope=false}")
    assert [name for method, name, _ in sent(sandbox) if method == "DELETE"] == ["eastus"]
    assert sandbox.ids(stored) == [f"{stored}/replications/northeurope"]


def test_a_fixed_provider_needs_no_correction_and_still_deletes_for_zone_redundancy(workspace, sandbox):
    ws, _, _ = seeded(workspace, sandbox, "4.74.0")

    run = ws.trueplan("plan", TAGGED, "-var=replicas={eastus=true,northeurope=false}")

    assert "hidden-operation" in run.text and "zone_redundancy_enabled" in run.text
    assert "needless-delete" not in run.text
