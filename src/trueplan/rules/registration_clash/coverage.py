"""What `registration-clash` covers, for docs/coverage.md."""

from collections.abc import Iterator

from trueplan.catalog.registration import MODES, history, namespaces_for
from trueplan.catalog.releases import releases
from trueplan.hooks.coverage import code, table
from trueplan.model.provider import version_text


def coverage_text() -> Iterator[str]:
    latest = releases().read[-1]
    yield (
        "Any namespace. The wrapper asks the provider which are automatic; `check` and `unclash` use these\n"
        f"sets, read from its source. The first table is for {version_text(latest)}, "
        "and the second leads back."
    )
    sets = {mode: sorted(namespaces_for(mode, latest), key=str.lower) for mode in MODES}
    yield table(
        ("Mode", "Namespaces"), ((code(mode), ", ".join(names)) for mode, names in sets.items() if names)
    )
    yield table(
        ("Version", "Mode", "Added", "Removed"),
        ((e.version, code(e.set), ", ".join(e.added), ", ".join(e.removed)) for e in history()),
    )
