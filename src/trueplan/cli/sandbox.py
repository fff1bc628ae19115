"""`trueplan sandbox`: run a local Azure Resource Manager until interrupted."""

import argparse
import json
import shlex
import signal
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trueplan.sandbox import Request


def run(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    from trueplan.sandbox import Sandbox

    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with Sandbox(options.port) as sandbox:
        for namespace in options.unregistered:
            sandbox.set_registered(namespace, False)
        sandbox.set_latency(options.latency / 1000)
        if not options.quiet:
            sandbox.observe(_print_request)
        environment = sandbox.environment()
        exports = "\n".join(f"export {name}={shlex.quote(value)}" for name, value in environment.items())
        print(json.dumps(environment) if options.json else exports, flush=True)
        print(
            f"\nListening at {sandbox.url}. Set these variables in another shell. Ctrl-C stops it.",
            file=sys.stderr,
        )
        stopped.wait()
    return 0


def _print_request(request: "Request") -> None:
    from urllib.parse import quote

    # Quoted, so that a path cannot carry control characters to the terminal.
    print(request.status, request.method, quote(request.path, safe="/;=()"), file=sys.stderr, flush=True)


def _milliseconds(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of milliseconds")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="trueplan sandbox",
        description="Start a local Azure Resource Manager over HTTPS on loopback, and print the environment "
        "that points azurerm at it. Requests are logged to standard error. Nothing is kept after it stops.",
    )
    parser.add_argument("--port", type=int, default=0, help="the port to listen on (default: any free one)")
    parser.add_argument("--json", action="store_true", help="print the environment as one line of JSON")
    parser.add_argument("--quiet", action="store_true", help="do not log requests")
    parser.add_argument("--latency", type=_milliseconds, default=0, metavar="MS", help="delay every answer")
    parser.add_argument(
        "--unregistered",
        action="append",
        default=[],
        metavar="NAMESPACE",
        help="start with this namespace unregistered (repeatable; all others are registered)",
    )
    return parser
