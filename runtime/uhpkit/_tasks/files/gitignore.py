"""Tells which of a workspace's files its `.gitignore` files exclude. It blocks.

An agent writes those files, so their size and the time spent on them are bounded. Past a
bound a rule is not applied, which at worst makes an artifact that nobody wanted.
"""

import re
import time
from pathlib import Path
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from uhpkit._util import walking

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
    """The rules of one workspace, each file of which is read when first needed."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._rules: dict[str, list[_Rule]] = {}
        self._excluded_folders = {"": False}
        self._rule_count = 0
        self._deadline = time.thread_time() + _MAX_SECONDS

    def excludes(self, path: str) -> bool:
        """Say whether git would ignore a file."""
        return self._excludes(path, is_folder=False)

    def _excludes(self, path: str, *, is_folder: bool) -> bool:
        folder = path.rpartition("/")[0]
        if folder not in self._excluded_folders:
            self._excluded_folders[folder] = self._excludes(folder, is_folder=True)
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
        file = walking.open_plain(self._workspace, path)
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
