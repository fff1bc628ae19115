"""Reads a command line as the engine does."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from trueplan.errors import UserError

_TAKE_A_VALUE = frozenset(
    {"backup", "config", "deprecation", "exclude", "exclude-file", "filter", "generate-config-out", "invoke"}
    | {"junit-xml", "lock-timeout", "out", "parallelism", "replace", "state", "state-out", "target"}
    | {"target-file", "test-directory", "var", "var-file"}
)
_HELP = frozenset({"h", "help", "v", "version"})
_FALSE = frozenset({"0", "f", "false"})


class Flag(NamedTuple):
    name: str
    value: str | None
    words: tuple[str, ...]  # As typed.


@dataclass(frozen=True)
class Invocation:
    """`ENGINE LEADING COMMAND FLAGS OPERANDS`, with the flags from TF_CLI_ARGS merged in."""

    leading: tuple[str, ...]
    command: str
    flags: tuple[Flag, ...]
    operands: tuple[str, ...]

    @property
    def directory(self) -> Path:
        """Where the engine works."""
        chosen = [word.removeprefix("-chdir=") for word in self.leading if word.startswith("-chdir=")]
        return Path(chosen[-1] if chosen else ".").absolute()

    @property
    def asks_for_help(self) -> bool:
        words = [*self.leading, *(flag.words[0] for flag in self.flags), *self.operands]
        return any(word.startswith("-") and word.lstrip("-") in _HELP for word in words)

    def has(self, *names: str) -> bool:
        return any(flag.name in names for flag in self.flags)

    def values(self, name: str) -> list[str]:
        return [flag.value for flag in self.flags if flag.name == name and flag.value is not None]

    def value(self, name: str) -> str | None:
        return next(reversed(self.values(name)), None)

    def switch(self, name: str, *, default: bool = False) -> bool:
        last = next((flag for flag in reversed(self.flags) if flag.name == name), None)
        return default if last is None else (last.value or "").lower() not in _FALSE

    def only(self, *names: str) -> list[str]:
        return [word for flag in self.flags if flag.name in names for word in flag.words]

    def without(self, *names: str) -> list[str]:
        return [word for flag in self.flags if flag.name not in names for word in flag.words]


def parse_invocation(arguments: list[str], environment: Mapping[str, str]) -> Invocation:
    position = next(index for index, word in enumerate(arguments) if not word.startswith("-"))
    command = arguments[position]
    words = [
        *_from_variable(f"TF_CLI_ARGS_{command}", environment),
        *_from_variable("TF_CLI_ARGS", environment),
        *arguments[position + 1 :],
    ]
    flags: list[Flag] = []
    operands: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            operands.extend(remaining)
        elif _is_view_flag(word) or (not operands and word.startswith("-") and word != "-"):
            name, equals, value = word.lstrip("-").partition("=")
            following = next(remaining, None) if not equals and name in _TAKE_A_VALUE else None
            if following is None:
                flags.append(Flag(name, value if equals else None, (word,)))
            else:
                flags.append(Flag(name, following, (word, following)))
        else:
            operands.append(word)
    return Invocation(tuple(arguments[:position]), command, tuple(flags), tuple(operands))


def without_argument_variables(environment: Mapping[str, str], *commands: str) -> dict[str, str]:
    """An environment in which TF_CLI_ARGS adds nothing to these commands."""
    names = {"TF_CLI_ARGS", *(f"TF_CLI_ARGS_{command}" for command in commands)}
    return {name: value for name, value in environment.items() if name not in names}


def _is_view_flag(word: str) -> bool:
    """The engine takes these from anywhere on the line, also after a plan file."""
    return word in ("-no-color", "-compact-warnings", "-concise") or word.startswith("-consolidate-")


def _from_variable(name: str, environment: Mapping[str, str]) -> list[str]:
    try:
        return shlex.split(environment.get(name, ""))
    except ValueError as error:
        raise UserError(f"{name} cannot be read as arguments: {error}.", "Correct its quoting.") from error
