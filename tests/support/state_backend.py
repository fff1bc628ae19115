"""States full of registrations, and an `http` backend on loopback whose requests a test can hold back."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TYPE = "azurerm_resource_provider_registration"
PROVIDER = 'provider["registry.terraform.io/hashicorp/azurerm"]'


def registrations(namespaces: dict, name: str = "this", module: str = "", provider: str = PROVIDER) -> dict:
    """A resource of a state, from its namespaces by instance key."""
    instances = [
        {
            **({} if key is None else {"index_key": key}),
            "schema_version": 0,
            "attributes": {
                "id": f"/subscriptions/00000000-0000-4000-8000-000000000001/providers/{namespace}",
                "name": namespace,
                "feature": [],
                "timeouts": None,
            },
        }
        for key, namespace in namespaces.items()
    ]
    resource = {"mode": "managed", "type": TYPE, "name": name, "provider": provider, "instances": instances}
    return {**({"module": module} if module else {}), **resource}


def state_of(*resources: dict, lineage: str = "one") -> str:
    header = {"version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": lineage, "outputs": {}}
    return json.dumps({**header, "resources": resources})


def namespaces_in(state: str | bytes) -> list[str]:
    resources = json.loads(state)["resources"]
    return sorted(each["attributes"]["name"] for resource in resources for each in resource["instances"])


class Backend:
    def __init__(self, state: str) -> None:
        self.state = state.encode()
        self.url = ""
        self.locked = False
        # A write of the state sets `writing`, then waits for `proceed`.
        self.writing = threading.Event()
        self.proceed = threading.Event()

    @property
    def configuration(self) -> str:
        addresses = "".join(f'    {each}address = "{self.url}"\n' for each in ("", "lock_", "unlock_"))
        return f'terraform {{\n  backend "http" {{\n{addresses}  }}\n}}\n'

    def answer(self, method: str, body: bytes) -> bytes:
        if method == "POST":
            self.writing.set()
            self.proceed.wait(60)
            self.state = body
        elif method != "GET":
            self.locked = method == "LOCK"
        return self.state if method == "GET" else b""


@contextmanager
def http_backend(state: str) -> Iterator[Backend]:
    backend = Backend(state)

    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            answer = backend.answer(self.command, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_POST = do_LOCK = do_UNLOCK = respond

        def log_message(self, *_: object) -> None:
            """Keeps the test's output clean."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        backend.url = f"http://127.0.0.1:{server.server_port}/state"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield backend
        finally:
            backend.proceed.set()
            server.shutdown()
