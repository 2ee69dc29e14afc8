"""Tells which of a tree's files its `.gitignore` files exclude. It blocks.

An agent may have written those files, so their size and the time spent on them are bounded.
Past a bound a rule is not applied, which at worst keeps a file that nobody wanted.
"""

import re
import time
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

_MAX_FILE_BYTES = 64 * 1024
_MAX_LINE_LENGTH = 256
_MAX_RULES = 10_000
_MAX_SECONDS = 5
# A match holds the interpreter lock, and each wildcard multiplies its worst time.
_MAX_WILDCARDS = 3
_WILDCARD = re.compile(r"\*+")


class _Rule(NamedTuple):
    regex: re.Pattern[str]
    excludes: bool
    is_anchored: bool
    """Whether it is matched against a path from its file's folder, and not a name."""


class Gitignore:
    """The rules of one tree. `open_file` opens a path in it, or returns None."""

    def __init__(
        self,
        open_file: Callable[[str], BinaryIO | None],
        max_seconds: float = _MAX_SECONDS,
    ) -> None:
        self._open_file = open_file
        self._rules: dict[str, list[_Rule]] = {}
        self._excluded_folders = {"": False}
        self._rule_count = 0
        self._deadline = time.thread_time() + max_seconds

    def excludes(self, path: str, *, is_folder: bool = False) -> bool:
        """Say whether git would ignore a file or a folder."""
        folder = path.rpartition("/")[0]
        if folder not in self._excluded_folders:
            self._excluded_folders[folder] = self.excludes(folder, is_folder=True)
        if self._excluded_folders[folder]:
            return True
        parts = path.split("/")
        # The last rule that matches decides, and a deeper file comes later.
        for depth in reversed(range(len(parts))):
            relative = "/".join(parts[depth:])
            for rule in reversed(self._rules_in("/".join([*parts[:depth], ""]))):
                if self._is_out_of_time():
                    return False
                subject = relative if rule.is_anchored else parts[-1]
                matches = rule.regex.fullmatch
                if matches(subject) or (is_folder and matches(f"{subject}/")):
                    return rule.excludes
        return False

    def _is_out_of_time(self) -> bool:
        return time.thread_time() > self._deadline

    def _rules_in(self, folder: str) -> list[_Rule]:
        if folder not in self._rules:
            self._rules[folder] = self._read(f"{folder}.gitignore")
            self._rule_count += len(self._rules[folder])
        return self._rules[folder]

    def _read(self, path: str) -> list[_Rule]:
        room = _MAX_RULES - self._rule_count
        if room <= 0 or self._is_out_of_time():
            return []
        file = self._open_file(path)
        if not file:
            return []
        with file:
            data = file.read(_MAX_FILE_BYTES)
            if file.read(1):  # Half a line could match more than the whole.
                data = data.rpartition(b"\n")[0]
        lines = data.decode("utf-8-sig", errors="surrogateescape").split("\n")
        return [rule for rule in map(_parse, lines[:room]) if rule]


def _parse(line: str) -> _Rule | None:
    """Return a line's rule, in a form that matches an entry and not what is below it."""
    line = line.removesuffix("\r")
    if not line.endswith("\\ "):
        line = line.rstrip(" ")
    glob = line.removeprefix("!")
    ending = "/" if glob.endswith("/") else ""
    glob = glob.removesuffix("/")
    if not glob or line.startswith("#") or len(line) > _MAX_LINE_LENGTH:
        return None
    if len(_WILDCARD.findall(glob)) > _MAX_WILDCARDS:
        return None
    name = re.sub(r"^/?(\*\*/)+", "", glob)
    is_anchored = "/" in name and name != "/**"
    if not is_anchored:
        glob = _WILDCARD.sub("*", name.removeprefix("/"))
    elif glob.endswith("/**"):
        glob += "/*"
    try:
        regex = GitIgnoreSpecPattern(f"/{glob.removeprefix('/')}{ending}").regex
    except (ValueError, re.error):
        return None
    return _Rule(regex, not line.startswith("!"), is_anchored) if regex else None
