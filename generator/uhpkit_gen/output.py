"""Puts a rendered package on disk, touching only files that we wrote."""

import difflib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from uhpkit_gen.problems import SpecError


def _mark(name: str) -> str:
    # With the name in it, a copy that someone keeps under another name is theirs.
    return f"# uhpkit generated this {PurePosixPath(name).name}. Do not edit it.\n"


def marked(package: Mapping[str, str]) -> dict[str, str]:
    return {name: _mark(name) + package[name] for name in sorted(package)}


def existing_files(directory: Path) -> dict[str, str]:
    """The files in a folder that carry our mark."""
    found = {}
    for path in [*directory.glob("*"), *directory.glob("_support/*")]:
        if (
            path.suffix in (".py", ".typed")
            and path.is_file()
            and not path.is_symlink()
        ):
            name = path.relative_to(directory).as_posix()
            content = path.read_text(encoding="utf-8-sig", errors="replace")
            if content.startswith(_mark(name)):
                found[name] = content
    return found


def drift(package: Mapping[str, str], directory: Path) -> Iterator[str]:
    """The lines of a diff from what is on disk to what would be written."""
    existing = existing_files(directory)
    for name in sorted({*package, *existing}):
        yield from difflib.unified_diff(
            existing.get(name, "").splitlines(),
            package.get(name, "").splitlines(),
            f"{directory / name} (on disk)",
            f"{directory / name} (generated)",
            lineterm="",
        )


def write(
    package: Mapping[str, str], directory: Path, also: Mapping[Path, str] | None = None
) -> int:
    """Make a folder hold a package, and say how many of its files that changed."""
    existing = existing_files(directory)
    for name in package.keys() - existing.keys():
        if (path := directory / name).exists() or path.is_symlink():
            message = "was not written by uhpkit; move it, or choose another --out"
            raise SpecError(path, None, message)
    changed = {
        directory / n: text for n, text in package.items() if existing.get(n) != text
    }
    stale = [directory / name for name in existing.keys() - package.keys()]
    replace_files({**changed, **(also or {})})
    for path in stale:
        path.unlink()
    return len(changed) + len(stale)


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
