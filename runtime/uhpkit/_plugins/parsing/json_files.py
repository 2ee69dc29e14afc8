"""Parses a package's JSON file, and finds the place of any value in it."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeAlias

from uhpkit._plugins.model import Repair
from uhpkit._plugins.reading import BOM, PackageFile, did_you_mean
from uhpkit_api.plugins import Fault

JsonPath: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

MAX_DEPTH = 64
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}:,]|[^\s"\[\]{}:,]+', re.DOTALL)
_LOOK_ALIKES = {
    "\xa0": "a no-break space",
    "\u202f": "a no-break space",
    "\u200b": "a zero-width space",
    "\u201c": "a curly quote",
    "\u201d": "a curly quote",
}
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def pointer(file: str, *path: str | int) -> str:
    """Name a value in a file, as in `mcp.json#/mcpServers/a`."""
    return f"{file}#{Fault(path, '', '').pointer}"


def usual_hint(fault: Fault) -> str | None:
    """The hint for an unknown or a missing field."""
    if fault.keyword == "additionalProperties":
        return did_you_mean(fault.path[-1], fault.expected)
    return f"Add {fault.expected[0]!r}." if fault.keyword == "required" else None


class JsonFile:
    """A file of valid JSON, which reports at the place of a value."""

    def __init__(self, file: PackageFile, text: str, data: Any) -> None:
        self.file = file
        self.data = data
        self._text = text

    def report(
        self,
        rule: str,
        path: JsonPath,
        problem: str,
        hint: str | None = None,
        skipped: str | None = None,
    ) -> None:
        """Add a diagnostic about one value."""
        subject = repr(".".join(map(str, path))) if path else "the document"
        offset = self._offsets.get(path, 0)
        self.file.report(rule, f"{subject} {problem}", offset, hint, skipped=skipped)

    def report_fault(
        self,
        rule: str,
        fault: Fault,
        hint: str | None = None,
        skipped: str | None = None,
    ) -> None:
        """Add a diagnostic for a fault against a schema."""
        self.report(rule, fault.path, fault.message, hint or usual_hint(fault), skipped)

    @cached_property
    def _offsets(self) -> dict[JsonPath, int]:
        return dict(_member_offsets(self._text))


def parse(file: PackageFile) -> JsonFile | None:
    """Parse a file as strict JSON, or report why it is not."""
    text = file.text
    if text.startswith(BOM):
        file.report(
            "json-bom", "starts with a byte order mark", repair=Repair(0, 1, "")
        )
        text = " " + text[1:]  # A space in the mark's place keeps every offset true.
    has_repeats = False

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal has_repeats
        members = dict(pairs)
        has_repeats = has_repeats or len(members) < len(pairs)
        return members

    try:
        _refuse_what_python_allows(text)
        data = json.loads(text, object_pairs_hook=make_object)
    except ValueError as error:
        _report_syntax(file, text, error)
        return None
    if has_repeats:
        _report_repeats(file, text)
    return JsonFile(file, text, data)


def _refuse_what_python_allows(text: str) -> None:
    # Most files have nothing to refuse, and scanning them adds 4% to a validation.
    may_be_deep = text.count("[") + text.count("{") > MAX_DEPTH
    if not may_be_deep and not re.search(r"NaN|Infinity|\\u[dD]", text):
        return
    depth = 0
    for found in _TOKEN.finditer(text):
        token = found[0]
        problem = None
        if token in ("[", "{"):
            depth += 1
            if depth > MAX_DEPTH:
                problem = f"it nests deeper than the limit of {MAX_DEPTH}"
        elif token in ("]", "}"):
            depth -= 1
        elif token in ("NaN", "Infinity", "-Infinity"):
            problem = f"{token} is no JSON number"
        elif token.startswith('"') and "\\u" in token and _has_lone_surrogate(token):
            problem = "an escape is half of a character"
        if problem:
            raise json.JSONDecodeError(problem, text, found.start())


def _has_lone_surrogate(token: str) -> bool:
    try:
        return bool(_SURROGATE.search(json.loads(token)))
    except ValueError:
        return False  # The parser reports this, at its true place.


def _report_syntax(file: PackageFile, text: str, error: ValueError) -> None:
    offset = getattr(error, "pos", 0)
    problem = getattr(error, "msg", "a number is too long")
    hint = None
    if not text.strip():
        problem, hint = "it is empty", "Write a JSON object in it."
    elif text.startswith("```", offset):
        problem, hint = "it has a Markdown code fence", "Remove the lines with ```."
    elif text[offset : offset + 1] in _LOOK_ALIKES:
        problem = f"this is {_LOOK_ALIKES[text[offset]]}"
        hint = "Replace it with a plain one."
    elif text[offset : offset + 1] in "]}" and text[:offset].rstrip().endswith(","):
        hint = "Remove the trailing comma."
    elif text.startswith("/", offset):
        hint = "JSON has no comments; remove this one."
    file.report("json-syntax", f"is not valid JSON: {problem}", offset, hint)


def _report_repeats(file: PackageFile, text: str) -> None:
    seen: dict[JsonPath, set[str | int]] = {}
    for path, offset in _member_offsets(text):
        siblings = seen.setdefault(path[:-1], set())
        if path[-1] in siblings:
            file.report("json-repeated-key", f"repeats the key {path[-1]!r}", offset)
        siblings.add(path[-1])
        seen.pop(path, None)  # A repeat's own members start afresh.


def _member_offsets(text: str) -> Iterator[tuple[JsonPath, int]]:
    """Yield the path and offset of each key and each array item in valid JSON."""
    path: list[str | int] = []
    in_array: list[bool] = []
    previous = ""
    for found in _TOKEN.finditer(text):
        token = found[0]
        if token in ("]", "}"):
            del path[-1], in_array[-1]
        elif previous in ("[", "{", ","):
            path[-1] = int(path[-1]) + 1 if in_array[-1] else json.loads(token)
            yield tuple(path), found.start()
        if token in ("[", "{"):
            path.append(-1)
            in_array.append(token == "[")
        previous = token
