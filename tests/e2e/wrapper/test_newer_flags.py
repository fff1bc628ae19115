"""Flags of engines that are newer than those we can install. A script adds them to a real engine."""

import json
import shlex
from pathlib import Path

from tests.support.programs import script

# As OpenTofu 1.12 does, it empties the file of -json-into, and has -suppress-forget-errors only for apply.
NEWER = """
for word; do
  shift
  case "$word" in
    -json-into=*) into=${word#*=} ;;
    -suppress-forget-errors) [ "$command" = apply ] && touch suppressed || exit 1 ;;
    *) command=${command:-$word}; set -- "$@" "$word" ;;
  esac
done
[ -n "$into" ] || exec ENGINE "$@"
shift
exec ENGINE "$command" -json "$@" > "$into"
"""


def test_json_into_gets_the_events_of_one_run(light):
    ws = light()
    engine = script(
        Path(ws.env["HOME"], "terraform"), NEWER.replace("ENGINE", shlex.quote(str(ws.stock.path)))
    )
    env = {"TRUEPLAN_ENGINE": str(engine)}

    def kinds(text):
        return [(each["type"], each.get("changes")) for each in map(json.loads, text.splitlines())]

    stock = [kinds(ws.stock(command, "-auto-approve", "-json").stdout) for command in ("apply", "destroy")]

    ws.trueplan("apply", "-auto-approve", "-json-into", "events", env=env)
    assert kinds((ws.directory / "events").read_text()) == stock[0]
    ws.trueplan("destroy", "-auto-approve", "-json-into=events", "-suppress-forget-errors", env=env)
    assert kinds((ws.directory / "events").read_text()) == stock[1]
    assert (ws.directory / "suppressed").exists()

    refused = ws.trueplan("apply", "-auto-approve", "-json-into=missing/events", env=env, code=1)
    assert "Give -json-into a file in a writable folder" in refused.text
