"""States for resources that the sandbox cannot create, and our record in a state."""

import base64
import json

from tests.support.workspace import Workspace


def store_as_planned(ws: Workspace, ids: dict[str, str]) -> None:
    """Write the state that creating the configuration would give. Plan on it with `-refresh=false`."""
    plan = ws.stock.plan()
    resources = [
        {
            "mode": "managed",
            "type": each["type"],
            "name": each["name"],
            "provider": f'provider["{each["provider_name"]}"]',
            "instances": [
                {
                    "schema_version": each["schema_version"],
                    "attributes": {**each["values"], "id": ids[each["address"]]},
                }
            ],
        }
        for each in plan["planned_values"]["root_module"]["resources"]
    ]
    header = {"version": 4, "terraform_version": plan["terraform_version"], "serial": 1, "lineage": "stored"}
    ws.write_state({**header, "resources": resources})


def records(ws: Workspace) -> dict[str, dict]:
    """Our record in each instance that has one, by instance key or else by resource name."""
    found = {
        instance.get("index_key", resource["name"]): json.loads(base64.b64decode(instance["private"]))
        for resource in ws.state()["resources"]
        for instance in resource["instances"]
        if "private" in instance
    }
    return {name: private["trueplan"] for name, private in found.items() if private and "trueplan" in private}
