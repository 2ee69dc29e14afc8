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
    r"(?:(?P<anchor>\$\{?(?:CLAUDE_)?SKILL_DIR\}?\"?/)|(?<![\w./-])(?:\./)?(?=scripts/))"
    r"(?P<path>[\w./-]{1,200}\.(?:py|sh|[cm]?js|ts|ps1|rb))\b"
)
_RUN = re.compile(
    r"(?:\b(?:[Rr]un|[Ee]xecute|python3?|bash|sh|node|pwsh)[ ]+[`\"']?|[\r\n][ ]*)\Z"
)
_MAKE = (
    r"\b(?:(?:creat|generat|sav|produc|mak|writ)(?:e[sd]?|ing)|written|copy|copied"
    r"|(?:add|scaffold|download)(?:s|ed|ing)?)\b"
)
_PLACE = (
    r"(?:repo|repository|project|workspace|codebase|checkout|app|working directory)"
)
# Words near a script's path that show that it need not be in the package.
_MAY_BE_ABSENT = re.compile(
    r"\b(?:if|when|where|unless)\b.{0,80}"
    r"\b(?:exists?|present|available|there|has|have|found|provide[sd]|missing)\b"
    r"|\boptional|\bfor (?:example|instance)|\be\.g\.|\bsuch as\b"
    rf"|{_MAKE} (?:[\w-]+ ){{0,3}}(?:script|helper|wrapper|following|this|it)\b"
    rf"|{_MAKE},? (?:and |then )+(?:run|execute)\b",
    re.IGNORECASE,
)
_IS_ELSEWHERE = re.compile(
    rf"\buser['’]s\b|\b(?:your|their|target) (?:\w+ )?{_PLACE}\b|\b{_PLACE}(?:['’]s| root)\b"
    rf"|\b(?:in|from|at|inside|within|of) (?:the|this|that|a) (?:\w+ )?{_PLACE}\b|\bcd ",
    re.IGNORECASE,
)
_IS_MADE = re.compile(
    rf"(?:{_MAKE}|\b(?:cp|mv|tee|touch|curl|put|new)\b)(?:(?!\. ).){{0,80}}\0| >+ ?\"?\0"
    rf"|\0\W{{0,3}}(?:\w+ ){{0,4}}{_MAKE}(?<=ed|en)",
    re.IGNORECASE,
)
_CHARACTERS_BEFORE, _CHARACTERS_AFTER = 400, 200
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
    text, tree = file.text, file.reader.tree
    if "scripts/" not in text and "SKILL_DIR" not in text:
        return
    # With no scripts of its own, a skill means those of the user's project.
    has_scripts = not trees.leads_nowhere(tree, trees.join(folder, "scripts"))
    missing: dict[str, int] = {}
    excused = set()
    for found in _SCRIPT.finditer(text, start):
        path, is_anchored = found["path"], bool(found["anchor"])
        if path in excused or not (is_anchored or has_scripts):
            continue
        places = [trees.join(folder, path), *([] if is_anchored else [path])]
        if not all(trees.leads_nowhere(tree, each) for each in places):
            continue
        is_run = _RUN.search(text, max(0, found.start() - 40), found.start())
        nearby = _text_near(found, start)
        if (
            _STAND_IN.search(f"/{path}")
            or _MAY_BE_ABSENT.search(nearby)
            or (not is_anchored and _IS_ELSEWHERE.search(nearby))
            or (not is_run and _IS_MADE.search(nearby))
        ):
            excused.add(path)
        elif is_run or is_anchored:
            missing.setdefault(path, found.start("path"))
    yield from (each for each in missing.items() if each[0] not in excused)


def _text_near(found: re.Match[str], body_start: int) -> str:
    """Return what leads up to a path in its section, a NUL for it, and its paragraph's rest."""
    text = found.string
    before = text[max(body_start, found.start() - _CHARACTERS_BEFORE) : found.start()]
    after = text[found.end() : found.end() + _CHARACTERS_AFTER]
    in_section = re.split(r"\n#{2,6} ", before)[-1]
    in_paragraph = re.split(r"\n\s*\n", after)[0]
    return " ".join(f"{in_section}\0{in_paragraph}".split())
