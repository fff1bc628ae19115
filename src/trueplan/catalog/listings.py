"""The Azure types whose listings are used in place of one GET for each resource."""

from functools import cache

from trueplan.catalog.files import read_table


@cache
def listed_types() -> frozenset[str]:
    """In lower case."""
    return frozenset(row["type"] for row in read_table("listings.tsv"))
