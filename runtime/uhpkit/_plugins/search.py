"""Finds packages in what a user names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uhpkit._plugins import loader, manifest, trees
from uhpkit._plugins.model import Package, PluginError
from uhpkit._plugins.trees import Tree
from uhpkit._util import bundles


@contextmanager
def readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PluginError(f"{error.filename}: {error.strerror}") from None
    except bundles.BundleError as error:
        raise PluginError(f"{error}; rename it") from None


def _open(given: str | os.PathLike[str]) -> tuple[Tree, str]:
    path = Path(given)
    if path.name == "plugin.json" and path.is_file():
        path = path.parent
    if path.is_dir():
        return trees.Folder(str(path)), str(path)
    if not path.is_file():
        raise PluginError(f"{path} is no file or folder")
    from uhpkit._plugins import archives  # Slow to import, and seldom needed.

    return archives.read(path), str(path)


def root(given: str | os.PathLike[str]) -> tuple[Tree, str]:
    """The one package that a path is. An archive's wrapping folders are stepped into."""
    tree, label = _open(given)
    while isinstance(tree, trees.Memory):
        top = tree.entries("")
        names = [
            n
            for n in top
            if n not in ("__MACOSX", ".DS_Store") and not n.startswith("._")
        ]
        if len(names) != 1 or top[names[0]] != "folder" or names[0] == "skills":
            break
        if loader.VENDOR_FOLDER.fullmatch(names[0]):
            break
        tree, label = tree.below(names[0]), f"{label}/{names[0]}"
    return tree, label


def roots(given: str | os.PathLike[str]) -> list[tuple[Tree, str]]:
    tree, label = _open(given)
    found, vendors = [], []
    for folder, entries in trees.walk(tree):
        is_package = "plugin.json" in entries
        if is_package:
            found.append(folder)
        for name in list(entries):
            # A plugin.json in one of these belongs to a client, and is no package.
            if loader.VENDOR_FOLDER.fullmatch(name) or f"/{folder}/{name}".endswith(
                "/.github/plugin"
            ):
                vendors.append(folder)
                del entries[name]
            elif is_package and manifest.NAMESPACE.fullmatch(name):
                del entries[name]
    if not (found or vendors):
        raise PluginError(
            f"{label} holds no package: no folder there has a plugin.json"
        )
    # With only vendors' layouts, the report is where the pointer to the portable one goes.
    return [
        (tree.below(f), str(Path(label, f))) for f in found or dict.fromkeys(vendors)
    ]


def load(path: str | os.PathLike[str], *, strict: bool = False) -> Package:
    """The package that is this folder, zip or tar archive, or UHP `files` document.

    Its faults are diagnostics. `PluginError` means that the path itself is unusable.
    `strict` makes warnings errors.
    """
    with readable():
        return loader.load(*root(path), strict=strict)


def find(path: str | os.PathLike[str], *, strict: bool = False) -> list[Package]:
    """Like `load`, for every package at any depth. Finding none is a `PluginError`."""
    with readable():
        return [loader.load(*each, strict=strict) for each in roots(path)]
