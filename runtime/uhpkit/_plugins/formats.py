"""Tells a portable package from one in a vendor's format, and from another tool's files."""

import json
import re
from collections.abc import Mapping

from uhpkit._plugins import trees
from uhpkit._plugins.reading import MAX_FILE_BYTES
from uhpkit._plugins.trees import EntryKind, PackageTree

VENDOR_FOLDER = re.compile(r"\.(\w+-)?plugin")
GEMINI_MANIFEST = "gemini-extension.json"
MARKETPLACES = (
    ".claude-plugin/marketplace.json",
    ".agents/plugins/marketplace.json",
    ".github/plugin/marketplace.json",
)
PORTABLE_FIELDS = (
    "name",
    "version",
    "description",
    "author",
    "homepage",
    "repository",
    "license",
    "keywords",
    "extensions",
)
_COMPONENTS = ("skills", "mcp.json", ".mcp.json")
_VENDOR_FIELDS = ("agents", "hooks", "mcpServers", "skills")


def vendor_manifests(
    tree: PackageTree, folder: str, entries: Mapping[str, EntryKind]
) -> list[str]:
    """Return the paths, from a folder, of the manifests that vendors' clients read there."""
    found = []
    for name in sorted(entries):
        if name == GEMINI_MANIFEST:
            found.append(name)
        elif name == ".github" or VENDOR_FOLDER.fullmatch(name):
            path = (
                f"{name}/plugin/plugin.json"
                if name == ".github"
                else f"{name}/plugin.json"
            )
            if entries[name] == "folder" and tree.kind(trees.join(folder, path)):
                found.append(path)
    return found


def marketplace_in(
    tree: PackageTree, folder: str, entries: Mapping[str, EntryKind]
) -> str | None:
    """Return the path, from a folder, of a vendor's list of plugins there."""
    for path in MARKETPLACES:
        if path.partition("/")[0] in entries and tree.kind(trees.join(folder, path)):
            return path
    return None


def is_another_tools(
    tree: PackageTree, folder: str, entries: Mapping[str, EntryKind]
) -> bool:
    """Whether a folder's plugin.json is surely not an attempt at an Agent Plugins manifest."""
    if entries["plugin.json"] != "file" or any(name in entries for name in _COMPONENTS):
        return False
    try:
        content = tree.read(trees.join(folder, "plugin.json"), MAX_FILE_BYTES)
        document = None if b"agent-plugins" in content else json.loads(content)
    except (OSError, ValueError, RecursionError):
        return False
    if not isinstance(document, dict):
        return isinstance(document, list) and bool(document)
    if any(name in document for name in _VENDOR_FIELDS):
        return False
    return bool(document.keys() - PORTABLE_FIELDS)
