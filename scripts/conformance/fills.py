"""Measures how much of what Azure adds to a resource the sandbox adds too. See docs/sandbox.md.

    python scripts/conformance/fills.py EXCHANGES.jsonl

A line of EXCHANGES is a recorded {"id", "put", "get"}: the body of a PUT, and Azure's answer to the next GET.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trueplan.sandbox import Sandbox

# Nearly every type has these, so they would flatter the result.
_COMMON = ("id", "name", "type", "etag", "systemData", "properties.provisioningState")


def main(exchanges: Path) -> None:
    filled = returned = equal = extra = 0
    with Sandbox() as sandbox:
        for exchange in map(json.loads, exchanges.read_text().splitlines()):
            answer = sandbox.get(sandbox.seed(exchange["id"], exchange["put"]))
            sandbox.delete(exchange["id"])
            real, ours = (_added(exchange["put"], each) for each in (exchange["get"], answer))
            filled += len(real)
            returned += len(real.keys() & ours.keys())
            equal += sum(ours.get(path) == value for path, value in real.items())
            extra += len(ours.keys() - real.keys())
    print(f"Azure added {filled} properties. The sandbox added {returned} of them ({returned / filled:.1%}),")
    print(f"{equal} with Azure's value ({equal / filled:.1%}), and {extra} that Azure did not add.")


def _added(sent: Any, answer: Any) -> dict[str, Any]:
    known = dict(_leaves(sent, "", sent))
    return {path: value for path, value in _leaves(answer, "", sent) if path not in known}


def _leaves(value: Any, path: str, sent: Any) -> Iterator[tuple[str, Any]]:
    """Each value by its path. The items of a list share a path, and a list that was not sent is one value."""
    if value is None or path in _COMMON:
        return
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from _leaves(inner, f"{path}.{name}".lstrip("."), isinstance(sent, dict) and sent.get(name))
    elif isinstance(value, list) and isinstance(sent, list) and value and sent:
        for item, sent_item in zip(value, sent, strict=False):
            yield from _leaves(item, f"{path}[]", sent_item)
    else:
        yield path, value


if __name__ == "__main__":
    main(Path(sys.argv[1]))
