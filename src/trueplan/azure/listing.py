"""Lists a Resource Manager collection, page by page."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

from urllib3.util import parse_url

from trueplan.azure.clouds import Cloud
from trueplan.azure.web import Web
from trueplan.model.context import NotCheckedError


def list_all(path: str, cloud: Cloud, token: str, web: Web) -> Iterator[Any]:
    url = cloud.resource_manager + path
    seen = set()
    while url not in seen:
        seen.add(url)
        page = web.json("Azure", url, {"Authorization": f"Bearer {token}"})
        if not isinstance(page, dict) or not isinstance(page.get("value"), list):
            raise NotCheckedError("Azure did not answer with a list")
        yield from page["value"]
        if not page.get("nextLink"):
            return
        url = urljoin(url, page["nextLink"])
        if _origin(url) != _origin(cloud.resource_manager):
            raise NotCheckedError("the next page is on another host, which must not get the token")
    raise NotCheckedError("Azure's pages lead in a circle")


def _origin(url: str) -> tuple[object, ...]:
    # The parser that will make the connection, so that the two cannot disagree about the host.
    parts = parse_url(url)
    return parts.scheme, parts.host, parts.port or 443
