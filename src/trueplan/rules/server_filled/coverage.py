"""What `server-filled` covers, for docs/coverage.md."""

from collections.abc import Iterator

from trueplan.catalog.filled import examined, known_fills, known_fills_of
from trueplan.hooks.coverage import HOW_KNOWN, code, table


def coverage_text() -> Iterator[str]:
    yield "Any attribute, once trueplan has seen Azure fill it or `keep` lists it. These need neither:"
    yield table(
        ("Types", "Attribute", "Why", *HOW_KNOWN),
        ((code(*e.types), code(e.attribute), e.why, e.versions, e.evidence) for e in known_fills()),
    )
    if shown := [row for row in examined() if row["verdict"] == "shown"]:
        yield "Azure was recorded to fill these too, but they are of a kind that only `keep` accepts:"
        yield table(("Type", "Attribute"), ((code(row["type"]), code(row["attribute"])) for row in shown))
    for verdict, text in (
        ("nothing", "the provider planned to remove none of what Azure was recorded to add"),
        ("unrecorded", "the recordings show no value that Azure adds"),
    ):
        rows = (row for row in examined() if row["verdict"] == verdict)
        if types := [row["type"] for row in rows if not known_fills_of(row["type"])]:
            yield f"These {len(types)} types were examined and have no entry, as {text}: {code(*types)}."
