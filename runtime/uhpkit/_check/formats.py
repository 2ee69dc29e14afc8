"""The output formats of `uhpkit check`."""

import json
from dataclasses import asdict
from xml.etree import ElementTree

from uhpkit._check.report import Report, totals


def _text(report: Report) -> str:
    return "\n".join([*map(str, report.results), totals(report)])


def _json(report: Report) -> str:
    return json.dumps({"results": [asdict(each) for each in report.results]}, indent=2)


def _junit(report: Report) -> str:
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


FORMATS = {"text": _text, "json": _json, "junit": _junit}
