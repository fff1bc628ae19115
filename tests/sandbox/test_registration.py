from trueplan.sandbox import SUBSCRIPTION

PROVIDERS = f"/subscriptions/{SUBSCRIPTION}/providers"


def test_an_unregistered_namespace_refuses_creates_in_that_subscription_only(arm, sandbox, group):
    path = "providers/Microsoft.App/managedEnvironments/apps"
    elsewhere = sandbox.seed_group("rg", subscription="11111111-1111-4111-8111-111111111111")
    sandbox.set_registered("microsoft.app", False)

    assert arm.refusal("PUT", f"{group}/{path}", {}) == (409, "MissingSubscriptionRegistration")
    assert arm.refusal("PUT", f"{elsewhere}/{path}", {}) is None
    assert arm("POST", f"{PROVIDERS}/Microsoft.App/register").json()["registrationState"] == "Registered"
    assert arm.refusal("PUT", f"{group}/{path}", {}) is None


def test_a_namespace_in_use_cannot_be_unregistered(arm, sandbox, group):
    cluster = sandbox.seed(f"{group}/providers/Microsoft.Kusto/clusters/c")

    assert arm("POST", f"{PROVIDERS}/Microsoft.Kusto/unregister").status_code == 409
    sandbox.delete(cluster)
    assert arm("POST", f"{PROVIDERS}/Microsoft.Kusto/unregister").ok
    assert not sandbox.is_registered("Microsoft.Kusto")


def test_namespaces_are_answered_in_azures_spelling(arm):
    assert arm("GET", f"{PROVIDERS}/Microsoft.Insights").json()["namespace"] == "microsoft.insights"
    assert arm.refusal("GET", f"{PROVIDERS}/Microsoft.Nothing") == (404, "InvalidResourceNamespace")


def test_features_are_registered_listed_and_unregistered(arm, sandbox):
    features = f"{PROVIDERS}/Microsoft.Features/providers/Microsoft.SaaS/features"
    assert arm("GET", f"{features}/Preview").json()["properties"]["state"] == "NotRegistered"

    arm("POST", f"{features}/Preview/register")
    assert arm.names(features) == ["Microsoft.SaaS/Preview"]
    assert sandbox.features("Microsoft.SaaS") == {"Preview": "Registered"}

    arm("POST", f"{features}/Preview/unregister")
    assert sandbox.features("Microsoft.SaaS") == {"Preview": "Unregistered"}
