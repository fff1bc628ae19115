"""A bare HTTP client for the sandbox, signed in as the sandbox's own client."""

import requests

from trueplan.sandbox import CLIENT, SECRET, TENANT, Sandbox


class Arm:
    def __init__(self, sandbox: Sandbox) -> None:
        self._url = sandbox.url
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.verify = str(sandbox.certificate)
        form = {"client_id": CLIENT, "client_secret": SECRET}
        token = self.session.post(f"{sandbox.url}/{TENANT}/oauth2/v2.0/token", form).json()["access_token"]
        self.session.headers["Authorization"] = f"Bearer {token}"

    def __call__(self, method: str, path: str, body: object = None, **options) -> requests.Response:
        query = {"api-version": "2024-01-01", **options.pop("params", {})}
        return self.session.request(method, self._url + path, params=query, json=body, **options)

    def refusal(self, method: str, path: str, body: object = None) -> tuple[int, str] | None:
        """The status and Azure's error code, or None if the request succeeded."""
        response = self(method, path, body)
        return None if response.ok else (response.status_code, response.json()["error"]["code"])

    def names(self, path: str, **query: str) -> list[str]:
        return [each["name"] for each in self("GET", path, params=query).json()["value"]]
