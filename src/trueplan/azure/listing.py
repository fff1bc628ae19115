"""Gets a Resource Manager object, or a collection page by page."""

from collections.abc import Iterator
from urllib.parse import quote, urljoin

from urllib3.util import parse_url

from trueplan.azure.clouds import Cloud
from trueplan.azure.web import Web
from trueplan.model.context import NotCheckedError, Read
from trueplan.model.values import Values, get

MAX_PAGES = 50


def objects_of(read: Read, cloud: Cloud, token: str, web: Web) -> Iterator[Values]:
    url = f"{cloud.resource_manager}{quote(read.path, safe='/@;=')}?api-version={read.api_version}"
    seen: set[str] = set()
    while url not in seen:
        if len(seen) == MAX_PAGES:
            raise NotCheckedError(f"a listing has more than {MAX_PAGES} pages")
        try:
            page = web.json("Azure", url, {"Authorization": f"Bearer {token}"})
        except NotCheckedError as error:
            # A subscription that is not found is a failure, not an empty subscription.
            if error.status == 404 and not seen and "/resourcegroups/" in read.path.lower():
                return
            raise
        seen.add(url)
        objects = get(page, ("value",)) if read.is_listing else [page]
        if not isinstance(objects, list) or not all(isinstance(each, dict) for each in objects):
            raise NotCheckedError(f"Azure did not answer with {'a list' if read.is_listing else 'an object'}")
        yield from objects
        if not read.is_listing or not page.get("nextLink"):
            return
        url = next_page(url, page["nextLink"], cloud.resource_manager)
    raise NotCheckedError("Azure's pages lead in a circle")


def next_page(url: str, link: str, resource_manager: str) -> str:
    """The address to which a page's `nextLink` leads. Raises NotCheckedError if that is another host."""
    if _origin(url := urljoin(url, link)) != _origin(resource_manager):
        raise NotCheckedError("the next page is on another host, which must not get the token")
    return url


def _origin(url: str) -> tuple[object, ...]:
    # The parser that will make the connection, so that the two cannot disagree about the host.
    parts = parse_url(url)
    return parts.scheme, parts.host, parts.port or 443
