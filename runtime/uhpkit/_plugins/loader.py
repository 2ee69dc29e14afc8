"""Loads one package. Each fault costs the narrowest part that the specification allows."""

import re
from collections.abc import Iterator, Mapping

from uhpkit._plugins import trees
from uhpkit._plugins.components import manifest, servers, skills
from uhpkit._plugins.model import Package, Skill, Validation
from uhpkit._plugins.reading import WHOLE_PLUGIN, PackageReader
from uhpkit._plugins.trees import EntryKind, PackageTree

VENDOR_FOLDER = re.compile(r"\.(\w+-)?plugin")
_INTENDED_NAMES = {"skills": "skills", "skill": "skills", "mcp.json": "mcp.json"}


def load(tree: PackageTree, path: str) -> Package:
    """Load the package that is this tree. `path` is what reports call it."""
    return validate(tree, path).package


def validate(tree: PackageTree, path: str, *, strict: bool = False) -> Validation:
    """Load a package, keeping the excerpts and repairs that go with its diagnostics."""
    reader = PackageReader(tree, strict=strict)
    top = tree.entries("")
    loaded = None
    if "plugin.json" in top:
        file = reader.open("plugin.json", WHOLE_PLUGIN, "manifest-missing")
        loaded = manifest.load(file) if file else None
    else:
        hint = _missing_manifest_hint(tree, top)
        reader.at("plugin.json", WHOLE_PLUGIN).report(
            "manifest-missing", "is missing", 0, hint
        )
    # Components are checked even for a rejected plugin, so that one run shows every fault.
    found_skills = list(_load_skills(reader)) if "skills" in top else []
    file = (
        reader.open("mcp.json", "mcp.json", "location-kind")
        if "mcp.json" in top
        else None
    )
    found_servers = servers.load(file) if file else {}
    _check_layout(reader, top)
    package = Package(
        path=path,
        manifest=loaded,
        skills=found_skills if loaded else [],
        mcp_servers=found_servers if loaded else {},
        diagnostics=sorted(
            reader.diagnostics, key=lambda d: (d.file, d.line, d.column)
        ),
    )
    return Validation(package, reader.excerpts, reader.repairs)


def _missing_manifest_hint(
    tree: PackageTree, top: Mapping[str, EntryKind]
) -> str | None:
    for name, kind in sorted(top.items()):
        if name.lower() == "plugin.json":
            return f"Rename {name!r} to plugin.json."
        if kind == "folder" and "plugin.json" in tree.entries(name):
            if VENDOR_FOLDER.fullmatch(name):
                return f"{name}/plugin.json is one vendor's layout. Copy it to the root and add $schema."
            return f"The package seems to be {name!r}; name that folder."
    return None


def _load_skills(reader: PackageReader) -> Iterator[Skill]:
    root = reader.find("skills", "folder", "skills", "location-kind")
    if root is None:
        return
    for name in sorted(reader.tree.entries(root)):
        folder = f"skills/{name}"
        if name == "SKILL.md":
            hint = "Move it to skills/NAME/SKILL.md."
            reader.at(folder).report("near-miss", "is in no folder of its own", 0, hint)
        found = reader.resolve(folder, folder)
        if not found or found.kind != "folder":
            continue
        for entry in reader.tree.entries(found.path):
            path = f"{folder}/{entry}"
            if entry == "SKILL.md":
                file = reader.open(path, folder, "near-miss")
                skill = skills.load(file, name) if file else None
                if skill:
                    yield skill
            elif entry.lower() == "skill.md":
                _report_misnamed(reader, path, "SKILL.md")


def _report_misnamed(reader: PackageReader, path: str, meant: str) -> None:
    reader.at(path).report("near-miss", "is not read", hint=f"Did you mean {meant!r}?")


def _check_layout(reader: PackageReader, top: Mapping[str, EntryKind]) -> None:
    """Report what no client reads, and every link that leads out of the package."""
    for name in top:
        meant = _INTENDED_NAMES.get(name.lower())
        if meant and meant not in top:
            _report_misnamed(reader, name, meant)
        elif name == ".mcp.json" or VENDOR_FOLDER.fullmatch(name):
            hint = None
            if name == ".mcp.json" and "mcp.json" not in top:
                hint = "Portable clients read mcp.json, with a $schema and a type for each server."
            problem = "is one vendor's, and is not read"
            reader.at(name).report("vendor-layout", problem, hint=hint)
    for folder, entries in trees.walk(reader.tree):
        for name, kind in entries.items():
            if kind == "link":
                reader.resolve(trees.join(folder, name), None)
