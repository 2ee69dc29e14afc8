"""The output formats of the commands for plugins and skills. In each, a package's text stays text."""

import json
import os
import unicodedata
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from uhpkit._plugins import RULES, Conversion, Validation
from uhpkit.plugins import Diagnostic, Package
from uhpkit_cli.terminal import printable

_PASSED_OVER = (
    "is a vendor's format, and was not checked; 'uhpkit plugin convert' ports it"
)


class Report(NamedTuple):
    """All that one run has found."""

    noun: str
    """`package` or `skill`."""
    results: list[Validation]
    passed_over: list[str]
    """The manifests of packages that are only in a vendor's format."""


def _file(package: Package, found: Diagnostic) -> str:
    return Path(package.path, found.file).as_posix()


def _width(text: str) -> int:
    """The columns that text takes in a terminal."""
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def _summary(package: Package, noun: str) -> str:
    if not package.loads:
        return "does not load"
    state = "conforms" if package.conforms else "loads, but does not conform"
    if noun == "skill":
        return state
    skills = ", ".join(each.name for each in package.skills) or "none"
    servers = ", ".join(sorted(package.mcp_servers)) or "none"
    return f"{state} (skills: {skills}; MCP servers: {servers})"


def result_lines(result: Validation, noun: str) -> Iterator[str]:
    """Lines for a person: each diagnostic with its excerpt, then a summary."""
    package = result.package
    for found in package.diagnostics:
        place = f"{_file(package, found)}:{found.line}:{found.column}"
        yield printable(f"{place}: {found.severity}: {found.message} [{found.rule}]")
        line, offset = result.excerpts[found]
        if line:
            yield f"  | {printable(line)}"
            yield f"  | {' ' * _width(printable(line[:offset]))}^"
        yield printable(f"  {found.hint} ({found.section})")
    ignored = f", with {result.ignored} ignored" if result.ignored else ""
    yield printable(f"{package.path}: {_summary(package, noun)}{ignored}")


def conversion_lines(conversion: Conversion) -> Iterator[str]:
    """Lines for a person: what was changed or lost, and then the new package's report."""
    source, result, notes = conversion
    yield printable(f"{source} -> {result.package.path if result else 'not converted'}")
    yield from (printable(f"  - {each}") for each in notes)
    if result:
        yield from result_lines(result, "package")


def as_text(report: Report) -> Iterator[str]:
    """Lines for a person, with a count at the end."""
    noun, results, passed_over = report
    for result in results:
        yield from result_lines(result, noun)
    for path in passed_over:
        yield printable(f"{path} {_PASSED_OVER}")
    if len(results) > 1:
        conforming = [each for each in results if each.package.conforms]
        yield f"{len(conforming)} of {len(results)} {noun}s conform"


def as_json(report: Report) -> Iterator[str]:
    """One JSON document, with an object for each package or skill."""
    described = [
        {
            "path": package.path,
            "loads": package.loads,
            "conforms": package.conforms,
            "skills": sorted(each.name for each in package.skills),
            "mcp_servers": sorted(package.mcp_servers),
            "diagnostics": [asdict(each) for each in package.diagnostics],
            "ignored": ignored,
        }
        for package, _, _, ignored in report.results
    ]
    yield json.dumps(
        {"packages": described, "passed_over": report.passed_over}, indent=2
    )


def _diagnostics(report: Report) -> Iterator[tuple[str, Diagnostic]]:
    """Every diagnostic, with the path of its file. A package that was passed over gets a note."""
    for result in report.results:
        for found in result.package.diagnostics:
            yield _file(result.package, found), found
    rule = "vendor-layout"
    for path in report.passed_over:
        note = Diagnostic(
            rule=rule,
            severity="note",
            file=path,
            line=1,
            column=1,
            message="is a vendor's format, and was not checked",
            hint="'uhpkit plugin convert' ports it.",
            section=RULES[rule].section,
        )
        yield Path(path).as_posix(), note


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


def as_sarif(report: Report) -> Iterator[str]:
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
        "results": [_sarif_result(*each) for each in _diagnostics(report)],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def as_github(report: Report) -> Iterator[str]:
    """Workflow commands, which GitHub Actions shows as annotations."""
    escapes = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})
    for path, found in _diagnostics(report):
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
