"""Picks the engine. Every command passes through here, so it avoids imports that are slow to load."""

import os
import sys

from trueplan.errors import UserError

# A script with this text near its top calls trueplan, or stands in for the engine, and is never the engine.
SHIM_MARK = "trueplan shim"
_SHIM_HEAD = 256


class Engine:
    def __init__(self, path: str) -> None:
        self.path = path
        self.is_tofu = any("tofu" in os.path.basename(each) for each in (path, os.path.realpath(path)))
        self.product = "OpenTofu" if self.is_tofu else "Terraform"
        self.command = "tofu" if self.is_tofu else "terraform"


def find_engine() -> Engine:
    """`TRUEPLAN_ENGINE`, else terraform, else tofu."""
    chosen = os.environ.get("TRUEPLAN_ENGINE")
    for name in [chosen] if chosen else ["terraform", "tofu"]:
        if path := find_program(name):
            return Engine(path)
    if chosen:
        raise UserError(
            f"TRUEPLAN_ENGINE is {chosen!r}, and no engine of that name or path can be run.",
            "Set it to the name or path of terraform or tofu, or unset it.",
        )
    raise UserError(
        "Neither terraform nor tofu is on PATH.",
        "Install one of them, or set TRUEPLAN_ENGINE to its path.",
    )


def find_program(name: str) -> str | None:
    """The absolute path of a program, passing over anything that would call trueplan again."""
    folders = [""] if os.path.dirname(name) else os.get_exec_path()
    suffixes = ("", ".exe") if os.name == "nt" else ("",)
    for folder in folders:
        for suffix in suffixes:
            path = os.path.abspath(os.path.join(folder, name + suffix))
            if os.path.isfile(path) and os.access(path, os.X_OK) and not is_trueplan(path):
                return _unwrapped(path)
    return None


def is_trueplan(path: str) -> bool:
    """Whether a file is a shim, or the `trueplan` command under any name."""
    try:
        with open(path, "rb") as file:
            head = file.read(_SHIM_HEAD)
    except OSError:
        return False
    is_script = head.startswith(b"#!") and (SHIM_MARK.encode() in head or b"trueplan.cli.main" in head)
    return is_script or os.path.realpath(path) == os.path.realpath(sys.argv[0])


def _unwrapped(path: str) -> str:
    """The setup-terraform and setup-opentofu actions put a script that changes exit codes in front."""
    real = f"{path}-bin"
    installed_in = (os.environ.get("TERRAFORM_CLI_PATH"), os.environ.get("TOFU_CLI_PATH"))
    return real if os.path.dirname(path) in installed_in and os.path.isfile(real) else path
