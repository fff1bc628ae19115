"""Generated families in HCL, with the requests by which a replacement of their parent proceeds."""

from dataclasses import dataclass, field

from tests.support.parent_configurations import guard, guard_at, rule

GROUP = "var.group"
VARIABLE = 'variable "group" {}\n'


@dataclass
class Family:
    name: str
    parent: str = ""  # Its address.
    text: str = ""
    # Each as a method and the end of a path. The first is the parent's delete.
    steps: list[tuple[str, str]] = field(default_factory=list)
    _last: str = ""

    def add(self, kind, label, path, **arguments):
        """A resource that a PUT to `path` creates. The first is the parent. Returns its address."""
        address = f"azurerm_{kind}.{self.name}_{label}"
        # One step at a time, so that an interrupt finds no other request on its way.
        arguments["depends_on"], self._last = f"[{self._last}]", address
        lines = "".join(f"  {name} = {value}\n" for name, value in arguments.items())
        self.text += f'resource "azurerm_{kind}" "{self.name}_{label}" {{\n{lines}}}\n'
        if not self.parent:
            self.parent = address
            self.steps.append(("DELETE", f"/{self.name}"))
        if path is not None:
            self.steps.append(("PUT", f"/{self.name}{path}"))
        return address

    def add_parent(self, kind, **arguments):
        place = {"name": f'"{self.name}"', "resource_group_name": GROUP, "location": '"westeurope"'}
        return self.add(kind, "parent", "", **place, **arguments)


def network(name, random):
    """An association is replaced only through its subnet, and its delete would be a PUT."""
    family = Family(name)
    parent = family.add_parent("virtual_network", address_space='["10.0.0.0/16"]')
    family.text += guard(f"shield{name}", group=GROUP)
    for number in range(random.randint(1, 2)):
        subnet = family.add(
            "subnet",
            f"s{number}",
            f"/subnets/s{number}",
            name=f'"s{number}"',
            resource_group_name=GROUP,
            virtual_network_name=f"{parent}.name",
            address_prefixes=f'["10.0.{number}.0/24"]',
        )
        if number == 0 or random.random() < 0.5:
            ends = {
                "subnet_id": f"{subnet}.id",
                "network_security_group_id": f"{guard_at(f'shield{name}')}.id",
            }
            family.add("subnet_network_security_group_association", f"s{number}", None, **ends)
    return family


def security_group(name, random):
    family = Family(name)
    parent = family.add_parent("network_security_group")
    family.text += rule(name, parent=f"{parent}.name").replace('"rg"', GROUP)
    family.steps.append(("PUT", f"/{name}/securityRules/https"))
    return family


def event_hubs(name, random):
    """A hub holds its parent's ID and is only updated by stock. A consumer group names both."""
    family = Family(name)
    parent = family.add_parent("eventhub_namespace", sku='"Standard"')
    hub = family.add(
        "eventhub",
        "hub",
        "/eventhubs/hub",
        name='"hub"',
        namespace_id=f"{parent}.id",
        partition_count=2,
        message_retention=1,
    )
    for number in range(random.randint(1, 2)):
        names = {
            "namespace_name": f"{parent}.name",
            "eventhub_name": f"{hub}.name",
            "resource_group_name": GROUP,
        }
        path = f"/eventhubs/hub/consumerGroups/c{number}"
        family.add("eventhub_consumer_group", f"c{number}", path, name=f'"c{number}"', **names)
    return family


SHAPES = network, security_group, event_hubs
