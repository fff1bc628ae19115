"""A registry with a child and a tag that a policy added: one stack for a loud and a quiet correction."""

from tests.support.registry import registry, scope_map

CONFIGURATION = registry() + scope_map()
KEEP_OWNER = '[[keep]]\nattribute = "tags"\nkeys = ["own*"]\n'


def add_owner_tag(sandbox, group):
    registry_id = f"{group}/providers/Microsoft.ContainerRegistry/registries/registry"
    sandbox.edit(registry_id, lambda resource: resource.update(tags={"Owner": "policy"}))


def findings(report):
    """The severity, rule and address of each finding in a parsed JSON report."""
    return {(each["severity"], each["rule"], each["address"]) for each in report["findings"]}
