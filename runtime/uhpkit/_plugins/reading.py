"""Reads one package's files, and collects diagnostics at places in them."""

import bisect
import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from uhpkit._plugins import secrets
from uhpkit._plugins.model import Diagnostic, Excerpt, Repair
from uhpkit._plugins.rules import RULES
from uhpkit._plugins.trees import EntryKind, PackageTree

MAX_FILE_BYTES = 2 * 1024 * 1024
BOM = "\ufeff"
WHOLE_PLUGIN = "."
"""The `skipped` of an error for which a client rejects the whole plugin."""
_EXCERPT_MARGIN = 80


def did_you_mean(word: object, choices: Iterable[object]) -> str | None:
    """A hint that names the choice which a word was probably meant to be."""
    from difflib import get_close_matches  # A valid package never needs it.

    known = {str(each).lower(): each for each in choices}
    found = get_close_matches(str(word).lower()[:100], known, n=1, cutoff=0.75)
    return f"Did you mean {known[found[0]]!r}?" if found else None


class ResolvedPath(NamedTuple):
    """Where a path leads once its links are followed, and what is there."""

    path: str
    kind: EntryKind | None


class PackageReader:
    """Opens a package's files, and keeps all that is reported about them.

    A `skipped` is the part that a client leaves out if the path has an error.
    """

    def __init__(
        self, tree: PackageTree, *, strict: bool, advises: bool = True, base: str = ""
    ) -> None:
        self.tree = tree
        self.strict = strict
        self.advises = advises
        """Whether to make the slower checks, which only ever give warnings."""
        self.base = base
        """The folder that diagnostics name their files from."""
        self.diagnostics: list[Diagnostic] = []
        self.excerpts: dict[Diagnostic, Excerpt] = {}
        self.repairs: dict[Diagnostic, Repair] = {}
        self._escaping: set[str] = set()

    def sorted_diagnostics(self) -> list[Diagnostic]:
        """All that has been reported, by file and place."""
        return sorted(self.diagnostics, key=lambda d: (d.file, d.line, d.column))

    def at(self, path: str, skipped: str | None = None) -> "PackageFile":
        """A path to report on, without reading it."""
        return PackageFile(self, path, skipped)

    def resolve(self, path: str, skipped: str | None) -> ResolvedPath | None:
        """Follow a path's links, or report once that it leads out of the package."""
        real = self.tree.resolve(path)
        if real is not None:
            return ResolvedPath(real, self.tree.kind(real))
        if path not in self._escaping:
            self._escaping.add(path)
            self.at(path, skipped).report("path-escapes", "leads out of the package")
        return None

    def find(self, path: str, kind: EntryKind, skipped: str, rule: str) -> str | None:
        """Resolve a path, or report under `rule` that it is not of this kind."""
        found = self.resolve(path, skipped)
        if not found:
            return None
        if found.kind != kind:
            problem = (
                f"is not a {kind}" if found.kind else "is a link that leads nowhere"
            )
            self.at(path, skipped).report(rule, problem)
            return None
        return found.path

    def open(self, path: str, skipped: str, rule: str) -> "PackageFile | None":
        """Read a text file, or report why not: under `rule`, if it is no file."""
        real = self.find(path, "file", skipped, rule)
        if real is None:
            return None
        file = self.at(path, skipped)
        try:
            content = self.tree.read(real, MAX_FILE_BYTES + 1)
            if len(content) <= MAX_FILE_BYTES:
                file.text = content.decode()
                return file
            file.report(
                "file-unreadable", f"is over the limit of {MAX_FILE_BYTES} bytes"
            )
        except OSError as error:
            file.report("file-unreadable", f"cannot be read: {error.strerror}")
        except UnicodeDecodeError as error:
            file.text = content[: error.start].decode()
            file.report("file-encoding", "is not UTF-8", len(file.text))
        return None


class PackageFile:
    """One file of a package, which turns offsets in its text into diagnostics."""

    def __init__(self, reader: PackageReader, path: str, skipped: str | None) -> None:
        self.reader = reader
        self.path = path
        self.text = ""
        self.skipped_parts: set[str | None] = set()
        """What a client leaves out for the errors that have been reported here."""
        self._skipped = skipped

    @property
    def is_rejected(self) -> bool:
        """Whether an error has cost the whole file."""
        return self._skipped in self.skipped_parts

    def report(
        self,
        rule_id: str,
        message: str,
        offset: int = 0,
        hint: str | None = None,
        *,
        skipped: str | None = None,
        repair: Repair | None = None,
    ) -> None:
        """Add a diagnostic. An error costs the whole file, or only `skipped` if given."""
        rule = RULES[rule_id]
        is_fatal = rule.severity == "error" and not rule.is_tolerated
        skipped = (skipped or self._skipped) if is_fatal else None
        self.skipped_parts.add(skipped)
        if len(message) > 300:
            message = f"{message[:150]}...{message[-150:]}"
        offset = max(offset, self._line_starts[0])
        line = bisect.bisect_right(self._line_starts, offset)
        line_start = self._line_starts[line - 1]
        is_promoted = self.reader.strict and rule.severity == "warning"
        diagnostic = Diagnostic(
            rule=rule_id,
            severity="error" if is_promoted else rule.severity,
            file=self.path.removeprefix(f"{self.reader.base}/"),
            line=line,
            column=offset - line_start + 1,
            message=message,
            hint=hint or rule.hint,
            section=rule.section,
            skipped=skipped,
        )
        self.reader.diagnostics.append(diagnostic)
        self.reader.excerpts[diagnostic] = self._excerpt(line_start, offset)
        if repair:
            self.reader.repairs[diagnostic] = repair

    def _excerpt(self, line_start: int, offset: int) -> Excerpt:
        start = max(line_start, offset - _EXCERPT_MARGIN)
        nearby = self._masked_text[start : offset + _EXCERPT_MARGIN]
        return Excerpt(re.split(r"[\r\n]", nearby)[0], offset - start)

    @cached_property
    def _line_starts(self) -> list[int]:
        first = len(BOM) if self.text.startswith(BOM) else 0
        return [first, *(found.end() for found in re.finditer(r"\r\n?|\n", self.text))]

    @cached_property
    def _masked_text(self) -> str:
        return secrets.mask(self.text)
