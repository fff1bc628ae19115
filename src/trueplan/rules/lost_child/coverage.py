"""What `lost-child` covers, for docs/coverage.md."""

from collections import Counter
from collections.abc import Iterator

from trueplan.catalog.deletes import delete_facts
from trueplan.catalog.types import resource_types
from trueplan.hooks.coverage import HOW_KNOWN, code, table


def coverage_text() -> Iterator[str]:
    yield "Every type, by where its ID lies. A type that is not in the catalog is judged by its ID alone."
    kinds = Counter(each.kind for each in resource_types().values())
    yield table(("Kind of ID", "Types"), ((code(kind), count) for kind, count in kinds.most_common()))
    yield "These are never replaced along with a parent:"
    exempt = delete_facts().survivor
    yield table(("Type", "Why", *HOW_KNOWN), ((code(e.type), e.why, e.versions, e.evidence) for e in exempt))
    yield "These are deleted softly, and keep their name until they are purged or recovered:"
    yield table(
        ("Type", "Purged under `features`", "Recovered with its children", *HOW_KNOWN),
        (
            (
                code(e.type),
                code(e.purge),
                "Yes" if e.recover and e.restores_content else "",
                e.versions,
                e.evidence,
            )
            for e in delete_facts().soft_delete
        ),
    )
