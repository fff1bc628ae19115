"""What `id-spelling` covers, for docs/coverage.md."""

from collections.abc import Iterator

from trueplan.catalog.spelling import Attributes, spelling
from trueplan.hooks.coverage import HOW_KNOWN, code, table


def coverage_text() -> Iterator[str]:
    yield "Every attribute named like an ID, a scope or a resource group, at any depth, and also these:"
    yield _attributes(spelling().id_attributes)
    yield "These are named like IDs, but compared exactly:"
    yield _attributes(spelling().exact_attributes)
    yield "Inside an ID, these names keep their case:"
    yield table(
        ("Azure type", "Why", *HOW_KNOWN),
        (
            (f"Below {code(e.below)}" if e.below else code(e.type), e.why, e.versions, e.evidence)
            for e in spelling().case_sensitive
        ),
    )


def _attributes(listed: Attributes) -> str:
    names = (f"{name}.{attribute}" for name, each in listed.of.items() for attribute in each)
    return table(("Attributes", *HOW_KNOWN), [(code(*names), listed.versions, listed.evidence)])
