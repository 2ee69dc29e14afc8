"""Gathers a package's files, to be zipped or sent to a server."""

import io
import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from uhpkit._plugins import loader, search, trees
from uhpkit._plugins.archives import MAX_MEMBERS, MAX_UNPACKED_BYTES
from uhpkit._plugins.model import PluginError
from uhpkit._plugins.reading import WHOLE_PLUGIN
from uhpkit._util import bundles
from uhpkit._util.gitignore import Gitignore
from uhpkit._util.screening import Screening, gitignore_of, is_env_file
from uhpkit._util.virtual_environments import VIRTUAL_ENVIRONMENT_MARKS

_NOT_PACKED = frozenset((".git", ".hg", ".svn", "__pycache__", "__MACOSX", ".DS_Store"))
# What leaving a file out can break, and a secret that the loader knows better than a scan.
_RULES_OF_PACKING = (
    "skill-link",
    "skill-script",
    "server-command-file",
    "server-argument-file",
    "server-secret",
)


class Packed(NamedTuple):
    """A package's files by path, and what its author should know of them."""

    files: dict[str, bytes]
    warnings: list[str]


def read_for_install(
    path: str | os.PathLike[str], *, gitignore: bool
) -> tuple[str, Packed]:
    """Return a package's name and files, or raise why a server would reject it."""
    with search.translated_errors():
        root = search.open_root(path)
        package = root.validate().package
        if package.manifest:
            return package.manifest["name"], gather(root.tree, gitignore=gitignore)
    fatal = next(each for each in package.diagnostics if each.skipped == WHOLE_PLUGIN)
    hint = fatal.hint
    if "'$schema'" in fatal.message:
        hint += " If it is in a vendor's format, 'uhpkit plugin convert' ports it."
    raise PluginError(
        f"{root.label}/{fatal.file}:{fatal.line}: {fatal.message}. {hint}"
    )


def gather(
    tree: trees.PackageTree, *, gitignore: bool, leave_out: str | None = None
) -> Packed:
    """Read what is to be shared of a package, and check that it still works."""
    screening = Screening(ignored_by_git(tree), gitignore=gitignore)
    files = collect_files(tree, screening, leave_out)
    if "plugin.json" not in files:
        raise PluginError("plugin.json would be left out, as git ignores it")
    for path, content in files.items():
        screening.scan(path, content)
    packed = loader.validate(trees.MemoryTree.of(files), "").package
    broken = [
        f"{each.file}:{each.line}: {each.message} [{each.rule}]"
        for each in packed.diagnostics
        if each.rule in _RULES_OF_PACKING
    ]
    return Packed(files, [*screening.warnings(), *broken, *_line_end_problems(files)])


def ignored_by_git(tree: trees.PackageTree) -> Callable[[str, bool], bool]:
    """Return a test of whether git ignores a path, given whether it is a folder."""
    if isinstance(tree, trees.FolderTree):
        return gitignore_of(Path(tree.root))

    def open_file(path: str) -> io.BytesIO | None:
        is_file = tree.kind(path) == "file"
        return io.BytesIO(tree.read(path, MAX_UNPACKED_BYTES)) if is_file else None

    rules = Gitignore(open_file)
    return lambda path, is_folder: rules.excludes(path, is_folder=is_folder)


def collect_files(
    tree: trees.PackageTree, screening: Screening, leave_out: str | None = None
) -> dict[str, bytes]:
    """Read every file, sorted by path. Links become copies, as the wire form has none."""
    files: dict[str, bytes] = {}
    bytes_left = MAX_UNPACKED_BYTES
    found = _walk_through_links(tree, screening, leave_out)
    for count, (path, real) in enumerate(found, 1):
        if tree.kind(real) == "file":
            data = tree.read(real, bytes_left + 1)
            bytes_left -= len(data)
            if tree.is_executable(real):
                data = trees.ExecutableContent(data)
            files[bundles.check_path(path)] = data
        if bytes_left < 0 or count > MAX_MEMBERS:
            raise PluginError(
                f"the package is over the limit of {MAX_MEMBERS} members "
                f"or {MAX_UNPACKED_BYTES} bytes"
            )
    return dict(sorted(files.items()))


def _walk_through_links(
    tree: trees.PackageTree, screening: Screening, leave_out: str | None
) -> Iterator[tuple[str, str]]:
    """Yield the path of each file and folder, with the path that it resolves to."""
    # Each folder has the resolved paths that led to it, which show a loop of links.
    folders = [("", [""])]
    for folder, ancestors in folders:
        for name in tree.entries(ancestors[-1]).keys() - _NOT_PACKED:
            path = trees.join(folder, name)
            real = tree.resolve(trees.join(ancestors[-1], name))
            kind = None if real is None or real in ancestors else tree.kind(real)
            if real is not None and real == leave_out:
                continue
            is_private = real is not None and _is_private(tree, real)
            if not screening.keeps(
                path, is_folder=kind == "folder", is_private=is_private
            ):
                continue
            if real is None or kind not in ("file", "folder"):
                raise PluginError(
                    f"{path!r} is no file or folder of the package; remove it"
                )
            if name.encode(errors="replace").decode() != name:
                raise PluginError(f"the name of {path!r} is not UTF-8; rename it")
            if kind == "folder":
                folders.append((path, [*ancestors, real]))
            yield path, real


def _is_private(tree: trees.PackageTree, real: str) -> bool:
    """Whether a path is a virtual environment, or leads to a `.env` file."""
    return is_env_file(real) or any(
        tree.kind(trees.join(real, name)) for name in VIRTUAL_ENVIRONMENT_MARKS
    )


def _line_end_problems(files: dict[str, bytes]) -> Iterator[str]:
    """Describe the scripts that a Windows checkout has left unable to start."""
    for path, content in files.items():
        if re.match(rb"#![^\n]*\r\n", content):
            yield f"{path} has CRLF line ends, so Linux cannot start it; save it with LF"


def as_zip(files: dict[str, bytes]) -> bytes:
    """Zip files reproducibly: with no times, owners or compressor's choices."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            info = zipfile.ZipInfo(path)
            mode = 0o755 if isinstance(content, trees.ExecutableContent) else 0o644
            info.create_system = 3  # Unix, so that the mode counts.
            info.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(info, content)
    return buffer.getvalue()
