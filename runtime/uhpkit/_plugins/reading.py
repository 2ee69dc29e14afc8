"""Reads one package's files, and collects what is found at places in them."""

import bisect
import re
from collections.abc import Iterable
from functools import cached_property

from uhpkit._plugins import secrets
from uhpkit._plugins.model import Diagnostic, Repair
from uhpkit._plugins.rules import RULES
from uhpkit._plugins.trees import Kind, Tree

MAX_FILE_BYTES = 2 * 1024 * 1024
BOM = "\ufeff"
PLUGIN = "."
_EXCERPT_MARGIN = 80


def near(word: object, choices: Iterable[object]) -> str | None:
    """A hint that names the choice which a word was probably meant to be."""
    from difflib import get_close_matches

    known = {str(each).lower(): each for each in choices}
    found = get_close_matches(str(word).lower()[:100], known, 1, 0.75)
    return f"Did you mean {known[found[0]]!r}?" if found else None


class Reader:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.diagnostics: list[Diagnostic] = []
        self.reported_links: set[str] = set()

    def locate(self, path: str, skipped: str | None) -> tuple[str, Kind | None] | None:
        """Where a path really is and what is there, unless it escapes."""
        real = self.tree.resolve(path)
        if real is None:
            if path not in self.reported_links:
                self.reported_links.add(path)
                Source(self, path, skipped).report(
                    "path-escapes", "leads out of the package"
                )
            return None
        return real, self.tree.kind(real)

    def open(self, path: str, real: str, skipped: str) -> "Source | None":
        source = Source(self, path, skipped)
        try:
            content = self.tree.read(real, MAX_FILE_BYTES + 1)
        except OSError as error:
            source.report("file-unreadable", f"cannot be read: {error.strerror}")
            return None
        if len(content) > MAX_FILE_BYTES:
            source.report(
                "file-unreadable", f"is over the limit of {MAX_FILE_BYTES} bytes"
            )
            return None
        try:
            source.text = content.decode()
        except UnicodeDecodeError as error:
            source.text = content[: error.start].decode()
            source.report("file-encoding", "is not UTF-8", len(source.text))
            return None
        return source


class Source:
    """One file. An error in it costs `skipped`, unless the report says otherwise."""

    def __init__(self, reader: Reader, path: str, skipped: str | None) -> None:
        self.reader = reader
        self.path = path
        self.skipped = skipped
        self.text = ""
        self.failed: set[str | None] = set()

    @cached_property
    def _line_starts(self) -> list[int]:
        first = int(self.text.startswith(BOM))
        return [first, *(found.end() for found in re.finditer(r"\r\n?|\n", self.text))]

    @cached_property
    def _masked(self) -> str:
        return secrets.masked(self.text)

    def report(
        self,
        rule: str,
        message: str,
        offset: int = 0,
        *,
        hint: str | None = None,
        skipped: str | None = "",
        repair: Repair | None = None,
    ) -> None:
        known = RULES[rule]
        cost = (
            (self.skipped if skipped == "" else skipped)
            if known.severity == "error"
            else None
        )
        self.failed.add(cost)
        offset = max(offset, self._line_starts[0])
        line = bisect.bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        shown = max(start, offset - _EXCERPT_MARGIN)
        excerpt = re.split(r"[\r\n]", self._masked[shown : offset + _EXCERPT_MARGIN])[0]
        self.reader.diagnostics.append(
            Diagnostic(
                rule=rule,
                severity=known.severity,
                file=self.path,
                line=line,
                column=offset - start + 1,
                message=(
                    message
                    if len(message) <= 300
                    else f"{message[:150]}...{message[-150:]}"
                ),
                hint=hint or known.hint,
                section=known.section,
                skipped=cost,
                _excerpt=(excerpt, offset - shown) if excerpt else None,
                _repair=repair,
            )
        )
