"""The azurerm provider that `init` installed."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from trueplan.engine.checksum import package_checksum
from trueplan.engine.lockfile import LOCK_FILE, Locked, read_locked
from trueplan.errors import UserError

_PROGRAM = "terraform-provider-azurerm"
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_REINSTALL = "Delete that folder and run `trueplan init`."


@dataclass(frozen=True)
class Installed:
    """A locked provider, and the folder of its package."""

    locked: Locked
    folder: Path

    def verify(self) -> str:
        """The package's checksum, if the lock file allows it. The engine skips this for a relay."""
        try:
            checksum = package_checksum(self.folder)
        except OSError as error:
            raise UserError(
                f"The provider in {self.folder} cannot be read: {error.strerror}.", _REINSTALL
            ) from error
        if self.locked.hashes and checksum not in self.locked.hashes:
            raise UserError(
                f"The azurerm provider in {self.folder} does not match any checksum in {LOCK_FILE}, so it "
                "was not run.",
                f"{_REINSTALL} If the lock file lacks this platform, run `trueplan providers lock` first.",
            )
        return checksum

    def program(self) -> Path:
        for path in sorted(self.folder.iterdir()):
            if f"{path.name}.".startswith((f"{_PROGRAM}_", f"{_PROGRAM}.")) and path.is_file():
                return path
        raise UserError(f"There is no {_PROGRAM} program in {self.folder}.", _REINSTALL)


def find_installed(root: Path, data_directory: Path, *, tofu: bool) -> Installed | None:
    """None without azurerm, or before `init`. The engine then cannot run azurerm either."""
    registry = "registry.opentofu.org/" if tofu else "registry.terraform.io/"
    native = f"{sys.platform}_{_ARCHITECTURES.get(os.uname().machine, os.uname().machine)}"
    for locked in sorted(read_locked(root), key=lambda each: not each.source.startswith(registry)):
        platforms = (data_directory / "providers" / locked.source / locked.version).glob(f"{sys.platform}_*")
        if folders := sorted(
            (each for each in platforms if each.is_dir()), key=lambda each: each.name != native
        ):
            return Installed(locked, folders[0])
    return None
