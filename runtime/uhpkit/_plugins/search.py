"""Finds packages in what a user names."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from uhpkit._plugins import loader, trees
from uhpkit._plugins.components import manifest
from uhpkit._plugins.model import Package, PluginError, Validation
from uhpkit._plugins.trees import PackageTree
from uhpkit._util import bundles

_MACOS_METADATA = re.compile(r"__MACOSX|\.DS_Store|\._.*", re.DOTALL)


class PackageRoot(NamedTuple):
    """The files of one package, and what reports call it."""

    tree: PackageTree
    label: str

    def validate(self, *, strict: bool = False) -> Validation:
        """Load the package. `strict` makes warnings errors."""
        return loader.validate(self.tree, self.label, strict=strict)

    def path_of(self, file: Path) -> str | None:
        """The package's path for a file on disk, or None if that is not part of it."""
        if isinstance(self.tree, trees.FolderTree):
            return self.tree.path_of(str(file))
        return None


@contextmanager
def translated_errors() -> Iterator[None]:
    """Turn a file that cannot be read, or an unusable name, into a `PluginError`."""
    try:
        yield
    except OSError as error:
        raise PluginError(f"{error.filename}: {error.strerror}") from None
    except bundles.BundleError as error:
        raise PluginError(f"{error}; rename it") from None


def _open(given: str | os.PathLike[str]) -> tuple[PackageTree, str]:
    path = Path(given)
    if path.name == "plugin.json" and path.is_file():
        path = path.parent
    if path.is_dir():
        return trees.FolderTree(str(path)), str(path)
    if not path.is_file():
        raise PluginError(f"{path} is no file or folder")
    from uhpkit._plugins import archives  # Slow to import, and seldom needed.

    return archives.read(path), str(path)


def open_root(path: str | os.PathLike[str]) -> PackageRoot:
    """Take a path as one package, stepping into an archive's wrapping folders."""
    tree, label = _open(path)
    while isinstance(tree, trees.MemoryTree):
        top = tree.entries("")
        names = [name for name in top if not _MACOS_METADATA.fullmatch(name)]
        if len(names) != 1 or top[names[0]] != "folder":
            break
        if names[0] == "skills" or loader.VENDOR_FOLDER.fullmatch(names[0]):
            break
        tree = tree.below(names[0])
        label = f"{label}/{names[0]}"
    return PackageRoot(tree, label)


def find_roots(path: str | os.PathLike[str]) -> list[PackageRoot]:
    """Find every package at or below a path. Finding none is a `PluginError`."""
    tree, label = _open(path)
    portable = []
    vendor_layouts = []
    for folder, entries in trees.walk(tree):
        is_package = "plugin.json" in entries
        if is_package:
            portable.append(folder)
        for name in list(entries):
            # A plugin.json in one of these belongs to a client, and is no package.
            is_githubs = f"/{folder}/{name}".endswith("/.github/plugin")
            if is_githubs or loader.VENDOR_FOLDER.fullmatch(name):
                vendor_layouts.append(folder)
                del entries[name]
            elif is_package and manifest.NAMESPACE.fullmatch(name):
                del entries[name]
    # With only vendors' layouts, the report is where the pointer to the portable one goes.
    found = portable or dict.fromkeys(vendor_layouts)
    if not found:
        raise PluginError(
            f"{label} holds no package: no folder there has a plugin.json"
        )
    return [PackageRoot(tree.below(each), str(Path(label, each))) for each in found]


def load(path: str | os.PathLike[str], *, strict: bool = False) -> Package:
    """Load the package that is this folder, zip or tar archive, or UHP `files` document.

    Its faults are diagnostics. `PluginError` means that the path itself is unusable.
    `strict` makes warnings errors.
    """
    with translated_errors():
        return open_root(path).validate(strict=strict).package


def find(path: str | os.PathLike[str], *, strict: bool = False) -> list[Package]:
    """Load every package in a folder or an archive, at any depth.

    Finding none is a `PluginError`. `strict` makes warnings errors.
    """
    with translated_errors():
        return [root.validate(strict=strict).package for root in find_roots(path)]
