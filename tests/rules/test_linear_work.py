"""The work of both rules is linear in the size of a plan. It is counted in calls, which no load disturbs."""

import cProfile

from tests.support import parent_plans
from tests.support.reviewed import review_context
from trueplan.model.plan import Plan
from trueplan.rules.blocked_delete import BlockedDelete
from trueplan.rules.lost_child import LostChild


def networks(count):
    """Replaced networks whose subnets all have one name, and as many new subnets of that name."""
    # Sizes share no ID, so one run finds nothing that another has cached.
    for number in range(count, 2 * count):
        resource_id = f"{parent_plans.NETWORK}{number}"
        names = {"resource_group_name": "rg", "virtual_network_name": f"net{number}"}
        network = parent_plans.kept(
            f"azurerm_virtual_network.all[{number}]", resource_id, resource_group_name="rg"
        )
        subnet = parent_plans.kept(
            f"azurerm_subnet.all[{number}]", f"{resource_id}/subnets/default", network, **names
        )
        new = parent_plans.created_like(subnet, f"azurerm_subnet.new[{number}]")
        new.after["virtual_network_name"] = f"new{number}"
        link = parent_plans.kept(
            f"azurerm_private_endpoint.all[{number}]",
            f"{parent_plans.endpoint().id}{number}",
            subnet_id=subnet.id,
        )
        yield from (parent_plans.replaced(network), subnet, new, link)


def calls_for(count):
    plan = Plan(
        [parent_plans.replaced(parent_plans.group()), *networks(count)], {"azurerm": parent_plans.features()}
    )
    with cProfile.Profile() as profile:
        findings = [
            each for rule in (LostChild(), BlockedDelete()) for each in rule.review(plan, review_context())
        ]
    assert len(findings) == 2 * count
    return sum(entry.callcount for entry in profile.getstats())


def test_ten_times_the_resources_take_ten_times_the_work():
    calls_for(1)  # Loads the catalog.

    assert calls_for(500) < 11 * calls_for(50)
