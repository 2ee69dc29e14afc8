"""Opens the files that a document refers to, and only those in the allowed folders."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi import loading
from uhpkit_gen.openapi.documents import Document
from uhpkit_gen.openapi.limits import MAX_BYTES, MAX_COPIED_VALUES, Usage


class SourceFiles:
    """A document's first file and the others, each read once however it is spelt.

    They must lie below the first file's folder, or below `ref_root`.
    """

    def __init__(self, file: Path, ref_root: Path | None) -> None:
        self.usage = Usage()
        self.first = loading.load(file, self.usage)
        self.paths = {self.first: _real_path(file)}
        """The real path of each file that has been loaded."""
        self._folder = self.paths[self.first].parent
        self._allowed = [self._folder, *([_real_path(ref_root)] if ref_root else [])]
        self._given_folder = file.parent
        self._documents = {self.paths[self.first]: self.first}
        self._failures: dict[Path, str] = {}

    def load(self, address: str, referrer: Document) -> Document:
        """Load the file that a reference's address names, or raise LookupError."""
        path = self._find(address, referrer)
        if path not in self._documents:
            try:
                document = loading.load(self._as_shown(path), self.usage)
            except SpecError as error:
                raise self._failure(path, error) from None
            self.first.warnings += document.warnings
            document.warnings = self.first.warnings
            self._documents[path] = document
            self.paths[document] = path
        return self._documents[path]

    def read_text(self, address: str, referrer: Document) -> str:
        """Read a file of prose, such as Markdown, or raise LookupError."""
        path = self._find(address, referrer)
        shown = self._as_shown(path)
        try:  # Each use is a copy, and counts towards the limit.
            text = loading.decode(str(shown), loading.read(shown), self.usage)
        except SpecError as error:
            raise self._failure(path, error) from None
        return text.replace("\r\n", "\n")

    def relative_path(self, document: Document) -> Path:
        """The way from the first file's folder to a file."""
        return Path(os.path.relpath(self.paths[document], self._folder))

    def _find(self, address: str, referrer: Document) -> Path:
        try:
            is_url = any(urlsplit(address)[:2])
            path = _real_path(self.paths[referrer].parent / unquote(address))
        except ValueError:
            raise LookupError("is not the name of a file; correct it") from None
        if is_url:
            raise LookupError(
                "is a URL, which is never read; save the file and refer to it by its path"
            )
        if not any(path.is_relative_to(each) for each in self._allowed):
            raise LookupError(
                f"leads to {path}, outside the document's folder; to have it read, "
                "name a folder that holds it with --ref-root"
            )
        if path in self._failures:
            raise LookupError(self._failures[path])
        if not os.path.isfile(path):  # Path's raises for a long name.
            raise LookupError(f"leads nowhere: there is no file {self._as_shown(path)}")
        return path

    def _as_shown(self, path: Path) -> Path:
        """A path that starts as the user's own did, unless a link makes that another file."""
        relative = os.path.relpath(path, self._folder)
        shown = Path(os.path.normpath(self._given_folder / relative))
        return shown if _real_path(shown) == path else path

    def _failure(self, path: Path, error: SpecError) -> Exception:
        """The error for a file that cannot be used. Only a limit stops the whole document."""
        if self.usage.bytes > MAX_BYTES or self.usage.copied_values > MAX_COPIED_VALUES:
            return error
        self._failures[path] = f"cannot be followed: {error}"
        return LookupError(self._failures[path])


def _real_path(path: Path) -> Path:
    # Path.resolve raises an error for links that form a loop.
    return Path(os.path.realpath(path))
