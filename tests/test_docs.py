"""Keeps the links, paths, rule ids and printed tables of the docs current."""

import re
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT
from tests.support.generating import uhpkit

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
RULE = r"\b(?:VER|AUTH|ERR|HARN|TASK|STRM|SESS|FILE|PLUG|ENV|MEM|NEW|GAP|INPUT|RESUME|BRANCH|HIST|HKEY|RETIRE|ETAG)-\d+\b"
CODE_FOLDERS = ("cli", "generator", "runtime", "spec", "templates", "tests")
FOLDERS = "|".join([*CODE_FOLDERS, "deploy", "examples", "generated", "scripts"])
REPOSITORY_PATH = rf"(?<![\w/.-])(?:{FOLDERS})/[\w/.*-]*\w"


def local_links(page):
    """The targets of a page's links, apart from those on the web."""
    targets = [
        child.attrs["href"]
        for token in MarkdownIt("js-default").parse(page.read_text())
        for child in token.children or []
        if child.type == "link_open"
    ]
    return [target for target in targets if "://" not in target]


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    tokens = MarkdownIt().parse(page.read_text())
    headings = [
        text.content for tag, text in pairwise(tokens) if tag.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_cited_rule_is_defined():
    rules = ROOT / "docs" / "rules.md"
    defined = set(re.findall(rf"^\| ({RULE}) \|", rules.read_text(), re.MULTILINE))
    cited = {
        rule
        for folder in (*CODE_FOLDERS, "docs")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".md", ".yaml", ".jinja")
        for rule in re.findall(RULE, file.read_text())
    }
    assert cited and cited <= defined


def test_the_table_of_operations_is_current():
    page = (ROOT / "docs" / "versions.md").read_text()
    assert page.endswith(f"\n\n{uhpkit('spec', 'list', '--operations').stdout}")


def test_the_table_of_plugin_rules_is_current():
    page = (ROOT / "docs" / "plugin-rules.md").read_text()
    assert uhpkit("plugin", "rules").stdout in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in local_links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link for link in local_links(README)}
    assert set(PAGES) - linked == {README}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_paths_into_the_repository_exist(page):
    paths = re.findall(REPOSITORY_PATH, page.read_text())
    missing = [path for path in paths if not list(ROOT.glob(path.replace("DATE", "*")))]
    assert missing == []
