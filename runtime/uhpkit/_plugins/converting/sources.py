"""Finds the plugins to convert: one, those of a marketplace, or all that a folder holds."""

import os
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from uhpkit._plugins import formats, trees
from uhpkit._plugins.converting.documents import as_list, read_object
from uhpkit._plugins.model import PluginError
from uhpkit._plugins.search import PackageRoot, open_root

_MARKETPLACES = (
    ".claude-plugin/marketplace.json",
    ".agents/plugins/marketplace.json",
    ".github/plugin/marketplace.json",
)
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


def open_given(path: str) -> PackageRoot:
    """Open a folder or an archive, or the folder that a manifest or a marketplace is for."""
    given = Path(os.path.abspath(path)).as_posix()
    for known in (*_MARKETPLACES, formats.GEMINI_MANIFEST):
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
    marketplace = next((each for each in _MARKETPLACES if tree.kind(each)), None)
    if marketplace:
        listed = list(_listed(root, marketplace, note))
        places = [folder for folder, _ in listed]
        if places != [""] or "" not in folders:
            for folder in folders:
                if folder not in places and listed:
                    note(
                        f"{Path(root.label, folder)} is not in the marketplace, and is left out"
                    )
        if listed:
            plugins = [_source(root, folder, entry) for folder, entry in listed]
            return Sources(plugins, is_single=places == [""] and "" in folders)
    top = tree.entries("")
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
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the folder and the entry of each plugin that a marketplace holds itself."""
    document = read_object(root, marketplace)
    metadata = document.get("metadata")
    prefix = str(metadata.get("pluginRoot", "")) if isinstance(metadata, dict) else ""
    elsewhere = []
    for entry in as_list(document.get("plugins")):
        if not isinstance(entry, dict):
            raise PluginError(
                f"{root.label}/{marketplace} lists a plugin that is no object"
            )
        source = entry.get("source")
        if isinstance(source, dict) and source.get("source") == "local":
            source = source.get("path")
        if not isinstance(source, str) or "://" in source:
            elsewhere.append(str(entry.get("name")))
            continue
        paths = (
            posixpath.normpath(posixpath.join(each, source)) for each in (prefix, "")
        )
        found = (root.tree.resolve(each) for each in paths if not posixpath.isabs(each))
        folders = [e for e in found if e is not None and root.tree.kind(e) == "folder"]
        if folders:
            yield folders[0], entry
        else:
            note(
                f"{entry.get('name')} is left out: {source!r} is no folder of the marketplace"
            )
    if elsewhere:
        named = ", ".join(elsewhere[:_MAX_NAMED]) + ", ..." * (
            len(elsewhere) > _MAX_NAMED
        )
        note(f"left out, as they are in other repositories ({len(elsewhere)}): {named}")
