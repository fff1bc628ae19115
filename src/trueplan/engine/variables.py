"""Ephemeral input variables. A saved plan does not hold them, so they must be given to each stage."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from trueplan.engine.arguments import Invocation
from trueplan.hcl.modules import read_module
from trueplan.hcl.syntax import parse
from trueplan.model.values import Values

_AUTOMATIC = ("terraform.tfvars", "terraform.tfvars.json", "*.auto.tfvars", "*.auto.tfvars.json")


class Ephemeral(NamedTuple):
    name: str
    required: bool
    sensitive: bool
    description: str


def ephemeral_variables(invocation: Invocation, *, tofu: bool) -> list[Ephemeral]:
    if not read_module(invocation.directory, tofu=tofu, containing=b"ephemeral"):
        return []
    declared: dict[str, Values] = {}
    for file in read_module(invocation.directory, tofu=tofu, containing=b"variable"):
        for block in file.body.find("variable"):
            values = {name: attribute.literal for name, attribute in block.body.attributes.items()}
            declared.setdefault("".join(block.labels), {}).update(values)
    return [
        Ephemeral(
            name, "default" not in each, each.get("sensitive") is True, str(each.get("description") or "")
        )
        for name, each in sorted(declared.items())
        if each.get("ephemeral") in (True, "true")
    ]


def given_variables(invocation: Invocation, environment: Mapping[str, str]) -> Iterator[str]:
    """The names of the variables that have a value without a prompt."""
    yield from (name.removeprefix("TF_VAR_") for name in environment if name.startswith("TF_VAR_"))
    yield from (each.partition("=")[0] for each in invocation.values("var"))
    root = invocation.directory
    named = (root / each for each in invocation.values("var-file"))
    for path in (*(path for pattern in _AUTOMATIC for path in root.glob(pattern)), *named):
        # A pipe can be read only once, and that read is the engine's.
        if path.is_file():
            with contextlib.suppress(OSError, ValueError, TypeError):
                source = path.read_bytes()
                yield from json.loads(source) if path.suffix == ".json" else parse(source).attributes
