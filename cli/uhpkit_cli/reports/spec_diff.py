"""Prints the changes between two versions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from uhpkit_cli import terminal
from uhpkit_gen.diff import SEVERITIES, SpecChange

FORMATS = ("text", "markdown", "json")

# An underscore between letters is only text; `://` and `www.` would start a link.
_MARKUP = re.compile(
    r"[\\`*\[\]<>&~|#@$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE
)


def show(changes: Sequence[SpecChange], form: str = "text") -> None:
    """Print changes in one of the `FORMATS`, followed in text by their counts."""
    if form == "json":
        terminal.say_json({"changes": [asdict(each) for each in changes]})
        return
    for line in (
        _markdown_lines(changes) if form == "markdown" else _text_lines(changes)
    ):
        terminal.say(line)
    counts = Counter(each.severity for each in changes)
    terminal.say(", ".join(f"{counts[each]} {each}" for each in SEVERITIES) + ".")


def _text_lines(changes: Sequence[SpecChange]) -> Iterator[str]:
    for tag in dict.fromkeys(each.tag for each in changes):
        yield tag
        for each in (change for change in changes if change.tag == tag):
            has_own_name = each.python not in (None, each.location)
            python = f"  [{each.python}]" if has_own_name else ""
            yield f"  {each.severity:<9}  {each.location}: {each.message}{python}"
        yield ""


def _code_span(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _escape_start_of_item(text: str) -> str:
    """Escape text, and also what would open a list or a block of code at its start."""
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", _escape(text).lstrip())


def _markdown_lines(changes: Sequence[SpecChange]) -> Iterator[str]:
    for severity in dict.fromkeys(each.severity for each in changes):
        yield f"### {severity.title()}"
        yield ""
        for each in (change for change in changes if change.severity == severity):
            python = f" ({_code_span(each.python)})" if each.python else ""
            where = f"{_escape_start_of_item(each.tag)}, {_code_span(each.location)}"
            yield f"- {where}: {_escape(each.message)}{python}"
        yield ""
