"""The only part of a rehearsal that talks to Azure. It can send nothing but reads."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import msgspec

from trueplan.arm.ids import fold
from trueplan.azure import clouds, sign_in
from trueplan.azure.deadline import Deadline
from trueplan.azure.identity import Arguments, AzureCli, identity_of
from trueplan.azure.listing import MAX_PAGES, next_page
from trueplan.azure.reader import TIME_LIMIT
from trueplan.azure.web import Web
from trueplan.model.context import NotCheckedError
from trueplan.model.provider import ProviderConfig
from trueplan.rehearsal.source import Account, Reply

_NAME_CHECK = re.compile(
    r"/subscriptions/[0-9a-f-]{36}/providers/microsoft\.\w+(/locations/\w+)?/checknameavailability"
)
# The few GETs that answer with a key or a secret.
_SECRET_READ = re.compile(r".*/(sharedkey|(list|get)\w*(keys?|secrets?|credentials?|connectionstrings?))")
_ANSWERS = (200, 204, 404)
_IDENTITY_CLAIMS = ("oid", "tid", "appid", "scp")


def may_send(method: str, path: str) -> bool:
    """Whether a request is one of the reads that are passed on to Azure."""
    if method == "POST":
        return _NAME_CHECK.fullmatch(fold(path)) is not None
    is_action = path.count("/") % 2 == 1
    return method in ("GET", "HEAD") and not (is_action and _SECRET_READ.fullmatch(fold(path)))


def signed_in(provider: ProviderConfig, directory: Path) -> Account:
    """Sign in as a provider configuration does. Raises NotCheckedError."""
    deadline = Deadline(TIME_LIMIT)
    return deadline.run(lambda: _account(Arguments(provider, directory)))


def _account(arguments: Arguments) -> Account:
    identity = identity_of(arguments)
    subscription = arguments.text("subscription_id")
    if not subscription and isinstance(identity, AzureCli):
        subscription = sign_in.cli_subscription(TIME_LIMIT)
    if not subscription:
        raise NotCheckedError("the provider configuration names no subscription")
    web = Web(arguments.provider.environment or {}, _ForEachRequest(TIME_LIMIT))
    host, environment = arguments.text("metadata_host"), arguments.text("environment", "public")
    cloud = clouds.described_cloud(host, web) if host else clouds.named_cloud(environment)
    token = sign_in.token_for(identity, cloud, web)
    source = Upstream(cloud.resource_manager, token, web)
    return Account(source, subscription, _claims(token), environment, cloud.metadata)


class Upstream:
    """The `Source` that asks Resource Manager."""

    def __init__(self, url: str, token: str, web: Web) -> None:
        self._url = url
        self._headers = {"Authorization": f"Bearer {token}"}
        self._web = web

    def read(
        self, method: str, path: str, query: Mapping[str, str], body: Any = None, most_pages: int = MAX_PAGES
    ) -> Reply:
        if not may_send(method, path):
            raise NotCheckedError(f"trueplan sends no such {method} to Azure")
        url = f"{self._url}{quote(path, safe='/@;=:')}?{urlencode(query, quote_via=quote)}"
        first = self._web.request("Azure", method, url, self._headers, body=body, expected=_ANSWERS)
        if method == "GET" and first.status_code == 200 and b'"nextLink"' in first.content:
            return Reply(200, self._with_later_pages(url, first.content, most_pages))
        return Reply(first.status_code, first.content)

    def _with_later_pages(self, url: str, content: bytes, most_pages: int) -> bytes:
        listing = page = msgspec.json.decode(content)
        for _ in range(most_pages):
            if not (link := page.pop("nextLink", None)):
                return msgspec.json.encode(listing)
            url = next_page(url, link, self._url)
            page = self._web.json("Azure", url, self._headers)
            listing["value"] += page["value"]
        raise NotCheckedError(f"a listing has more than {most_pages} pages")


class _ForEachRequest(Deadline):
    """A time limit that starts anew with each request, for a client that lasts as long as the plan."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self._seconds = seconds

    def remaining(self) -> float:
        return self._seconds


def _claims(token: str) -> dict[str, str]:
    try:
        claims = msgspec.json.decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="), type=dict)
    except (IndexError, ValueError, msgspec.DecodeError):
        claims = {}
    if not (claims.get("oid") and claims.get("tid")):
        raise NotCheckedError("the access token does not say whose it is")
    return {name: str(claims[name]) for name in _IDENTITY_CLAIMS if claims.get(name)}
