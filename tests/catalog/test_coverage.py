import subprocess
import sys
from pathlib import Path

from trueplan.catalog.coverage import page
from trueplan.settings import RULE_NAMES

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_is_not_stale():
    command = [sys.executable, "-m", "trueplan.catalog.coverage"]
    generated = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    stored = (DOCS / "coverage.md").read_text(encoding="utf-8")

    assert stored == generated, "Run: python -m trueplan.catalog.coverage > docs/coverage.md"


def test_every_rule_has_a_section_that_links_to_its_page():
    for name in RULE_NAMES:
        assert f"## [{name}](rules/{name}.md)" in page()
        assert (DOCS / "rules" / f"{name}.md").is_file()
