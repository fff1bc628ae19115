"""The names of Azure's built-in roles, policies and policy sets."""

from functools import cache
from importlib.resources import files


@cache
def display_names(collection: str) -> dict[str, str]:
    """By the definition's name, for `roleDefinitions`, `policyDefinitions` or `policySetDefinitions`."""
    lines = files(__package__).joinpath("data/built_in.tsv").read_text(encoding="utf-8").split("\n")
    rows = (line.split("\t") for line in lines if line.startswith(f"{collection}\t"))
    return {name: display_name for _, name, display_name in rows}
