"""Case 5: namespaces that are registered already, or automatically."""

import json

import pytest

from tests.support.stored import records
from tests.support.workspace import REPLACE

TYPE = "azurerm_resource_provider_registration"
SAAS, DASHBOARD = "Microsoft.SaaS", "Microsoft.Dashboard"
CONFIGURATION, FACTORY = "Microsoft.AppConfiguration", "Microsoft.DataFactory"
AUTOMATIC = "is automatically registered by Terraform"
OTHER_SUBSCRIPTION = "00000000-0000-4000-8000-000000000002"


def provider(arguments=""):
    return f'provider "azurerm" {{\n  features {{}}\n  {arguments}\n}}\n'


def registrations(*names):
    return f'resource "{TYPE}" "this" {{\n  for_each = toset({json.dumps(names)})\n  name = each.key\n}}\n'


def with_features(label, namespace, *features, extra=""):
    blocks = "".join(f'  feature {{\n    name = "{each}"\n    registered = true\n  }}\n' for each in features)
    return f'resource "{TYPE}" "{label}" {{\n  name = "{namespace}"\n  {extra}\n{blocks}}}\n'


def sent(sandbox):
    return sorted("/".join(each.path.split("/")[-2:]) for each in sandbox.writes)


def origins(ws):
    return {name: record["registration"]["origin"] for name, record in records(ws).items()}


def test_namespaces_are_adopted_or_registered_and_only_our_own_is_unregistered(workspace, sandbox):
    unrecorded = "Microsoft.App"
    for namespace in (SAAS, CONFIGURATION, unrecorded):
        sandbox.set_registered(namespace, False)
    # `core` stands for an older provider, whose automatic set was smaller.
    older = provider('resource_provider_registrations = "core"')
    ws = workspace(older + registrations(CONFIGURATION, unrecorded, DASHBOARD))
    assert "already exists" in ws.stock("apply", "-auto-approve", code=1).text
    ws.write(registrations(SAAS, DASHBOARD, CONFIGURATION, FACTORY, unrecorded))
    assert AUTOMATIC in ws.stock("plan", code=1).text
    sandbox.clear_log()

    run = ws.trueplan("apply", "-auto-approve")

    assert "3 added, 0 changed, 0 destroyed" in run.text
    assert "registration-clash: adopted a namespace that was registered already" in run.text
    assert sent(sandbox) == [f"{SAAS}/register"]
    assert origins(ws) == {SAAS: "registered", DASHBOARD: "adopted", FACTORY: "adopted"}
    assert ws.trueplan.changes() == {}

    ws.write("")
    assert AUTOMATIC in ws.stock("plan", code=1).text
    sandbox.clear_log()
    run = ws.trueplan("apply", "-auto-approve")

    assert sent(sandbox) == [f"{SAAS}/unregister"]
    assert ws.resources() == {}
    assert "because it was adopted" in run.text
    assert "because the provider registers it automatically" in run.text
    assert run.text.count("there is no record that this resource registered it") == 1
    assert f'{TYPE}.this["{unrecorded}"]' in " ".join(run.stderr.split())


def test_only_features_that_the_configuration_named_are_touched(workspace, sandbox):
    for namespace in (SAAS, "Microsoft.App"):
        sandbox.set_registered(namespace, False)
    sandbox.set_feature(DASHBOARD, "Theirs")
    unrecorded = with_features("unrecorded", "Microsoft.App")
    ws = workspace(unrecorded)
    ws.stock("apply", "-auto-approve")
    ws.write(unrecorded + with_features("own", SAAS, "A", "B") + with_features("adopted", DASHBOARD, "C"))
    ws.trueplan("apply", "-auto-approve")
    assert sandbox.features(DASHBOARD) == {"Theirs": "Registered", "C": "Registered"}

    sandbox.set_feature(SAAS, "Theirs")
    sandbox.set_feature("Microsoft.App", "Theirs")
    updated = {f"{TYPE}.{name}": ["update"] for name in ("unrecorded", "own", "adopted")}
    assert ws.stock.changes() == updated
    # This puts their features into the state, and keeps the records.
    ws.stock("apply", "-refresh-only", "-auto-approve")
    run = ws.trueplan("plan")
    assert "0 to add, 1 to change, 0 to destroy" in run.text
    assert "This unregisters 1 feature that the configuration does not name" in run.text
    assert f"{TYPE}.unrecorded" in run.stderr

    ws.write(with_features("own", SAAS, "A") + with_features("adopted", DASHBOARD, "C"))
    sandbox.clear_log()
    ws.trueplan("apply", "-auto-approve")
    assert sent(sandbox) == ["B/unregister", f"{SAAS}/register"]

    sandbox.clear_log()
    ws.trueplan("destroy", "-auto-approve")
    assert sent(sandbox) == ["A/unregister", f"{SAAS}/unregister"]


def test_one_configuration_serves_a_new_subscription_and_an_old_one(workspace, sandbox):
    sandbox.set_registered(SAAS, False, OTHER_SUBSCRIPTION)
    ws = workspace(
        provider(f'alias = "new"\n  subscription_id = "{OTHER_SUBSCRIPTION}"')
        + "".join(
            with_features(f"{label}_{alias}", namespace, extra="provider = azurerm.new" * (alias == "new"))
            for label, namespace in (("saas", SAAS), ("factory", FACTORY))
            for alias in ("old", "new")
        )
    )

    planned = ws.trueplan("plan", "-out=tfplan")
    assert "apply this plan with `trueplan apply tfplan`" in planned.text
    ws.trueplan("apply", "tfplan")

    assert [each.path for each in sandbox.writes] == [
        f"/subscriptions/{OTHER_SUBSCRIPTION}/providers/{SAAS}/register"
    ]
    assert origins(ws) == dict.fromkeys(("saas_old", "factory_old", "factory_new"), "adopted") | {
        "saas_new": "registered"
    }
    for address, stored in ws.resources().items():
        assert (OTHER_SUBSCRIPTION in stored["id"]) == address.endswith("_new")


@pytest.mark.parametrize(
    ("version", "arguments", "environment", "namespace"),
    [
        (
            "4.74.0",
            f'resource_providers_to_register = ["{SAAS}"]',
            {"ARM_SKIP_PROVIDER_REGISTRATION": "true"},
            SAAS,
        ),
        ("4.74.0", "", {"ARM_RESOURCE_PROVIDER_REGISTRATIONS": "all"}, DASHBOARD),
        ("3.62.1", "", {"ARM_SKIP_PROVIDER_REGISTRATION": "false"}, "Microsoft.Cache"),
    ],
    ids=["listed-and-skipped", "mode-from-environment", "3.62.1"],
)
def test_a_namespace_is_automatic_by_any_setting(
    workspace, sandbox, version, arguments, environment, namespace
):
    ws = workspace(provider(arguments) + registrations(namespace), provider=version)
    ws.env |= environment
    assert AUTOMATIC in ws.stock("apply", "-auto-approve", code=1).text

    assert "as the provider registers it automatically" in ws.trueplan("apply", "-auto-approve").text
    assert origins(ws) == {namespace: "adopted"}
    assert "1 destroyed" in ws.trueplan("destroy", "-auto-approve").text
    assert not sandbox.writes


def test_an_automatic_namespace_can_be_imported_and_its_case_is_compared_exactly(workspace, sandbox):
    address = f"{TYPE}.insights"
    ws = workspace(with_features("insights", "microsoft.insights"))
    ws.env["ARM_PROVIDER_ENHANCED_VALIDATION"] = "false"

    ws.trueplan("import", address, f"/subscriptions/{sandbox.subscription}/providers/microsoft.insights")

    ws.write(with_features("insights", "Microsoft.Insights"))
    assert ws.trueplan.changes() == {address: REPLACE}
