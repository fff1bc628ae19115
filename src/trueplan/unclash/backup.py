"""Backups: for each workspace, its whole state and a manifest. docs/unclash.md describes the format."""

import itertools
import json
import os
import re
import tempfile
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
import platformdirs

from trueplan.errors import UserError

_VERSION = 1
_MANIFEST = ".backup.json"
_STATE = ".tfstate"
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")
_NAME_LENGTH = 60


class Manifest(msgspec.Struct, frozen=True):
    """What one workspace's backup holds."""

    format: Literal["trueplan-unclash-backup"]
    version: int
    directory: str
    workspace: str
    addresses: list[str]


class Backups:
    """One run's folder. It is made when the first workspace needs it."""

    def __init__(self, parent: Path | None) -> None:
        self.folder: Path | None = None
        # Not beside the configuration, where it could be committed, nor in the cache, which may be emptied.
        self._parent = (parent or platformdirs.user_state_path("trueplan") / "unclash").absolute()
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def save(self, directory: Path, workspace: str, state: bytes, addresses: list[str]) -> Path:
        """Returns the manifest's path, once both files are on disk."""
        manifest = Manifest(
            "trueplan-unclash-backup", _VERSION, str(directory.resolve()), workspace, addresses
        )
        try:
            with self._lock:
                folder = self.folder = self.folder or self._new_folder()
                name = f"{next(self._numbers):04}-{_UNSAFE.sub('_', workspace)[:_NAME_LENGTH]}"
            _write_private(folder / f"{name}{_STATE}", state)
            _write_private(
                folder / f"{name}{_MANIFEST}", json.dumps(msgspec.to_builtins(manifest), indent=2).encode()
            )
        except OSError as error:
            raise UserError(
                f"No backup could be written in {self._parent} ({error.strerror}), so nothing was changed.",
                "Name a writable folder with --backup-dir.",
            ) from None
        return folder / f"{name}{_MANIFEST}"

    def _new_folder(self) -> Path:
        self._parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # `mkdtemp` admits only the owner.
        folder = Path(tempfile.mkdtemp(prefix=f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-", dir=self._parent))
        _write_private(folder / ".gitignore", b"*\n")
        return folder


def find_manifests(path: Path) -> list[Path]:
    """`path` is one manifest or a run's folder."""
    found = sorted(path.glob(f"*{_MANIFEST}")) if path.is_dir() else [path]
    if not found or not found[0].name.endswith(_MANIFEST) or not found[0].exists():
        raise UserError(
            f"{path} is not a backup.",
            f"Name the folder that `unclash --write` printed, or a *{_MANIFEST} in it.",
        )
    return found


def load(path: Path) -> tuple[Manifest, bytes]:
    """A manifest and its state."""
    try:
        document = json.loads(path.read_bytes())
        if isinstance(document, dict) and document.get("version", _VERSION) != _VERSION:
            raise UserError(
                f"{path} is a backup of version {document['version']}, and this trueplan reads {_VERSION}.",
                "Restore it with the trueplan that wrote it.",
            )
        return msgspec.convert(document, Manifest), _state_path(path).read_bytes()
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise UserError(
            f"The backup {path} cannot be read: {error}.",
            f"If the {_STATE} file beside it is whole, `state push -force` restores that.",
        ) from None


def _state_path(manifest: Path) -> Path:
    return manifest.with_name(manifest.name.removesuffix(_MANIFEST) + _STATE)


def _write_private(path: Path, content: bytes) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
