"""The two ways in which a user can hand the engine another azurerm than the locked one."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from trueplan.engine.handover import REATTACH
from trueplan.errors import UserError

_SOURCE = r'(?:(?:[^"/]+/)?hashicorp/)?azurerm'
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|#[^\n]*|//[^\n]*|/\*.*?\*/', re.DOTALL)
# The CLI configuration is HCL 1 or JSON, in which keys may be quoted.
_DEV_OVERRIDES = re.compile(r'dev_overrides"?\s*[:=]?\s*\{([^}]*)\}')
_AZURERM_KEY = re.compile(rf'(?:"{_SOURCE}"|(?<!\S)azurerm)\s*[:=]', re.IGNORECASE)


def own_reattachments(environment: Mapping[str, str]) -> dict[str, Any]:
    try:
        entries = json.loads(environment.get(REATTACH) or "{}")
    except ValueError:
        entries = None
    if not isinstance(entries, dict):
        raise UserError(f"{REATTACH} is not a JSON object.", "Correct it, or unset it.")
    return entries


def overridden_by(environment: Mapping[str, str], *, tofu: bool) -> str | None:
    """What replaces the locked azurerm provider, in words, if anything does."""
    if any(re.fullmatch(_SOURCE, source, re.IGNORECASE) for source in own_reattachments(environment)):
        return REATTACH
    for path in _cli_configuration_files(environment, tofu=tofu):
        try:
            text = _COMMENT.sub(lambda match: match[1] or "", path.read_text(errors="replace"))
        except OSError:
            continue
        if any(_AZURERM_KEY.search(block) for block in _DEV_OVERRIDES.findall(text)):
            return f"dev_overrides in {path}"
    return None


def _cli_configuration_files(environment: Mapping[str, str], *, tofu: bool) -> Iterator[Path]:
    if chosen := environment.get("TF_CLI_CONFIG_FILE") or environment.get("TERRAFORM_CONFIG"):
        yield Path(chosen)
        return
    home = Path(environment.get("HOME") or "/")
    main, folders = [home / ".terraformrc"], [home / ".terraform.d"]
    if tofu:
        main.insert(0, home / ".tofurc")
        if xdg := environment.get("XDG_CONFIG_HOME"):
            main.append(Path(xdg, "opentofu", "tofurc"))
            folders.append(Path(xdg, "opentofu"))
    try:
        yield from [path for path in main if path.is_file()][:1]
        for folder in folders:
            yield from (*folder.glob("*.tfrc"), *folder.glob("*.tfrc.json"))
    except OSError:
        return
