"""Finds the links and bundled scripts in a SKILL.md that lead nowhere.

Instructions often speak of the user's own files, and show examples. So a path is reported only
where it must be one of the skill's own.
"""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from uhpkit._plugins import trees
from uhpkit._plugins.reading import PackageFile

_LINK = re.compile(
    r"(?:\]\(|^[ ]{0,3}\[[^]^\r\n]{1,200}\]:)[ ]*+(?:<([^<>\r\n]++)>|([^\s()<>]++))",
    re.MULTILINE,
)
_NOT_A_PATH = re.compile(r"^([\w+.-]+:|[/~])|[{}$*\[\]|]|\.\.\.|path/to|^[^./]*$")
_SCRIPT = re.compile(
    r"(?:\b(?:[Rr]un|[Ee]xecute|python3?|bash|sh|node|pwsh)[ ]+[`\"']?|^[ ]*)"
    r"(?:\./)?(scripts/[\w./-]{1,200}\.(?:py|sh|[cm]?js|ts|ps1|rb))\b",
    re.MULTILINE,
)
_STAND_IN = re.compile(r"/(foo|bar|example|my|your|name|script|x+)[._-]", re.IGNORECASE)


def check(file: PackageFile, body_start: int) -> None:
    """Report what the body of a SKILL.md refers to, and the package lacks."""
    folder = posixpath.dirname(file.path)
    reported = set()
    for path, offset in _dead_links(file, folder, body_start):
        if path not in reported:
            reported.add(path)
            file.report("skill-link", f"links to {path!r}, which is not there", offset)
    for path, offset in _missing_scripts(file, folder, body_start):
        if path not in reported:
            reported.add(path)
            file.report("skill-script", f"runs {path!r}, which is not there", offset)


def _path_in(target: str) -> str:
    return unquote(re.split(r"[#?]", target)[0])


def _dead_links(file: PackageFile, folder: str, start: int) -> list[tuple[str, int]]:
    found = []
    for link in _LINK.finditer(file.text, start):
        group = link.lastindex or 0
        path = _path_in(link[group])
        if _NOT_A_PATH.search(path):
            continue
        if trees.leads_nowhere(file.reader.tree, trees.join(folder, path)):
            found.append((path, link.start(group)))
    if not found:
        return []
    real = set(map(_path_in, _link_targets(file.text[start:])))
    return [each for each in found if each[0] in real]


def _link_targets(markdown: str) -> Iterator[str]:
    """Yield the targets of true links, and not of those in code or in comments."""
    from markdown_it import MarkdownIt  # Slow to import, and most skills never need it.

    for block in MarkdownIt().parse(markdown):
        for token in block.children or ():
            target = token.attrs.get("href") or token.attrs.get("src")
            if target:
                yield str(target)


def _missing_scripts(
    file: PackageFile, folder: str, start: int
) -> Iterator[tuple[str, int]]:
    tree = file.reader.tree
    if "scripts/" not in file.text:
        return
    # With no scripts of its own, a skill means those of the user's project.
    if trees.leads_nowhere(tree, trees.join(folder, "scripts")):
        return
    for found in _SCRIPT.finditer(file.text, start):
        path = found[1]
        if _STAND_IN.search(path):
            continue
        if all(trees.leads_nowhere(tree, p) for p in (trees.join(folder, path), path)):
            yield path, found.start(1)
