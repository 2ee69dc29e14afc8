"""Keeps private files out of what an author packs or uploads, and warns of doubtful ones."""

import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from uhpkit._util import likely_secrets
from uhpkit._util.gitignore import Gitignore

Warn = Callable[[str], object]

_ENV_FILE = re.compile(r"\.env(rc|\.(?!(example|sample|template|dist)$).+)?")


def log_warning(message: str) -> None:
    """The `Warn` of a caller who gives none. With no logging set up, Python prints it."""
    logging.getLogger("uhpkit").warning("%s", message)


def is_env_file(path: str) -> bool:
    """Whether a path is that of a `.env` file, and not of an example of one."""
    return bool(_ENV_FILE.fullmatch(path.rpartition("/")[2]))


def gitignore_of(folder: Path) -> Callable[[str, bool], bool]:
    """Return a test of whether git ignores a path in a folder, given whether it is a folder."""
    folder = folder.resolve()
    top = next((p for p in (folder, *folder.parents) if (p / ".git").exists()), folder)

    def rules_from(root: Path) -> Gitignore:
        def open_file(path: str) -> BinaryIO | None:
            return (root / path).open("rb") if (root / path).is_file() else None

        return Gitignore(open_file, math.inf)

    rules = rules_from(top)
    prefix = "".join(f"{name}/" for name in folder.relative_to(top).parts)
    # A folder that is itself ignored, such as a build's output, goes by its own rules.
    if prefix and rules.excludes(prefix[:-1], is_folder=True):
        rules, prefix = rules_from(folder), ""
    return lambda path, is_folder: rules.excludes(prefix + path, is_folder=is_folder)


class Screening:
    """Decides on each path of one tree, from the top down, and remembers what to say."""

    def __init__(
        self, is_ignored: Callable[[str, bool], bool] | None, *, gitignore: bool
    ) -> None:
        self._is_ignored = is_ignored
        self._leaves_out_ignored = gitignore
        self._private: list[str] = []
        self._ignored: dict[str, None] = {}
        self._inside_ignored: set[str] = set()
        self._secrets: list[str] = []

    def keeps(self, path: str, *, is_folder: bool, is_private: bool = False) -> bool:
        """Say whether a path goes in. `is_private` is for what only the caller can tell."""
        name = path.rpartition("/")[2]
        shown = f"{path}/" if is_folder else path
        if is_private or is_env_file(name) or name == ".venv":
            self._private.append(shown)
            return False
        if not (self._is_ignored and self._is_ignored(path, is_folder)):
            return True
        if path.rpartition("/")[0] not in self._inside_ignored:
            self._ignored[shown] = None
        if is_folder:
            self._inside_ignored.add(path)
        return not self._leaves_out_ignored

    def scan(self, path: str, content: bytes) -> None:
        """Look for credentials in a file that goes in, unless it is a dependency's."""
        if "node_modules" not in path.split("/"):
            line = likely_secrets.first_line_with_one(path, content)
            if line:
                self._secrets.append(f"{path}:{line}")

    def warnings(self) -> Iterator[str]:
        """Yield what the author should know, a line for each kind."""
        if self._private:
            yield f"left out, as .env files or virtual environments: {_listed(self._private)}"
        if self._ignored and self._leaves_out_ignored:
            yield f"left out, as git ignores them: {_listed(self._ignored)}"
        elif self._ignored:
            yield (
                f"included, though git ignores them: {_listed(self._ignored)}; "
                "--gitignore leaves them out"
            )
        for place in sorted(self._secrets):
            yield f"{place} looks like a secret, and is included"


def _listed(paths: Iterable[str]) -> str:
    return ", ".join(sorted(paths))
