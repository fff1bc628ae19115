"""Reads as much of Go source as the catalog needs: functions, their branches, calls, imports and ID formats.

It relies on the layout that gofmt gives, which the provider enforces.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

_MODULE = "github.com/hashicorp/terraform-provider-azurerm/"
_COMMENT_OR_TEXT = re.compile(
    r'//[^\n]*|/\*.*?\*/|("(?:[^"\\\n]|\\.)*"|`[^`]*`|\'(?:[^\'\\]|\\.)\')', re.DOTALL
)
_FUNCTION = re.compile(
    r"^func (?:\((?:\w+ )?\*?(\w+)\) )?(\w+)\(([^\n]*\{)(?: ([^\n]*) \}$|\n(.*?)^\}$)",
    re.MULTILINE | re.DOTALL,
)
_IMPORT = re.compile(r'^(?:\t|import )(?:(\w+) )?"([^"]+)"$', re.MULTILINE)
_CONSTANT = re.compile(r'^(?:const |var |\t)(\w+)(?: +\w+)? += "([^"]*)"$', re.MULTILINE)
_ID_FORMAT = re.compile(r'func \(\w+ \*?(\w+)\) ID\(\) string \{\s+fmtString := "([^"]+)"')
_BRANCHING = re.compile(r"(if|for|switch) ")
_GOES_ON = re.compile(r"\($|\bfunc\(.*\{$")


@dataclass(frozen=True, eq=False)
class Function:
    file: "File"
    receiver: str
    name: str
    body: str


@dataclass(frozen=True, eq=False)
class File:
    package: "Package"
    text: str  # Without comments.

    def imported(self, alias: str) -> "Package | None":
        if (path := self._imports.get(alias)) is None:
            return None
        folder = path.removeprefix(_MODULE) if path.startswith(_MODULE) else f"vendor/{path}"
        return package(self.package.checkout, folder)

    @cached_property
    def _imports(self) -> dict[str, str]:
        head = self.text.partition("\nfunc ")[0]
        return {alias or path.rpartition("/")[2]: path for alias, path in _IMPORT.findall(head)}


@dataclass(frozen=True, eq=False)
class Package:
    checkout: Path
    folder: Path

    @cached_property
    def files(self) -> list[File]:
        paths = (each for each in sorted(self.folder.glob("*.go")) if not each.name.endswith("_test.go"))
        return [File(self, _COMMENT_OR_TEXT.sub(lambda found: found[1] or "", read(each))) for each in paths]

    @cached_property
    def functions(self) -> dict[str, list[Function]]:
        """Functions and methods by name."""
        found: dict[str, list[Function]] = {}
        for file in self.files:
            for receiver, name, _, line, lines in _FUNCTION.findall(file.text):
                found.setdefault(name, []).append(Function(file, receiver, name, line or lines))
        return found

    def function(self, name: str, receiver: str = "") -> Function | None:
        return next((each for each in self.functions.get(name, ()) if each.receiver == receiver), None)

    @cached_property
    def constants(self) -> dict[str, str]:
        return {name: value for file in self.files for name, value in _CONSTANT.findall(file.text)}

    @cached_property
    def id_formats(self) -> dict[str, str]:
        """The format string of each ID type, by the type's name."""
        # An SDK package has hundreds of other files.
        paths = sorted(self.folder.glob("id_*.go")) or sorted(self.folder.glob("*.go"))
        return {name: text for path in paths for name, text in _ID_FORMAT.findall(read(path))}


@cache
def package(checkout: Path, folder: str | Path) -> Package:
    return Package(checkout, checkout / folder)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@dataclass
class Branch:
    """One arm of an `if`, a `switch` or a `for`."""

    condition: str
    statements: list["str | Branching"] = field(default_factory=list)


@dataclass
class Branching:
    branches: list[Branch]

    @property
    def is_exhaustive(self) -> bool:
        return self.branches[-1].condition == "} else {"


def statements(body: str) -> list[str | Branching]:
    """A body's lines, with branches nested. A function literal counts as part of what surrounds it."""
    top: list[str | Branching] = []
    opened: list[tuple[int, Branching]] = []
    headers: dict[int, str] = {}  # By depth: the start of an `if` that goes on for several lines.
    for raw in body.splitlines():
        line, depth = raw.strip(), len(raw) - len(raw.lstrip("\t"))
        here = opened[-1][1].branches[-1].statements if opened else top
        headers = {start: text + line for start, text in headers.items()}
        if depth in headers and line.endswith("{"):
            opened.append((depth, Branching([Branch(headers.pop(depth))])))
            here += [line, opened[-1][1]]
        elif _BRANCHING.match(line) and line.count("(") > line.count(")") and _GOES_ON.search(line):
            headers[depth] = line
            here.append(line)
        elif opened and depth == opened[-1][0] and line.startswith("} else"):
            opened[-1][1].branches.append(Branch(line))
        elif opened and depth == opened[-1][0] and line == "}":
            opened.pop()
        elif _BRANCHING.match(line):
            # The header runs in any case, and often holds the call: `if err := client.Delete(...); ...`.
            opened.append((depth, Branching([Branch(line)])))
            here += [line, opened[-1][1]]
        elif line:
            here.append(line)
    return top


def lines_in(block: list[str | Branching]) -> Iterator[str]:
    for statement in block:
        if isinstance(statement, str):
            yield statement
        else:
            for branch in statement.branches:
                yield from lines_in(branch.statements)


def arguments(text: str, start: int) -> list[str]:
    """The arguments of the call whose opening parenthesis ends at `start`."""
    found, depth, begin = [], 0, start
    for token in re.compile(r'"(?:[^"\\]|\\.)*"|[(){}\[\],]').finditer(text, start):
        if token[0] in "({[":
            depth += 1
        elif token[0] in (")", "}", "]") and depth:
            depth -= 1
        elif token[0] in (",", ")") and not depth:
            found.append(text[begin : token.start()].strip())
            begin = token.end()
            if token[0] == ")":
                break
    return [each for each in found if each]
