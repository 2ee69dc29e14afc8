"""Finds the plugins to convert: one, those of a marketplace, or all that a folder holds."""

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uhpkit._plugins import formats, trees
from uhpkit._plugins.converting.documents import as_list, read_object
from uhpkit._plugins.model import Conversion, PluginError
from uhpkit._plugins.search import PackageRoot, open_root

# Claude's manifest is optional, so any of these makes a plugin.
_COMPONENTS = (
    "plugin.json",
    "skills",
    "commands",
    "agents",
    "hooks",
    ".mcp.json",
    "SKILL.md",
)
_MAX_NAMED = 5


class Source(NamedTuple):
    """A plugin to convert."""

    root: PackageRoot
    entry: dict[str, Any]
    """What a marketplace says of it."""
    name: str
    """That in its entry, or else its folder's."""


class Sources(NamedTuple):
    """All the plugins at a path."""

    plugins: list[Source]
    is_single: bool
    missing: Sequence[Conversion] = ()
    """The failure of each entry of a marketplace whose folder is not there."""


def open_given(path: str) -> PackageRoot:
    """Open a folder or an archive, or the folder that a manifest or a marketplace is for."""
    given = Path(os.path.abspath(path)).as_posix()
    for known in (*formats.MARKETPLACES, formats.GEMINI_MANIFEST):
        if given.endswith(f"/{known}") and os.path.isfile(path):
            return open_root(
                os.path.normpath(os.path.join(path, *[".."] * len(known.split("/"))))
            )
    root = open_root(path)
    if formats.VENDOR_FOLDER.fullmatch(Path(root.label).name):
        return open_root(Path(root.label).parent)
    return root


def find(root: PackageRoot, note: Callable[[str], None]) -> Sources:
    """Return the plugins at a root, and note those that are left out."""
    tree = root.tree
    folders = list(_vendor_folders(tree))
    top = tree.entries("")
    marketplace = formats.marketplace_in(tree, "", top)
    if marketplace:
        listed, missing = _listed(root, marketplace, note)
        places = [folder for folder, _ in listed]
        if places != [""] or "" not in folders:
            for folder in folders:
                if folder not in places and (listed or missing):
                    note(
                        f"{Path(root.label, folder)} is not in the marketplace, and is left out"
                    )
        if listed or missing:
            plugins = [_source(root, folder, entry) for folder, entry in listed]
            return Sources(plugins, places == [""] and "" in folders, missing)
    if "" in folders or (not folders and any(name in top for name in _COMPONENTS)):
        return Sources([_source(root, "", {})], is_single=True)
    if not folders:
        raise PluginError(
            f"{root.label} holds no Claude or Codex plugin, Gemini extension, "
            "or marketplace with plugins of its own"
        )
    return Sources([_source(root, each, {}) for each in folders], len(folders) == 1)


def _source(root: PackageRoot, folder: str, entry: dict[str, Any]) -> Source:
    label = str(Path(root.label, folder))
    name = str(entry.get("name") or os.path.basename(os.path.abspath(label)))
    return Source(PackageRoot(root.tree.below(folder), label), entry, name)


def _vendor_folders(tree: trees.PackageTree) -> Iterator[str]:
    for folder, entries in trees.walk(tree):
        if formats.vendor_manifests(tree, folder, entries):
            yield folder
            if folder:
                entries.clear()


def _listed(
    root: PackageRoot, marketplace: str, note: Callable[[str], None]
) -> tuple[list[tuple[str, dict[str, Any]]], list[Conversion]]:
    """Return the folder and the entry of each plugin in a marketplace, and those it lacks."""
    document = read_object(root, marketplace)
    metadata = document.get("metadata")
    prefix = str(metadata.get("pluginRoot", "")) if isinstance(metadata, dict) else ""
    listed, missing, elsewhere = [], [], []
    for entry in as_list(document.get("plugins")):
        if not isinstance(entry, dict):
            raise PluginError(
                f"{root.label}/{marketplace} lists a plugin that is no object"
            )
        source = entry.get("source")
        if isinstance(source, dict) and source.get("source") == "local":
            source = source.get("path")
        name = str(entry.get("name"))
        if isinstance(source, dict) or "://" in str(source):
            elsewhere.append(name)
            continue
        is_path = isinstance(source, str)
        folder = _folder_of(root.tree, prefix, str(source), name) if is_path else None
        if folder is not None:
            listed.append((folder, entry))
        elif is_path:
            reason = f"its source {source!r} is no folder of the marketplace"
            missing.append(Conversion(name, None, [reason]))
        else:
            missing.append(Conversion(name, None, ["its entry names no source"]))
    if elsewhere:
        named = ", ".join(elsewhere[:_MAX_NAMED]) + ", ..." * (
            len(elsewhere) > _MAX_NAMED
        )
        note(f"left out, as they are in other repositories ({len(elsewhere)}): {named}")
    return listed, missing


def _folder_of(
    tree: trees.PackageTree, plugin_root: str, source: str, name: str
) -> str | None:
    """Return the folder that a source names. Authors count it from `pluginRoot`, or the top."""
    paths = [posixpath.join(plugin_root, source), source]
    if source.startswith("."):
        paths.reverse()
    if plugin_root and posixpath.normpath(source) == ".":
        paths.append(posixpath.join(plugin_root, name))
    found = (
        tree.resolve(posixpath.normpath(p)) for p in paths if not posixpath.isabs(p)
    )
    folders = [
        each for each in found if each is not None and tree.kind(each) == "folder"
    ]
    plugins = [each for each in folders if _looks_like_a_plugin(tree, each)]
    return next(iter(plugins or folders), None)


def _looks_like_a_plugin(tree: trees.PackageTree, folder: str) -> bool:
    entries = tree.entries(folder)
    has_components = any(name in entries for name in _COMPONENTS)
    return has_components or bool(formats.vendor_manifests(tree, folder, entries))
