"""The provider's acceptance scenarios, and a seeded sample of them."""

import random
import re
from collections import defaultdict
from pathlib import Path

import msgspec

_OTHER_PROVIDER = re.compile(r'^\s*(resource|data|ephemeral|provider) "(?!azurerm|terraform_)', re.MULTILINE)


class Step(msgspec.Struct):
    config: str
    expect: str


class Scenario(msgspec.Struct):
    name: str
    type: str
    steps: list[Step]


def sample(path: Path, seed: int) -> list[Scenario]:
    """One scenario of each type, in a seeded order. It has several steps and needs only azurerm."""
    by_type = defaultdict(list)
    for each in msgspec.json.Decoder(Scenario).decode_lines(path.read_bytes()):
        if len(each.steps) > 1 and not any(_OTHER_PROVIDER.search(step.config) for step in each.steps):
            by_type[each.type].append(each)
    chance = random.Random(seed)
    chosen = [chance.choice(by_type[name]) for name in sorted(by_type)]
    chance.shuffle(chosen)
    return chosen
