"""HTTP with the provider's trust and proxies, within a time limit. No message quotes a URL or a body."""

import contextlib
import ipaddress
import json
import re
import ssl
from collections.abc import Container, Mapping
from functools import cache
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import urlsplit

import certifi
import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from trueplan import __version__
from trueplan.azure.deadline import Deadline
from trueplan.model.context import NotCheckedError

_PASSING_FAULTS = frozenset({408, 429, 500, 502, 503, 504})
# Seconds before each new try, unless the server names a time. A Retry-After is followed while time remains.
_PAUSES = (0.5, 1.0)
_SHORTEST_PAUSE = 0.1
_ERROR_CODE = re.compile(r"[A-Za-z]{1,60}")


class Web:
    """An HTTP session for one provider environment."""

    def __init__(self, environment: Mapping[str, str], deadline: Deadline) -> None:
        self.deadline = deadline
        self.session = requests.Session()
        # Otherwise an entry in ~/.netrc would replace the token.
        self.session.trust_env = False
        self.session.headers["User-Agent"] = f"trueplan/{__version__}"
        trust = _trust(environment.get("SSL_CERT_FILE", ""), environment.get("SSL_CERT_DIR", ""))
        adapter = _Adapter(trust, deadline)
        self.session.mount("https://", adapter)
        self.session.mount("http://", adapter)

    def json(self, who: str, url: str, headers: Mapping[str, str], method: str = "GET") -> Any:
        """The answer of a server, which messages call `who`."""
        try:
            return json.loads(self.request(who, method, url, headers).content)
        except ValueError:
            raise NotCheckedError(f"{who} did not answer with JSON") from None

    def request(
        self,
        who: str,
        method: str,
        url: str,
        headers: Mapping[str, str],
        *,
        body: Any = None,
        expected: Container[int] = (200,),
    ) -> requests.Response:
        """A response with an expected status. Passing faults are retried, and redirects are not followed."""
        pauses = iter(_PAUSES)
        while (response := self._send(who, method, url, headers, body)).status_code not in expected:
            refusal = f"{who} answered {_status(response)}"
            if response.status_code not in _PASSING_FAULTS:
                raise NotCheckedError(refusal, response.status_code)
            if (pause := _retry_after(response) or next(pauses, None)) is None:
                raise NotCheckedError(refusal)
            if pause >= self.deadline.remaining():
                raise NotCheckedError(f"{refusal}, and there was no time to try again")
            sleep(pause)
        return response

    def _send(
        self, who: str, method: str, url: str, headers: Mapping[str, str], body: Any
    ) -> requests.Response:
        try:
            return self.session.request(method, url, headers=dict(headers), json=body, allow_redirects=False)
        except requests.exceptions.SSLError:
            raise NotCheckedError(f"no trusted TLS connection could be made to {who}") from None
        except requests.RequestException:
            raise NotCheckedError(f"{who} could not be reached") from None


class _Adapter(HTTPAdapter):
    """Sits below azure-identity too, so that sign-in has the same trust, proxies and time limit."""

    def __init__(self, trust: ssl.SSLContext, deadline: Deadline) -> None:
        super().__init__()
        self._trust = trust
        self._deadline = deadline

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self._trust}

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """requests would load its bundle again for each connection. Only TLS to a proxy needs that."""
        conn.cert_reqs = "CERT_REQUIRED"
        conn.ca_certs = certifi.where() if conn.proxy and conn.proxy.scheme == "https" else None

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        url = request.url or ""
        options["proxies"] = {} if _is_local(url) else requests.utils.get_environ_proxies(url)
        options["timeout"] = self._deadline.remaining()
        return super().send(request, **options)


@cache
def _trust(own_file: str, own_folders: str) -> ssl.SSLContext:
    """The system's certificates, the usual public ones and the user's. Loading a bundle takes 20 ms."""
    trust = ssl.create_default_context()
    # The provider accepts the loosely written certificates of company proxies.
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
    # It reads every file in SSL_CERT_DIR, where OpenSSL wants hashed names, and skips what it cannot use.
    folders = filter(None, own_folders.split(":"))
    in_folders = (str(file) for folder in folders for file in Path(folder).glob("*"))
    for file in filter(None, (certifi.where(), own_file, *in_folders)):
        with contextlib.suppress(OSError):
            trust.load_verify_locations(cafile=file)
    return trust


def _is_local(url: str) -> bool:
    """Whether a proxy could not reach the host on our behalf."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_link_local


def _retry_after(response: requests.Response) -> float | None:
    try:
        return max(Retry().parse_retry_after(response.headers["Retry-After"]), _SHORTEST_PAUSE)
    except (KeyError, InvalidHeader):
        return None


def _status(response: requests.Response) -> str:
    with contextlib.suppress(ValueError, LookupError, TypeError):
        if _ERROR_CODE.fullmatch(code := response.json()["error"]["code"]):
            return f"{response.status_code} {code}"
    return str(response.status_code)
