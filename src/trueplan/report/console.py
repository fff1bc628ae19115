"""Prints a report on whatever the stream can show."""

import os
import sys
from typing import TextIO

from trueplan.report.loss_trees import ASCII_TREE
from trueplan.report.plain import plain


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    # The old Windows console prints escape sequences as text.
    capable = "WT_SESSION" in os.environ if os.name == "nt" else os.environ.get("TERM") != "dumb"
    return capable and stream.isatty()


def printable(text: str) -> str:
    """Text from a user's files, made plain and fit for standard output."""
    return encodable(plain(text), sys.stdout.encoding)


def encodable(text: str, encoding: str) -> str:
    """The text with an ASCII tree and escapes, if a code page such as Windows-1252 lacks its characters."""
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(ASCII_TREE).encode(encoding, "backslashreplace").decode(encoding)
    return text
