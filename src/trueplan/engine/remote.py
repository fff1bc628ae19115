"""Whether a run executes on HCP Terraform or Terraform Enterprise, where no relay can reach it."""

import json
from collections.abc import Mapping
from pathlib import Path

from trueplan.hcl.modules import data_directory


def runs_remotely(root: Path, environment: Mapping[str, str]) -> str | None:
    """Why this run counts as remote, as a clause; None if it executes here."""
    try:
        backend = json.loads((data_directory(root) / "terraform.tfstate").read_bytes())["backend"]["type"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if backend not in ("cloud", "remote") or environment.get("TF_FORCE_LOCAL_BACKEND"):
        return None
    return f"this run executes remotely, through the `{backend}` backend"
