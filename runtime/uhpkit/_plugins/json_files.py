"""Parses a package's JSON file, and finds the place of any value in it."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeAlias

from uhpkit._plugins.model import Repair
from uhpkit._plugins.reading import BOM, Source, near
from uhpkit_api.plugins import Fault

Steps: TypeAlias = tuple[str | int, ...]

MAX_DEPTH = 64
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}:,]|[^\s"\[\]{}:,]+', re.DOTALL)
_HALF_PAIR = re.compile(r"[\ud800-\udfff]")


def pointer(file: str, *steps: str | int) -> str:
    return f"{file}#{Fault(steps, '', '').pointer}"


class JsonFile:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.data: Any = None
        # A space in the mark's place keeps every offset true.
        self._text = source.text.replace(BOM, " ", source.text.startswith(BOM))
        self.is_valid = self._parse()

    def _parse(self) -> bool:
        source, text, repeats = self.source, self._text, []

        def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            repeats.append(len(result := dict(pairs)) < len(pairs))
            return result

        if source.text.startswith(BOM):
            source.report(
                "json-bom",
                "starts with a byte order mark",
                skipped=None,
                repair=Repair(0, 1, ""),
            )
        try:
            if text.count("[") + text.count("{") > MAX_DEPTH or re.search(
                r"NaN|Infinity|\\u[dD]", text
            ):
                self._refuse_what_python_allows()
            self.data = json.loads(text, object_pairs_hook=mapping)
        except ValueError as error:
            offset = getattr(error, "pos", 0)
            hint = None
            if text[offset : offset + 1] in "]}" and text[:offset].rstrip().endswith(
                ","
            ):
                hint = "Remove the trailing comma."
            elif text.startswith("/", offset):
                hint = "JSON has no comments; remove this one."
            problem = getattr(error, "msg", "a number is too long")
            source.report(
                "json-syntax", f"is not valid JSON: {problem}", offset, hint=hint
            )
            return False
        seen: dict[Steps, set[str | int]] = {}
        for path, offset in self._places() if any(repeats) else ():
            siblings = seen.setdefault(path[:-1], set())
            if path[-1] in siblings:
                source.report(
                    "json-repeated-key", f"repeats the key {path[-1]!r}", offset
                )
            siblings.add(path[-1])
            seen.pop(path, None)  # A repeat's own members start afresh.
        return True

    def _refuse_what_python_allows(self) -> None:
        depth = 0
        for found in _TOKEN.finditer(self._text):
            token = found[0]
            depth += (token in ("[", "{")) - (token in ("]", "}"))
            problem = None
            if depth > MAX_DEPTH:
                problem = f"it nests deeper than the limit of {MAX_DEPTH}"
            elif token in ("NaN", "Infinity", "-Infinity"):
                problem = f"{token} is no JSON number"
            elif token.startswith('"') and "\\u" in token and _has_half_pair(token):
                problem = "an escape is half of a character"
            if problem:
                raise json.JSONDecodeError(problem, self._text, found.start())

    def _places(self) -> Iterator[tuple[Steps, int]]:
        """The offset of each member's key, and of each item."""
        path: list[str | int] = []
        in_array: list[bool] = []
        previous = ""
        for found in _TOKEN.finditer(self._text):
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

    @cached_property
    def _offsets(self) -> dict[Steps, int]:
        return dict(self._places())

    def report(
        self,
        rule: str,
        path: Steps,
        problem: str,
        *,
        hint: str | None = None,
        skipped: str | None = "",
    ) -> None:
        subject = repr(".".join(map(str, path))) if path else "the document"
        offset = self._offsets.get(path, 0)
        self.source.report(
            rule, f"{subject} {problem}", offset, hint=hint, skipped=skipped
        )

    def report_fault(
        self,
        rule: str,
        fault: Fault,
        *,
        hint: str | None = None,
        skipped: str | None = "",
    ) -> None:
        if fault.keyword == "additionalProperties":
            hint = hint or near(fault.path[-1], fault.expected)
        elif fault.keyword == "required":
            hint = hint or f"Add {fault.expected[0]!r}."
        self.report(rule, fault.path, fault.message, hint=hint, skipped=skipped)


def _has_half_pair(token: str) -> bool:
    try:
        return bool(_HALF_PAIR.search(json.loads(token)))
    except ValueError:
        return False  # The parser reports this, at its true place.
