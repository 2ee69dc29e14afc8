"""Writes docstrings and imports for generated modules."""

import ast
import sys
import textwrap
from collections.abc import Mapping, Sequence

_LINE_WIDTH = 88
_QUOTES = '"""'


def docstring(text: str, indent: int = 0) -> str:
    """Write a document's text as a literal for use at `indent`, or nothing for no text."""
    width = _LINE_WIDTH - indent - 2 * len(_QUOTES)
    lines = []
    for paragraph in text.strip().split("\n\n"):
        escaped = _escape(" ".join(paragraph.split()))
        wrapped = textwrap.wrap(
            escaped, width, break_long_words=False, break_on_hyphens=False
        )
        if wrapped:
            lines += [*wrapped, ""]
    if not lines:
        return ""
    if len(lines) > 2:  # The last, empty line is for the closing quotes.
        body = f"\n{' ' * indent}".join(lines)
    else:
        body = lines[0] + " " if lines[0].endswith('"') else lines[0]
    return _QUOTES + body + _QUOTES


def _escape(text: str) -> str:
    text = text.replace("\\", "\\\\")
    if not text.isprintable():
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return text.replace(_QUOTES, r"\"\"\"")


def imports(used: set[str], candidates: Mapping[str, Sequence[str]]) -> str:
    """Write import lines for the candidates that are used, in isort's order."""
    standard: list[str] = []
    third_party: list[str] = []
    local: list[str] = []
    for module in sorted(candidates):
        members = sorted(used.intersection(candidates[module]), key=_isort_key)
        if not members:
            continue
        line = f"from {module} import {', '.join(members)}"
        if module.startswith("."):
            local.append(line)
        elif module.partition(".")[0] in sys.stdlib_module_names:
            standard.append(line)
        else:
            third_party.append(line)
    sections = ("\n".join(each) for each in (standard, third_party, local) if each)
    return "\n\n".join(sections)


def _isort_key(name: str) -> tuple[bool, bool, str]:
    """Constants come first, then classes, and then the rest."""
    return not name.isupper(), not name[0].isupper(), name.lower()


def used_names(source: str) -> set[str]:
    """The names that a module reads or exports."""
    used = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                used.add(name)
            case ast.Assign(targets=[ast.Name(id="__all__")], value=exported):
                used.update(ast.literal_eval(exported))
    return used
