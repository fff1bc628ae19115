"""What `lock-conflict` covers, for docs/coverage.md."""

from collections import Counter
from collections.abc import Iterator

from trueplan.catalog.releases import releases
from trueplan.catalog.requests import Sends, requests_of
from trueplan.catalog.types import resource_types
from trueplan.hooks.coverage import table


def coverage_text() -> Iterator[str]:
    yield (
        "The number of types by what the provider sends for each operation, read from its source.\n"
        "Only a request that is certain can be an error."
    )
    meanings = {
        Sends.DELETE: "A DELETE",
        Sends.MAYBE_DELETE: "A DELETE in some cases",
        Sends.WRITE: "A PUT, PATCH or POST",
        Sends.MAYBE_WRITE: "One of those in some cases",
        Sends.KEYS: "A listing of storage keys, then the data plane",
        Sends.NOTHING: "Nothing that a lock is known to refuse",
    }
    requests = [
        requests_of(name, each.last or releases().read[-1]) for name, each in resource_types().items()
    ]
    counts = [
        Counter(column) for column in zip(*((e.create, e.update, e.destroy) for e in requests), strict=True)
    ]
    rows = ((meanings[sends], *(count[sends] for count in counts)) for sends in Sends)
    yield table(("Sends", "Create", "Update", "Destroy"), rows)
