"""The output formats of `plugin validate`. In each, a package's text stays text."""

import json
import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

from uhpkit._plugins import RULES, Validation
from uhpkit.plugins import Diagnostic, Package
from uhpkit_cli.terminal import printable


def _file(package: Package, found: Diagnostic) -> str:
    return Path(package.path, found.file).as_posix()


def _width(text: str) -> int:
    """The columns that text takes in a terminal."""
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def _summary(package: Package) -> str:
    if not package.loads:
        return "does not load"
    skills = ", ".join(each.name for each in package.skills) or "none"
    servers = ", ".join(sorted(package.mcp_servers)) or "none"
    state = "conforms" if package.conforms else "loads, but does not conform"
    return f"{state} (skills: {skills}; MCP servers: {servers})"


def as_text(results: Sequence[Validation]) -> Iterator[str]:
    """Lines for a person: each diagnostic with its excerpt, then a summary."""
    for package, excerpts, _ in results:
        for found in package.diagnostics:
            place = f"{_file(package, found)}:{found.line}:{found.column}"
            yield printable(
                f"{place}: {found.severity}: {found.message} [{found.rule}]"
            )
            line, offset = excerpts[found]
            if line:
                yield f"  | {printable(line)}"
                yield f"  | {' ' * _width(printable(line[:offset]))}^"
            yield printable(f"  {found.hint} ({found.section})")
        yield printable(f"{package.path}: {_summary(package)}")
    if len(results) > 1:
        conforming = [each for each in results if each.package.conforms]
        yield f"{len(conforming)} of {len(results)} packages conform"


def as_json(results: Sequence[Validation]) -> Iterator[str]:
    """One JSON document, with an object for each package."""
    described = [
        {
            "path": package.path,
            "loads": package.loads,
            "conforms": package.conforms,
            "skills": sorted(each.name for each in package.skills),
            "mcp_servers": sorted(package.mcp_servers),
            "diagnostics": [asdict(each) for each in package.diagnostics],
        }
        for package in (each.package for each in results)
    ]
    yield json.dumps({"packages": described}, indent=2)


def _diagnostics(results: Sequence[Validation]) -> Iterator[tuple[str, Diagnostic]]:
    """Every diagnostic, with the path of its file."""
    for package, _, _ in results:
        for found in package.diagnostics:
            yield _file(package, found), found


def _sarif_result(path: str, found: Diagnostic) -> dict[str, object]:
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path))
    # Brackets would make a link, and braces a placeholder.
    marks = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
    text = printable(f"{found.message}. {found.hint}").translate(marks)
    location = {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": found.line, "startColumn": found.column},
    }
    return {
        "ruleId": found.rule,
        "level": found.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
    }


def as_sarif(results: Sequence[Validation]) -> Iterator[str]:
    """One SARIF 2.1.0 log, for code scanning tools."""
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
        "results": [_sarif_result(*each) for each in _diagnostics(results)],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def as_github(results: Sequence[Validation]) -> Iterator[str]:
    """Workflow commands, which GitHub Actions shows as annotations."""
    escapes = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})
    for path, found in _diagnostics(results):
        level = "notice" if found.severity == "note" else found.severity
        file = printable(path).translate(escapes)
        place = f"file={file},line={found.line},col={found.column},title={found.rule}"
        message = printable(f"{found.message}. {found.hint} ({found.section})")
        yield f"::{level} {place}::{message.replace('%', '%25')}"


def rules_table() -> Iterator[str]:
    """Every rule, as the lines of a Markdown table."""
    yield "| Rule | Severity | Section | Asks that |"
    yield "|---|---|---|---|"
    for name, rule in RULES.items():
        yield f"| `{name}` | {rule.severity} | {rule.section} | {rule.requirement} |"


FORMATS = {"text": as_text, "json": as_json, "sarif": as_sarif, "github": as_github}
