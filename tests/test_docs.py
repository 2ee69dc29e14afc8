import re

from tests.support import ROOT
from tests.support.generating import uhpkit

RULE = r"\b(?:VER|AUTH|ERR|HARN|TASK|STRM|SESS|FILE|PLUG|ENV|MEM|NEW|GAP)-\d+\b"


def test_every_cited_rule_is_defined():
    rules = ROOT / "docs" / "rules.md"
    defined = set(re.findall(rf"^\| ({RULE}) \|", rules.read_text(), re.MULTILINE))
    cited = {
        rule
        for folder in (
            "cli",
            "docs",
            "generator",
            "runtime",
            "spec",
            "templates",
            "tests",
        )
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".md", ".yaml", ".jinja")
        for rule in re.findall(RULE, file.read_text())
    }
    assert cited and cited <= defined


def test_the_table_of_operations_is_current():
    page = (ROOT / "docs" / "upgrading.md").read_text()
    assert page.endswith(f"\n\n{uhpkit('spec', 'list', '--operations').stdout}")


def test_the_table_of_plugin_rules_is_current():
    assert (
        uhpkit("plugin", "rules").stdout in (ROOT / "docs" / "plugins.md").read_text()
    )
