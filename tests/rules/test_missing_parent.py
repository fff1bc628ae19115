import pytest

from tests.support.parent_plans import GROUP, SUBSCRIPTION
from trueplan.rules.lost_child.missing_parent import parent_is_gone

PASSWORD = f"{GROUP}/providers/Microsoft.ContainerRegistry/registries/acr/tokens/ci/passwords/password"
ERROR = (
    f'retrieving Token (Subscription: "{SUBSCRIPTION.rpartition("/")[2]}"\nResource Group Name: "rg"\n'
    'Registry Name: "acr"\nToken Name: "ci"): unexpected status 404 with error: ResourceNotFound: gone'
)


def test_a_404_for_the_parent_means_that_the_child_is_gone():
    assert parent_is_gone("azurerm_container_registry_token_password", PASSWORD, ERROR)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"ci"', '"other"'),
        ("status 404", "status 403"),
        ("ResourceNotFound", "SubscriptionNotFound"),
        ("retrieving", "listing"),
    ],
)
def test_any_other_failure_stays_one(old, new):
    assert not parent_is_gone("azurerm_container_registry_token_password", PASSWORD, ERROR.replace(old, new))
