"""As much of HCP Terraform's API, on loopback, as an engine needs to plan in local execution mode."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import trustme

from tests.support.stub_server import Answer, Stub, serving

TOKEN = "marker-token-7f3a"
DISCOVERY = "/.well-known/terraform.json"
ENTITLEMENTS = "/api/v2/organizations/acme/entitlement-set"
WORKSPACE = "/api/v2/organizations/acme/workspaces/app"


@dataclass
class Hcp:
    """The organization `acme` has one workspace, `app`."""

    stub: Stub
    certificate: Path

    @property
    def host(self) -> str:
        return self.stub.url.removeprefix("https://")

    def set_mode(self, mode: str, *, operations: bool = True) -> None:
        attributes = {"name": "app", "execution-mode": mode, "terraform-version": "latest"}
        attributes["permissions"] = {"can-queue-run": False}
        workspace = _document("workspaces", "ws-1", attributes)
        self.stub.answers |= {
            WORKSPACE: workspace,
            "/api/v2/workspaces/ws-1/actions/lock": workspace,
            "/api/v2/workspaces/ws-1/actions/unlock": workspace,
            ENTITLEMENTS: _document("entitlement-sets", "org-1", {"operations": operations}),
        }

    def set_state(self, state: bytes) -> None:
        version = _document("state-versions", "sv-1", {"hosted-state-download-url": f"{self.stub.url}/state"})
        self.stub.answers |= {
            "/api/v2/workspaces/ws-1/current-state-version": version,
            "/state": Answer(state),
        }


@contextmanager
def hcp_terraform(folder: Path) -> Iterator[Hcp]:
    authority = trustme.CA()
    authority.cert_pem.write_to_path(certificate := folder / "hcp.pem")
    with serving(authority) as stub:
        stub.answers[DISCOVERY] = Answer(dict.fromkeys(("tfe.v2", "tfe.v2.1", "state.v2"), "/api/v2/"))
        stub.answers["/api/v2/ping"] = Answer(b"", 204, (("TFP-API-Version", "2.6"),))
        server = Hcp(stub, certificate)
        server.set_mode("remote")
        yield server


def _document(kind: str, identifier: str, attributes: dict[str, object]) -> Answer:
    return Answer({"data": {"type": kind, "id": identifier, "attributes": attributes}})
