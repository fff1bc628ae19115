"""What `registration-clash` covers, for docs/coverage.md."""

from collections.abc import Iterator

from trueplan.catalog.registration import MODES, namespaces_for
from trueplan.catalog.releases import releases
from trueplan.hooks.coverage import code, table
from trueplan.model.provider import version_text


def coverage_text() -> Iterator[str]:
    latest = releases().read[-1]
    yield (
        "Any namespace. The wrapper asks the provider which are automatic. `check` and `unclash` use\n"
        "[registration.toml](../src/trueplan/catalog/data/registration.toml), "
        "read from its source since 3.0.0."
    )
    yield table(
        ("Mode", f"Namespaces in {version_text(latest)}"),
        ((code(mode), len(namespaces_for(mode, latest))) for mode in MODES),
    )
