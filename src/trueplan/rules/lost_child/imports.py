"""The file of `import` blocks for children that an apply may leave out of the state. It holds no secret."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from trueplan.source_edits.imports import import_block

_PREFIX, _SUFFIX = "trueplan-imports-", ".txt"
_FORMAT = 1
_HEAD = """\
# An apply by trueplan takes these resources out of the state, and counts on Azure to delete them with their
# parent. If it ended before that, they are still in Azure: copy their blocks into a .tf file, and apply.
# trueplan removes this file once the state has them again.
"""
_FACTS = re.compile(r"^# (\{.*\})\s*$", re.MULTILINE)


class Import(NamedTuple):
    """One `import` block."""

    address: str
    id: str
    parent: str  # The address of the resource whose delete takes it.

    @property
    def block(self) -> str:
        return f"{import_block(self.address, self.id)}\n"


class ImportsFile(NamedTuple):
    """A file of `import` blocks."""

    path: Path
    # The state that it is about.
    workspace: str
    lineage: str
    imports: list[Import]

    def write(self) -> None:
        facts = {"version": _FORMAT, "workspace": self.workspace, "lineage": self.lineage}
        blocks = "\n".join(each.block for each in self.imports)
        with self.path.open("w", encoding="utf-8") as file:
            file.write(f"{_HEAD}\n{blocks}\n# {json.dumps(facts | {'imports': self.imports})}\n")
            file.flush()
            os.fsync(file.fileno())

    def remove_unless_held(self) -> None:
        with suppress(OSError), self.path.open("r+b") as file:
            _lock(file.fileno(), wait=False)
            self.path.unlink()


@contextmanager
def held_path(folders: Iterable[Path]) -> Iterator[Path | None]:
    """A new file in the first folder that takes one. The engine inherits the hold, as it may outlive us."""
    for folder in folders:
        try:
            descriptor, name = tempfile.mkstemp(_SUFFIX, _PREFIX, folder)
        except OSError:
            continue
        try:
            with suppress(OSError):
                _lock(descriptor, wait=True)
            os.set_inheritable(descriptor, True)
            yield Path(name)
        finally:
            os.close(descriptor)
        return
    yield None


def files_in(folders: Iterable[Path]) -> Iterator[ImportsFile | Path]:
    """A bare path is a file that this release cannot read."""
    for path in sorted({path for folder in folders for path in folder.glob(f"{_PREFIX}*{_SUFFIX}")}):
        try:
            facts = json.loads(_FACTS.findall(path.read_text(encoding="utf-8"))[-1])
            imports = [Import(*map(str, each)) for each in facts["imports"]]
            found = ImportsFile(path, facts["workspace"], facts["lineage"], imports)
            yield found if facts["version"] == _FORMAT else path
        except (OSError, ValueError, LookupError, TypeError):
            yield path


def _lock(descriptor: int, *, wait: bool) -> None:
    import fcntl  # `check` loads the rules on Windows too, which lacks it.

    fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
