"""What `blocked-delete` covers, for docs/coverage.md."""

from collections.abc import Iterator

from trueplan.catalog.deletes import delete_facts
from trueplan.hooks.coverage import HOW_KNOWN, code, table


def coverage_text() -> Iterator[str]:
    group = delete_facts().group
    yield f"A resource group with content, under {code(group.guard)}. These do not count as content:"
    yield f"{code(*group.attachments)}. {group.evidence}"
    yield "Other deletes that are refused:"
    yield table(
        ("Parent", "Held up by", "Read from Azure", "Why", *HOW_KNOWN),
        (
            *(
                (
                    code(*e.parents),
                    code(*e.children, *e.users, *e.when),
                    code(*([e.listing.path] if e.listing else e.references)),
                    e.why,
                    e.versions,
                    e.evidence,
                )
                for e in delete_facts().refusal
            ),
            *(
                (code(e.type), code(e.switch), "", e.why, e.versions, e.evidence)
                for e in delete_facts().protected
            ),
        ),
    )
