import json
import re
import shlex
from dataclasses import replace
from html import unescape

import pytest
from markdown_it import MarkdownIt

from trueplan.model.finding import Finding, LostWith, Severity
from trueplan.quoting import shell_flag, toml_string
from trueplan.report import Result, render
from trueplan.settings_file import load_settings

READ_BY_PEOPLE = pytest.mark.parametrize("format", ["text", "markdown"])


def lost(address, root="t.parent"):
    remedy = f"Add {shell_flag('replace', address)}. Or waive address = {toml_string(address)} for now."
    message = f"It goes with {root}."
    return Finding("lost-child", Severity.ERROR, address, message, remedy, LostWith(root, root, True))


def shown(findings, format):
    """What the reader sees, and can copy."""
    text = render([Result("p", findings)], format)
    return text if format == "text" else unescape(re.sub("<.*?>", "", MarkdownIt().render(text)))


@READ_BY_PEOPLE
def test_one_remedy_can_be_pasted_for_all_resources(format, tmp_path):
    addresses = ["t.a", "t.ab", 't.b["it\'s  `x`"]', 't.b["::error::x"]', 'module.m["a b"].t.c[0]']
    text = shown(list(map(lost, addresses)), format)
    assert text.count("It goes with") == 1
    ((flags, waived),) = re.findall(r"Remedy: Add (.*)\. Or waive (.*) for now", text)
    assert shlex.split(flags) == [f"-replace={each}" for each in addresses]
    (tmp_path / ".trueplan.toml").write_text(f'[[waiver]]\nrule = "lost-child"\nreason = "r"\n{waived}')
    assert [each.address for each in load_settings(tmp_path).waivers] == addresses


@READ_BY_PEOPLE
@pytest.mark.parametrize("parent", ["t.parent", "t.parent[{}]"])
def test_thousands_of_lost_children_take_a_screen(format, parent):
    text = shown([lost(f"t.child[{n}]", parent.format(n)) for n in range(2000)], format)
    assert len(text.splitlines()) < 25
    assert "t.child[*] (2000 instances)" in text
    assert "likewise for 1900 more" in text
    assert 'address = "t.child" for now' in text


def test_formats_for_programs_keep_every_finding():
    results = [Result("p", [lost(f"t.child[{n}]") for n in range(30)])]
    assert len(json.loads(render(results, "json"))["findings"]) == 30
    (run,) = json.loads(render(results, "sarif", descriptions={"lost-child": "Short.\n\nLong\ntext."}))[
        "runs"
    ]
    assert len(run["results"]) == 30
    (rule,) = run["tool"]["driver"]["rules"]
    assert (rule["shortDescription"]["text"], rule["fullDescription"]["text"]) == (
        "Short.",
        "Short. Long text.",
    )


@pytest.mark.parametrize(
    "other", [{"severity": Severity.WARNING}, {"message": "Other."}, {"remedy": "Write to = t.b there."}]
)
def test_different_causes_and_remedies_stay_apart(other):
    assert shown([lost("t.a"), replace(lost("t.b"), **other)], "text").count("[lost-child]") == 2


@READ_BY_PEOPLE
def test_each_resource_keeps_its_snippet(format):
    findings = [replace(lost(each), snippet=f"moved {{\n  to = {each}\n}}") for each in ("t.a", "t.b")]
    assert re.findall(r"moved \{\n +to = (\S+)\n *\}", shown(findings, format)) == ["t.a", "t.b"]


@READ_BY_PEOPLE
def test_a_failed_read_is_not_clean(format):
    text = shown([Finding("lock-conflict", Severity.NOTE, "", "No answer.", unchecked=True)], format)
    assert "partly checked" in text
    assert "clean" not in text
