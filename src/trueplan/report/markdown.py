"""The report for a pull request comment or a job summary."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from trueplan.model.finding import Finding, LostWith, Severity
from trueplan.report.family import families, tree
from trueplan.report.plain import plain
from trueplan.report.result import Result, by_severity, counted, place, summary, unchecked
from trueplan.report.spelling import spellings

# GitHub takes 65,536 characters in a comment. The rest is left for a tool's own heading.
MAX_BYTES = 60_000
_MAX_TREE_LINES = 50

# A rule's own code span with the punctuation around it, or a setting such as `a = 1`, or a word.
_TOKEN = re.compile(r"(\(?)`([^`]+)`([).,;:]*)(?!\S)|(?:\w+ = )?\S+")
_ORDINARY = re.compile(r"""[("]?[^\W_]+(?:['-][^\W_]+)*[)"]?""")
_RISKY = re.compile(r"[`<]|\]\(")


def render(results: list[Result]) -> str:
    head = f"### trueplan\n\n{summary(results)}\n\n"
    sentences = "".join(f"- {_prose(each)}\n" for each in unchecked(results))
    foot = f"<details><summary>Not checked</summary>\n\n{sentences}\n</details>\n" if sentences else ""

    # Failures and errors get the room first, whichever plan they are in.
    entries = [(index, *entry) for index, result in enumerate(results) for entry in _entries(result)]
    room = MAX_BYTES - len((head + foot + _omitted(len(entries))).encode())
    sections: dict[int, str] = {}
    shown = 0
    for index, _, text in sorted(entries, key=lambda entry: entry[1]):
        addition = text if index in sections else f"#### {_code(results[index].name)}\n\n{text}"
        if (size := len(addition.encode())) <= room:
            sections[index] = sections.get(index, "") + addition
            room -= size
            shown += 1
    body = "".join(sections[index] for index in sorted(sections))
    return (head + body + _omitted(len(entries) - shown) + foot).rstrip("\n") + "\n"


def _omitted(number: int) -> str:
    advice = "left out to fit a comment. The text and JSON formats list everything."
    return f"**{counted(number, 'more finding')}** {advice}\n\n" if number else ""


def _entries(result: Result) -> Iterator[tuple[int, str]]:
    """Each piece of a plan's section, with its rank: the lower, the more it matters."""
    if result.error is not None:
        yield -1, f"**Could not check:** {_prose(result.error)}\n\n"
    findings = by_severity(result.findings)
    undrawn = families(findings)
    for finding in findings:
        drawing = ""
        if isinstance(finding.detail, LostWith) and (members := undrawn.pop(finding.detail.root, None)):
            lines = tree(finding.detail.root, members)
            drawn = [*islice(lines, _MAX_TREE_LINES), *("..." for _ in islice(lines, 1))]
            drawing = f"Deleted together:\n\n{_block(drawn)}"
        yield list(Severity).index(finding.severity), drawing + _finding(finding)


def _finding(finding: Finding) -> str:
    heading = f"**{finding.severity.capitalize()}** `{finding.rule}`"
    if finding.address:
        heading += f" in {_code(finding.address)}"
    if where := place(finding):
        heading += f" ({_code(where)})"
    remedy = f"> Remedy: {_prose(finding.remedy)}\n\n" if finding.remedy else ""
    return f"{heading}: {_prose(finding.message)}\n\n{_block(spellings(finding))}{remedy}"


def _prose(text: str) -> str:
    """Anything but an ordinary word becomes code, where links, mentions and emoji do not work."""

    def token(match: re.Match[str]) -> str:
        if match[2]:
            return f"{match[1]}{_span(match[2])}{match[3]}"
        word = match[0].rstrip(".,;:") or match[0]
        return match[0] if _ORDINARY.fullmatch(word) else _span(word) + match[0][len(word) :]

    return _TOKEN.sub(token, plain(text))


def _code(text: str) -> str:
    return _span(plain(text))


def _span(text: str) -> str:
    if text.strip() and not _RISKY.search(text):
        return f"`{text}`"
    return f"<code>{_entities(text)}</code>"


def _block(lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    if not text:
        return ""
    if _RISKY.search(text):
        return f"<pre>\n{_entities(text)}\n</pre>\n\n"
    return f"```text\n{text}\n```\n\n"


def _entities(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", text)
