"""The two ways in which a user can hand the engine another azurerm than the locked one."""

import json
import re
from collections.abc import Mapping
from typing import Any

from trueplan.engine.cliconfig import cli_configuration_files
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
    for path in cli_configuration_files(environment, tofu=tofu):
        try:
            text = _COMMENT.sub(lambda match: match[1] or "", path.read_text(errors="replace"))
        except OSError:
            continue
        if any(_AZURERM_KEY.search(block) for block in _DEV_OVERRIDES.findall(text)):
            return f"dev_overrides in {path}"
    return None
