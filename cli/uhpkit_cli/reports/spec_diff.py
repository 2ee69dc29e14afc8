"""Prints the changes between two versions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from uhpkit_cli import terminal
from uhpkit_gen.diff.changes import SEVERITIES, Change

FORMATS = ("text", "markdown", "json")

# An underscore between letters is only text; `://` and `www.` would start a link.
_MARKUP = re.compile(
    r"[\\`*\[\]<>&~|#@$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE
)


def show(changes: Sequence[Change], form: str = "text") -> None:
    if form == "json":
        terminal.say_json({"changes": [asdict(each) for each in changes]})
        return
    for line in _markdown(changes) if form == "markdown" else _text(changes):
        terminal.say(line)
    counts = Counter(each.severity for each in changes)
    terminal.say(", ".join(f"{counts[each]} {each}" for each in SEVERITIES) + ".")


def _text(changes: Sequence[Change]) -> Iterator[str]:
    for tag in dict.fromkeys(each.tag for each in changes):
        yield tag
        for each in (change for change in changes if change.tag == tag):
            python = (
                "" if each.python in (None, each.location) else f"  [{each.python}]"
            )
            yield f"  {each.severity:<9}  {each.location}: {each.message}{python}"
        yield ""


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _opening(text: str) -> str:
    """At the start of an item, these would open a list or a block of code."""
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", _plain(text).lstrip())


def _markdown(changes: Sequence[Change]) -> Iterator[str]:
    for severity in dict.fromkeys(each.severity for each in changes):
        yield from (f"### {severity.title()}", "")
        for each in (change for change in changes if change.severity == severity):
            python = f" ({_code(each.python)})" if each.python else ""
            where = f"{_opening(each.tag)}, {_code(each.location)}"
            yield f"- {where}: {_plain(each.message)}{python}"
        yield ""
