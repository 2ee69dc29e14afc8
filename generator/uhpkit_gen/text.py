"""Writes Python source in which a document's text stays text."""

import ast
import sys
import textwrap
from collections.abc import Mapping, Sequence

_WIDTH = 88


def docstring(text: str, indent: int = 0) -> str:
    """A literal for use at `indent`, or nothing for no text."""
    lines = []
    for paragraph in text.strip().split("\n\n"):
        escaped = "".join(
            each if each.isprintable() and each != "\\" else repr(each)[1:-1]
            for each in " ".join(paragraph.split())
        ).replace('"""', r"\"\"\"")
        width = _WIDTH - indent - 6
        wrapped = textwrap.wrap(
            escaped, width, break_long_words=False, break_on_hyphens=False
        )
        lines += [*wrapped, ""] if wrapped else []
    body = f"\n{' ' * indent}".join(lines[:-1])
    if len(lines) > 2:
        body += f"\n{' ' * indent}"
    elif body.endswith('"'):
        body += " "
    return f'"""{body}"""' if body else ""


def _used_names(source: str) -> set[str]:
    used = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                used.add(name)
            case ast.Assign(targets=[ast.Name(id="__all__")], value=exported):
                used.update(ast.literal_eval(exported))
    return used


def _member_order(name: str) -> tuple[int, str]:
    return (0 if name.isupper() else 1 if name[0].isupper() else 2, name.lower())


def imports(source: str, candidates: Mapping[str, Sequence[str]]) -> str:
    """Import lines for the candidates that `source` uses, in isort's order."""
    used = _used_names(source)
    sections: dict[int, list[str]] = {0: [], 1: [], 2: []}
    for module in sorted(candidates):
        members = sorted(used.intersection(candidates[module]), key=_member_order)
        is_standard = module.split(".")[0] in sys.stdlib_module_names
        section = 2 if module.startswith(".") else 0 if is_standard else 1
        if members:
            sections[section].append(f"from {module} import {', '.join(members)}")
    return "\n\n".join("\n".join(lines) for lines in sections.values() if lines)
