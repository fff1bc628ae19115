"""`unregistered-namespace` on the real provider."""

import json

AWAY = "11111111-1111-4111-8111-111111111111"
STACK = f"""
variable "register" {{ default = false }}

provider "azurerm" {{
  features {{}}
}}
provider "azurerm" {{
  alias           = "away"
  subscription_id = "{AWAY}"
  client_id       = "away-client"
  features {{}}
}}

resource "azurerm_resource_provider_registration" "apps" {{
  count    = var.register ? 1 : 0
  provider = azurerm.away
  name     = "Microsoft.App"
}}
resource "azurerm_container_app_environment" "away" {{
  provider            = azurerm.away
  name                = "apps"
  resource_group_name = "rg"
  location            = "westeurope"
  depends_on          = [azurerm_resource_provider_registration.apps]
}}
resource "azurerm_container_app_environment" "home" {{
  name                = "apps"
  resource_group_name = "rg"
  location            = "westeurope"
}}
"""


def test_warns_for_the_subscription_in_which_nothing_registers_it(workspace, sandbox, tmp_path):
    sandbox.seed_group("rg")
    sandbox.seed_group("rg", subscription=AWAY)
    sandbox.set_registered("Microsoft.App", False, AWAY)
    ws = workspace(STACK)
    stock = ws.stock("apply", "-auto-approve", "-target=azurerm_container_app_environment.away", code=1)
    assert "409" in stock.text and "MissingSubscriptionRegistration" in stock.text

    sandbox.clear_log()
    report = tmp_path / "report.json"
    run = ws.trueplan("plan", env={"TRUEPLAN_REPORT": str(report)})
    found = [
        (each["rule"], each["severity"], each["address"])
        for each in json.loads(report.read_text())["findings"]
    ]
    assert found == [("unregistered-namespace", "warning", "azurerm_container_app_environment.away")]
    assert "az provider register --namespace Microsoft.App" in run.text
    # The provider lists namespaces too, with another API version.
    own = [
        each
        for each in sandbox.requests
        if each.action == "providers" and each.query["api-version"] == "2021-04-01"
    ]
    assert sorted((AWAY in each.path, each.client == "away-client") for each in own) == [
        (False, False),
        (True, True),
    ]
    assert not sandbox.writes

    assert "unregistered-namespace" not in ws.trueplan("plan", "-var=register=true").text
