"""Patches as one unified diff that `git apply` and `patch -p1` take."""

import difflib
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from trueplan.fix.patch import Patch
from trueplan.hcl.strings import unquote
from trueplan.model.plan import Plan
from trueplan.model.values import leaves

_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)+"')
_CREDENTIAL = re.compile("secret|password|token|certificate")


def diff(patches: list[Patch], plan: Plan) -> bytes:
    """It has no context lines if they would show a secret that the configuration writes out."""
    text = _unified(patches, context=3)
    shown = {unquote(each) for each in _QUOTED.findall(text.decode(errors="replace"))}
    return _unified(patches, context=0) if shown and any(_secrets_among(shown, plan)) else text


def _unified(patches: list[Patch], context: int) -> bytes:
    lines: list[bytes] = []
    for patch in patches:
        name = _name(patch.path)
        old, new = io.BytesIO(patch.old).readlines(), io.BytesIO(patch.new).readlines()
        lines += difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name, n=context)
    return b"".join(
        each if each.endswith(b"\n") else each + b"\n\\ No newline at end of file\n" for each in lines
    )


def _name(path: Path) -> bytes:
    try:
        name = Path(os.path.relpath(path)).as_posix()
    except ValueError:  # On Windows, there is no relative path to another drive.
        name = path.as_posix()
    # A tab tells `patch` where a name with spaces ends.
    return os.fsencode(f"{name}\t" if " " in name else name)


def _secrets_among(shown: set[str], plan: Plan) -> Iterator[str]:
    for change in plan.changes:
        for path, value in (*leaves(change.before), *leaves(change.after)):
            if value in shown and change.is_sensitive(path):
                yield value
    for provider in plan.providers.values():
        for path, value in leaves(provider.values or {}):
            if value in shown and _CREDENTIAL.search(str(path[0])):
                yield value
