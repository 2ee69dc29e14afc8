"""Finds packages and skills in what a user names."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from uhpkit._plugins import formats, loader, trees
from uhpkit._plugins.components import manifest
from uhpkit._plugins.model import Package, PluginError, Validation
from uhpkit._plugins.selection import Selection
from uhpkit._plugins.trees import EntryKind, PackageTree
from uhpkit._util import bundles

_MACOS_METADATA = re.compile(r"__MACOSX|\.DS_Store|\._.*", re.DOTALL)


class PackageRoot(NamedTuple):
    """The files of one package, and what reports call it."""

    tree: PackageTree
    label: str
    base: str = ""
    """The folder of the tree that diagnostics name their files from."""

    def validate(self, *, strict: bool = False) -> Validation:
        """Load the package. `strict` makes warnings errors."""
        return loader.validate(self.tree, self.label, strict=strict)

    def path_of(self, file: Path) -> str | None:
        """The package's path for a file on disk, or None if that is not part of it."""
        if isinstance(self.tree, trees.FolderTree):
            return self.tree.path_of(str(file))
        return None


class SkillRoot(NamedTuple):
    """One skill's folder in a larger tree, whose other files it may refer to."""

    tree: PackageTree
    label: str
    base: str
    name: str | None
    """That of its folder, or None at the top of an archive."""

    def validate(self, *, strict: bool = False) -> Validation:
        """Load the skill. `strict` makes warnings errors."""
        return loader.validate_skill(
            self.tree, self.base, self.name, self.label, strict=strict
        )


Root = PackageRoot | SkillRoot


class Found(NamedTuple):
    """What a search came upon."""

    roots: Sequence[Root]
    passed_over: Sequence[str] = ()
    """The paths of the manifests of packages that are only in a vendor's format."""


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
        if names[0] == "skills" or formats.VENDOR_FOLDER.fullmatch(names[0]):
            break
        tree = tree.below(names[0])
        label = f"{label}/{names[0]}"
    return PackageRoot(tree, label)


class _Walk:
    """Visits the folders at and below a path, but for those that are excluded."""

    def __init__(
        self, path: str | os.PathLike[str], selection: Selection | None
    ) -> None:
        self.tree, self.label = _open(path)
        self.has_excluded = False
        self._selection = selection

    def label_of(self, path: str) -> str:
        return str(Path(self.label, path))

    def __iter__(self) -> Iterator[tuple[str, dict[str, EntryKind]]]:
        for folder, entries in trees.walk(self.tree):
            if self._excludes(folder, is_folder=True):
                entries.clear()
                continue
            for name in entries.keys() & {"plugin.json", "SKILL.md"}:
                if self._excludes(trees.join(folder, name), is_folder=False):
                    del entries[name]
            yield folder, entries

    def _excludes(self, path: str, *, is_folder: bool) -> bool:
        if not (self._selection and self._selection.has_exclusions):
            return False
        is_excluded = self._selection.excludes(self.label_of(path), is_folder=is_folder)
        self.has_excluded |= is_excluded
        return is_excluded


def find_packages(
    path: str | os.PathLike[str], selection: Selection | None = None
) -> Found:
    """Find every package at or below a path. Finding none is a `PluginError`."""
    walk = _Walk(path, selection)
    tree = walk.tree
    portable = []
    vendors = {}
    marketplaces = []
    has_skills = False
    for folder, entries in walk:
        has_skills |= "SKILL.md" in entries
        is_package = "plugin.json" in entries and not formats.is_another_tools(
            tree, folder, entries
        )
        if is_package:
            portable.append(folder)
        elif manifests := formats.vendor_manifests(tree, folder, entries):
            vendors[folder] = walk.label_of(trees.join(folder, manifests[0]))
        elif marketplace := formats.marketplace_in(tree, folder, entries):
            marketplaces.append(walk.label_of(trees.join(folder, marketplace)))
        for name in list(entries):
            # A plugin.json in one of these belongs to a client, and is no package.
            is_githubs = f"/{folder}/{name}".endswith("/.github/plugin")
            is_extension = is_package and manifest.NAMESPACE.fullmatch(name)
            if is_githubs or is_extension or formats.VENDOR_FOLDER.fullmatch(name):
                del entries[name]
    # With nothing else, vendors' packages fail, and so does a manifest that was named.
    found = portable or list(vendors)
    if not (found or walk.has_excluded):
        if tree.kind("plugin.json"):
            found = [""]
        else:
            advice = "; 'uhpkit skill validate' checks its skills" if has_skills else ""
            if marketplaces:
                advice = (
                    f"; {marketplaces[0]} is a vendor's marketplace, whose plugins "
                    f"'uhpkit plugin convert' ports{advice}"
                )
            raise PluginError(
                f"{walk.label} holds no package: no folder there has an Agent Plugins "
                f"plugin.json{advice}"
            )
    roots = [PackageRoot(tree.below(each), walk.label_of(each)) for each in found]
    return Found(roots, list(vendors.values()) if portable else ())


def find_skills(
    path: str, selection: Selection | None = None, *, is_recursive: bool = True
) -> Found:
    """Find every skill at or below a path. Finding none is a `PluginError`."""
    given = Path(path)
    if given.name.lower() == "skill.md" and given.is_file():
        given, is_recursive = given.parent, False
    elif given.suffix == ".md" and given.is_file():
        raise PluginError(
            f"{given} is no skill: name it SKILL.md, in a folder of its own"
        )
    walk = _Walk(given, selection)
    own_name = os.path.basename(os.path.abspath(given)) if given.is_dir() else None
    roots = []
    for folder, entries in walk:
        if any(name.lower() == "skill.md" for name in entries):
            name = folder.rpartition("/")[2] or own_name
            roots.append(SkillRoot(walk.tree, walk.label_of(folder), folder, name))
            # Any SKILL.md further down is an example or a part of this one.
            for each in entries.keys() - {"skills"} if folder else ():
                del entries[each]
        if not is_recursive:
            break
    if not (roots or walk.has_excluded):
        raise PluginError(
            f"{walk.label} holds no skill: no folder there has a SKILL.md"
        )
    return Found(roots)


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
        roots = find_packages(path).roots
        return [root.validate(strict=strict).package for root in roots]
