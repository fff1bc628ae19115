"""Where a twin gets the answers that it does not make up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from trueplan.azure.listing import MAX_PAGES


class Reply(NamedTuple):
    """Azure's answer to a read."""

    status: int  # A success, or 404.
    content: bytes  # A listing has all of its pages in one.


class Source(Protocol):
    """Resource Manager as one provider configuration sees it. Many threads call it at once."""

    def read(
        self, method: str, path: str, query: Mapping[str, str], body: Any = None, most_pages: int = MAX_PAGES
    ) -> Reply:
        """The reply to a request that changes nothing. Raises NotCheckedError if there is none."""


@dataclass(frozen=True, eq=False)
class Account:
    """Who a provider configuration is in Azure. Only its source holds a credential."""

    source: Source = field(repr=False)
    subscription: str
    # The claims of the user's token that name the user, such as `oid` and `tid`.
    claims: Mapping[str, str]
    environment: str = "public"
    # What the configuration's metadata host said, if it has one.
    metadata: Mapping[str, Any] | None = None
