"""Puts a rendered package on disk, touching only files that we wrote."""

import difflib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from uhpkit_gen.errors import Problem, SpecError


@dataclass(frozen=True)
class GeneratedPackage:
    """The files of a package, and the folder that they are for."""

    folder: Path
    files: dict[str, str]
    """The text of each, by its path within the folder."""
    warnings: list[Problem]
    """About the document that it was generated from."""
    unmatched_actions: list[Problem]
    """Those of the warnings that are about a user's overlay action that matched nothing."""

    def diff(self) -> Iterator[str]:
        """The lines of a diff from what is on disk to what would be written."""
        existing = existing_files(self.folder)
        for name in sorted({*self.files, *existing}):
            yield from difflib.unified_diff(
                existing.get(name, "").splitlines(),
                self.files.get(name, "").splitlines(),
                f"{self.folder / name} (on disk)",
                f"{self.folder / name} (generated)",
                lineterm="",
            )

    def write(self, along_with: Mapping[Path, str] | None = None) -> int:
        """Make the folder hold the package, and return how many of its files changed."""
        existing = existing_files(self.folder)
        changed = {}
        for name, text in self.files.items():
            path = self.folder / name
            if name not in existing and (path.exists() or path.is_symlink()):
                message = "was not written by uhpkit; move it, or choose another --out"
                raise SpecError(path, None, message)
            if existing.get(name) != text:
                changed[path] = text
        replace_files({**changed, **(along_with or {})})
        stale = existing.keys() - self.files.keys()
        for name in stale:
            (self.folder / name).unlink()
        return len(changed) + len(stale)


def with_headers(files: Mapping[str, str]) -> dict[str, str]:
    """Start each file with the line by which we later know it for ours."""
    return {name: _header(name) + files[name] for name in sorted(files)}


def _header(name: str) -> str:
    # With the name in it, a copy that someone keeps under another name is theirs.
    return f"# uhpkit generated this {PurePosixPath(name).name}. Do not edit it.\n"


def existing_files(folder: Path) -> dict[str, str]:
    """Read the files in a folder that start with our header."""
    found = {}
    for path in [*folder.glob("*"), *folder.glob("_support/*")]:
        is_regular = path.is_file() and not path.is_symlink()
        if is_regular and path.suffix in (".py", ".typed"):
            name = path.relative_to(folder).as_posix()
            content = path.read_text(encoding="utf-8-sig", errors="replace")
            if content.startswith(_header(name)):
                found[name] = content
    return found


def replace_files(contents: Mapping[Path, str]) -> None:
    """Write all files beside their places first, so that a full disk changes none."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}") for path in contents}
    new_folders = {up for path in contents for up in path.parents if not up.exists()}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(contents[path], encoding="utf-8", newline="\n")
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):  # Only those that a failure left empty.
                folder.rmdir()
