"""Moves skills' folders, and keeps the relative paths between files leading where they did."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from urllib.parse import quote, unquote

from uhpkit._plugins import trees

_PATH = re.compile(
    r"(?:\]\([ ]*+|^[ ]{0,3}\[[^]^\r\n]{1,200}\]:[ ]*+)"
    r"(?:<(?P<bracketed>[^<>#?\r\n]++)|(?P<link>[^\s()<>#?]++))"
    r"|(?:(?<![\w./}$-])|(?<=SKILL_DIR\}/)|(?<=SKILL_DIR/))"
    r"(?P<text>(?:\.\./)++[\w./-]*\w/?)",
    re.MULTILINE,
)
_UPWARD = re.compile(rb"(?<!\.)\.\./[\w./-]*+")


class Moves:
    """The folders that were moved among a package's files. A folder's path ends in `/`."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._files = files
        self._before = trees.MemoryTree.of(files)
        self._targets: dict[str, str] = {}
        self._origins: dict[str, str] = {}

    def put(self, taken: dict[str, bytes], folder: str, target: str) -> None:
        """Put the files that were taken from a folder in another."""
        self._targets[folder] = target
        for path, content in taken.items():
            self._files[target + path] = content
            self._origins[target + path] = folder + path

    def new_path(self, old: str) -> str:
        """Return where a file or a folder of the source is now."""
        names = old.split("/")
        for depth in range(len(names), -1, -1):
            folder = "".join(f"{name}/" for name in names[:depth])
            if folder in self._targets:
                return posixpath.normpath(self._targets[folder] + old[len(folder) :])
        return old

    def mend_paths(self, note: Callable[[str], None]) -> None:
        """Rewrite the paths in Markdown that moves have broken, and note any in other files."""
        after = trees.MemoryTree.of(self._files)
        for path, content in self._files.items():
            if path.lower().endswith(".md"):
                text = content.decode(errors="surrogateescape")
                mended = _PATH.sub(partial(self._mended, after, path, note), text)
                if mended != text:
                    self._files[path] = type(content)(
                        mended.encode(errors="surrogateescape")
                    )
            elif path in self._origins and b"\0" not in content:
                for each in dict.fromkeys(_UPWARD.findall(content)):
                    if self._leads_elsewhere(path, each.decode()):
                        note(
                            f"{path} has moved, so check its path {each.decode()}, "
                            "which is left as written"
                        )

    def _old_target(self, file: str, written: str) -> str | None:
        old_file = self._origins.get(file, file)
        return self._before.resolve(trees.join(posixpath.dirname(old_file), written))

    def _leads_elsewhere(self, file: str, written: str) -> bool:
        """Whether a path in a moved file has lost its target, which need not be a file."""
        old = self._old_target(file, written)
        now = posixpath.normpath(trees.join(posixpath.dirname(file), written))
        return old is not None and (self.new_path(old) or ".") != now

    def _mended(
        self,
        after: trees.PackageTree,
        file: str,
        note: Callable[[str], None],
        found: re.Match[str],
    ) -> str:
        kind = found.lastgroup or ""
        written = found[kind]
        old = self._old_target(file, unquote(written))
        if written.startswith("/") or old is None or not self._before.kind(old):
            return found[0]
        if file not in self._origins and after.kind(old):
            return found[0]
        folder, new = posixpath.dirname(file), self.new_path(old)
        if not after.kind(new):
            note(f"{file}: {written} leads to a file that is not in this package")
            return found[0]
        if after.resolve(trees.join(folder, unquote(written))) == new:
            return found[0]
        path = posixpath.relpath(f"/{new}", f"/{folder}") + "/" * written.endswith("/")
        path = quote(path) if kind == "link" else path
        note(f"{file}: the path {written} is now {path}")
        return found[0].removesuffix(written) + path
