"""The output formats of `plugin validate`. In each, a package's text stays text."""

import json
import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from uhpkit._plugins.rules import RULES
from uhpkit.plugins import Diagnostic, Package
from uhpkit_cli.terminal import printable

_FIELDS = (
    "rule",
    "severity",
    "file",
    "line",
    "column",
    "message",
    "hint",
    "section",
    "skipped",
)


def _file(package: Package, found: Diagnostic) -> str:
    return Path(package.path, found.file).as_posix()


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def _verdict(package: Package) -> str:
    if not package.loads:
        return "does not load"
    skills = ", ".join(each.name for each in package.skills) or "none"
    servers = ", ".join(sorted(package.mcp_servers)) or "none"
    state = "conforms" if package.conforms else "loads, but does not conform"
    return f"{state} (skills: {skills}; MCP servers: {servers})"


def text(packages: Sequence[Package]) -> Iterator[str]:
    for package in packages:
        for found in package.diagnostics:
            place = f"{_file(package, found)}:{found.line}:{found.column}"
            yield printable(
                f"{place}: {found.severity}: {found.message} [{found.rule}]"
            )
            if found._excerpt:
                line, index = found._excerpt
                yield f"  | {printable(line)}"
                yield f"  | {' ' * _width(printable(line[:index]))}^"
            yield printable(f"  {found.hint} ({found.section})")
        yield printable(f"{package.path}: {_verdict(package)}")
    if len(packages) > 1:
        yield f"{sum(each.conforms for each in packages)} of {len(packages)} packages conform"


def as_json(packages: Sequence[Package]) -> Iterator[str]:
    described = [
        {
            "path": package.path,
            "loads": package.loads,
            "conforms": package.conforms,
            "skills": sorted(each.name for each in package.skills),
            "mcp_servers": sorted(package.mcp_servers),
            "diagnostics": [
                {key: getattr(d, key) for key in _FIELDS} for d in package.diagnostics
            ],
        }
        for package in packages
    ]
    yield json.dumps({"packages": described}, indent=2)


def _sarif_result(package: Package, found: Diagnostic) -> dict[str, object]:
    path = _file(package, found)
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path))
    # Brackets would make a link, and braces a placeholder.
    marks = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
    location = {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": found.line, "startColumn": found.column},
    }
    return {
        "ruleId": found.rule,
        "level": found.severity,
        "message": {
            "text": printable(f"{found.message}. {found.hint}").translate(marks)
        },
        "locations": [{"physicalLocation": location}],
    }


def sarif(packages: Sequence[Package]) -> Iterator[str]:
    rules = [
        {
            "id": name,
            "shortDescription": {"text": rule.requirement},
            "help": {"text": f"{rule.hint} ({rule.section})"},
            "defaultConfiguration": {"level": rule.severity},
        }
        for name, rule in RULES.items()
    ]
    run = {
        "tool": {"driver": {"name": "uhpkit", "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [
            _sarif_result(p, found) for p in packages for found in p.diagnostics
        ],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def github(packages: Sequence[Package]) -> Iterator[str]:
    for package in packages:
        for found in package.diagnostics:
            level = "notice" if found.severity == "note" else found.severity
            file = printable(_file(package, found)).translate(
                {37: "%25", 58: "%3A", 44: "%2C"}
            )
            message = printable(f"{found.message}. {found.hint} ({found.section})")
            place = (
                f"file={file},line={found.line},col={found.column},title={found.rule}"
            )
            yield f"::{level} {place}::{message.replace('%', '%25')}"


FORMATS = {"text": text, "json": as_json, "sarif": sarif, "github": github}
