"""What the `uhpkit check` command needs besides `uhpkit.check`: its list and formats."""

import json
from dataclasses import asdict
from xml.etree import ElementTree

from uhpkit._check.chapters import CHECKS
from uhpkit._check.report import Report, format_totals
from uhpkit._check.runner import DEFAULT_TIMEOUT

__all__ = ["DEFAULT_TIMEOUT", "FORMATS", "list_checks"]


def list_checks() -> list[list[str | None]]:
    """Describe every check, as the rows of a table with a heading."""
    rows: list[list[str | None]] = [["check", "rule", "official", "needs", "expects"]]
    for check in CHECKS:
        official = " ".join(check.official)
        needs = " ".join(check.all_needs)
        rows.append([check.name, check.rule, official, needs, check.function.__doc__])
    return rows


def _format_text(report: Report) -> str:
    return "\n".join([*map(str, report.results), format_totals(report)])


def _format_json(report: Report) -> str:
    return json.dumps({"results": [asdict(each) for each in report.results]}, indent=2)


def _format_junit(report: Report) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="uhpkit check",
        tests=str(len(report.results)),
        failures=str(len(report.failures)),
        errors="0",
        skipped=str(len(report.skips)),
    )
    for result in report.results:
        chapter, _, name = result.name.partition(".")
        case = ElementTree.SubElement(suite, "testcase", classname=chapter, name=name)
        message = f"[{result.rule}] {result.evidence}"
        if result.outcome == "pass":
            ElementTree.SubElement(case, "system-out").text = message
        else:
            tag = "failure" if result.outcome == "fail" else "skipped"
            ElementTree.SubElement(case, tag, message=message)
    ElementTree.indent(root)
    # ASCII is valid UTF-8 whatever the terminal's encoding.
    return ElementTree.tostring(root).decode("ascii")


FORMATS = {"text": _format_text, "json": _format_json, "junit": _format_junit}
