"""What `server-filled` covers, for docs/coverage.md."""

from collections.abc import Iterator

from trueplan.catalog.filled import known_fills
from trueplan.hooks.coverage import HOW_KNOWN, code, table


def coverage_text() -> Iterator[str]:
    yield "Any attribute, once trueplan has seen Azure fill it or `keep` lists it. These need neither:"
    yield table(
        ("Type", "Attribute", "Why", *HOW_KNOWN),
        ((code(e.type), code(e.attribute), e.why, e.versions, e.evidence) for e in known_fills()),
    )
