import pytest

from tests.support import kin
from tests.support.id_forms import example, example_id
from tests.support.kin import corrected, planned, replaced, review, verdicts
from trueplan.catalog.family import families
from trueplan.model.change import Action
from trueplan.model.values import UNKNOWN
from trueplan.settings import Settings, Waiver

ERROR, WARNING = "blocked-delete error", "blocked-delete warning"
ZONE = f"{kin.GROUP}/providers/Microsoft.Network/privateDnsZones/zone"


@pytest.mark.parametrize("action", [Action.NO_OP, Action.UPDATE, Action.UNPLANNED, Action.FORGET])
def test_a_group_is_held_by_whatever_stays_in_it(action):
    group = replaced(kin.group())

    [finding] = review(group, planned(kin.network(group), action))

    assert verdicts([finding]) == {group.address: ERROR}
    assert "It is held by azurerm_virtual_network.main." in finding.message


@pytest.mark.parametrize(
    ("guard", "version", "verdict"),
    [
        (True, (2, 99, 0), ERROR),
        (None, (3, 0, 0), None),
        (None, None, ERROR),
        (UNKNOWN, None, WARNING),
        (False, None, None),
    ],
)
def test_the_guard_follows_the_features_and_the_version(guard, version, verdict):
    group = replaced(kin.group())
    provider = kin.features(resource_group__prevent_deletion_if_contains_resources=guard)

    assert (
        verdicts(review(group, kin.network(group), provider=provider, version=version)).get(group.address)
        == verdict
    )


@pytest.mark.parametrize(
    "attached",
    [
        "role_assignment",
        "resource_group_policy_assignment",
        "resource_group_policy_exemption",
        "consumption_budget_resource_group",
        "pim_eligible_role_assignment",
    ],
)
def test_what_is_attached_to_a_group_is_lost_and_does_not_hold_it(attached):
    group = replaced(kin.group())
    resource_id = example_id(f"azurerm_{attached}").replace("/providers/Microsoft.Web/sites/a-sites", "")
    child = kin.kept(f"azurerm_{attached}.a", resource_id, group)

    assert verdicts(review(group, child)) == {child.address: "lost-child error"}


def test_a_partner_configuration_is_content_although_it_has_the_groups_id():
    group = replaced(kin.group())

    assert verdicts(review(group, example("azurerm_eventgrid_partner_configuration"))) == {
        group.address: ERROR
    }


def test_a_child_that_goes_with_its_own_parent_does_not_hold_the_group():
    group = replaced(kin.group())
    network, vault = replaced(kin.network(group)), replaced(kin.vault(group, purge_protection_enabled=True))
    policy = kin.kept("azurerm_key_vault_access_policy.a", f"{kin.VAULT}/objectId/1", vault)

    assert verdicts(review(group, network, kin.subnet(network), vault, policy)) == {
        "azurerm_subnet.apps": "lost-child error"
    }


def test_nothing_inside_a_group_without_the_guard_holds_its_parent():
    group = replaced(kin.group())
    zone = replaced(kin.kept("azurerm_private_dns_zone.a", ZONE, group))
    link = kin.kept("azurerm_private_dns_zone_virtual_network_link.a", f"{ZONE}/virtualNetworkLinks/a", zone)

    assert verdicts(review(group, zone, link)) == {zone.address: ERROR}
    assert verdicts(review(group, zone, link, provider=kin.UNGUARDED)) == {link.address: "lost-child error"}


def test_a_destroy_is_not_held():
    everything = [kin.group(), kin.network(), kin.subnet(), kin.endpoint(), kin.vault(), kin.secret()]

    assert review(*(planned(each, Action.DELETE) for each in everything), asked=[]) == []


def nested(attribute, value):
    name, _, rest = attribute.partition(".")
    return {name: [nested(rest, value)] if rest else value}


@pytest.mark.parametrize("refusal", families().refusal, ids=lambda each: each.why)
def test_each_refusal_is_as_severe_as_it_is_certain(refusal):
    parent = planned(example(refusal.parents[0]), Action.DELETE)
    holders = [
        example(name) for name in refusal.children if example_id(name).lower().startswith(parent.id.lower())
    ]
    for user in refusal.users:
        name, _, attribute = user.partition(".")
        holders.append(kin.kept(f"{name}.a", example_id(name), **nested(attribute, parent.id)))
    provider = kin.features(netapp__prevent_volume_destruction=False)

    assert holders
    for holder in holders:
        found = verdicts(review(parent, holder, provider=provider))
        assert found == {parent.address: WARNING if refusal.evidence == "unverified" else ERROR}, holder.type


def test_an_update_holds_a_subnet_only_if_it_waits_for_the_replacement():
    subnet = replaced(kin.subnet())

    def card(*needs, to):
        stored = kin.kept("azurerm_network_interface.a", example_id("azurerm_network_interface"), *needs)
        stored.before["ip_configuration"] = [{"subnet_id": subnet.id}]
        return planned(stored, Action.UPDATE, ip_configuration=[{"subnet_id": to}])

    assert verdicts(review(subnet, card(subnet, to=UNKNOWN))) == {subnet.address: ERROR}
    assert review(subnet, card(to=UNKNOWN)) == []
    assert review(subnet, card(to=f"{kin.NETWORK}/subnets/other")) == []


@pytest.mark.parametrize(
    ("settings", "errors"),
    [
        (Settings(), {"azurerm_virtual_network.main": ERROR}),
        (
            Settings({"blocked-delete": "warning"}),
            {"azurerm_virtual_network.main": ERROR, "azurerm_private_endpoint.link": "lost-child error"},
        ),
        (Settings({"blocked-delete": "off"}), {"azurerm_private_endpoint.link": "lost-child error"}),
        (
            Settings(waivers=(Waiver("blocked-delete", "*", "Known."),)),
            {"azurerm_private_endpoint.link": "lost-child error"},
        ),
    ],
)
def test_no_setting_of_this_rule_lets_a_correction_replace_an_endpoint(settings, errors):
    network = replaced(kin.network())
    subnet = corrected(kin.subnet(network))
    endpoint = replaced(kin.endpoint(subnet), subnet_id=UNKNOWN)

    found = verdicts(review(network, subnet, endpoint, asked=[subnet], dragged=[endpoint], settings=settings))

    assert {address: verdict for address, verdict in found.items() if "note" not in verdict} == errors


def test_a_doubtful_refusal_is_an_error_once_we_would_delete_ahead_of_it():
    parent = replaced(kin.namespace())
    pairing = kin.kept(
        "azurerm_eventhub_namespace_disaster_recovery_config.a",
        f"{kin.NAMESPACE}/disasterRecoveryConfigs/a",
        parent,
    )
    hub = corrected(kin.hub(parent))

    assert verdicts(review(parent, pairing, asked=[])) == {parent.address: WARNING}
    assert verdicts(review(parent, pairing, hub, asked=[hub]))[parent.address] == ERROR


@pytest.mark.parametrize(
    ("switch", "version", "verdict"),
    [(None, (4, 10, 0), ERROR), (None, None, WARNING), (None, (4, 9, 0), None), (False, (4, 74, 0), None)],
)
def test_the_provider_protects_a_netapp_volume(switch, version, verdict):
    volume = planned(example("azurerm_netapp_volume"), Action.DELETE)
    provider = kin.features(netapp__prevent_volume_destruction=switch)

    assert verdicts(review(volume, provider=provider, version=version)).get(volume.address) == verdict
