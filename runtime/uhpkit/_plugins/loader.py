"""Loads one package. Each fault costs the narrowest part that the specification allows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from uhpkit._plugins import manifest, servers, skills, trees
from uhpkit._plugins.model import Package, Skill
from uhpkit._plugins.reading import PLUGIN, Reader, Source
from uhpkit._plugins.trees import Kind, Tree

VENDOR_FOLDER = re.compile(r"\.(\w+-)?plugin")
_MISNAMED = {"skills": "skills", "skill": "skills", "mcp.json": "mcp.json"}


def load(tree: Tree, path: str, *, strict: bool = False) -> Package:
    reader, top = Reader(tree), tree.entries("")
    loaded = None
    if "plugin.json" not in top:
        hint = _where_is_the_manifest(tree, top)
        Source(reader, "plugin.json", PLUGIN).report(
            "manifest-missing", "is missing", hint=hint
        )
    elif source := _open(reader, "plugin.json", PLUGIN, "manifest-missing"):
        loaded = manifest.load(source)
    # Components are checked even for a rejected plugin, so that one run shows every fault.
    found_skills = list(_skills(reader)) if "skills" in top else []
    source = (
        _open(reader, "mcp.json", "mcp.json", "location-kind")
        if "mcp.json" in top
        else None
    )
    found_servers = servers.load(source) if source else {}
    _check_layout(reader, top)
    diagnostics = sorted(reader.diagnostics, key=lambda d: (d.file, d.line, d.column))
    if strict:
        diagnostics = [
            replace(d, severity="error") if d.severity == "warning" else d
            for d in diagnostics
        ]
    return Package(
        path=path,
        manifest=loaded,
        skills=found_skills if loaded else [],
        mcp_servers=found_servers if loaded else {},
        diagnostics=diagnostics,
    )


def _where_is_the_manifest(tree: Tree, top: Mapping[str, Kind]) -> str | None:
    for name, kind in sorted(top.items()):
        if name.lower() == "plugin.json":
            return f"Rename {name!r} to plugin.json."
        if kind == "folder" and "plugin.json" in tree.entries(name):
            if VENDOR_FOLDER.fullmatch(name):
                return f"{name}/plugin.json is one vendor's layout. Copy it to the root and add $schema."
            return f"The package seems to be {name!r}; name that folder."
    return None


def _find(
    reader: Reader, path: str, wanted: Kind, skipped: str, rule: str
) -> str | None:
    if not (found := reader.locate(path, skipped)):
        return None
    if found[1] != wanted:
        problem = f"is not a {wanted}" if found[1] else "is a link that leads nowhere"
        Source(reader, path, skipped).report(rule, problem)
        return None
    return found[0]


def _open(reader: Reader, path: str, skipped: str, rule: str) -> Source | None:
    real = _find(reader, path, "file", skipped, rule)
    return None if real is None else reader.open(path, real, skipped)


def _skills(reader: Reader) -> Iterator[Skill]:
    if (root := _find(reader, "skills", "folder", "skills", "location-kind")) is None:
        return
    for name in sorted(reader.tree.entries(root)):
        folder = f"skills/{name}"
        if name == "SKILL.md":
            hint = "Move it to skills/NAME/SKILL.md."
            Source(reader, folder, None).report(
                "near-miss", "is in no folder of its own", hint=hint
            )
        found = reader.locate(folder, folder)
        for entry in (
            reader.tree.entries(found[0]) if found and found[1] == "folder" else ()
        ):
            path = f"{folder}/{entry}"
            if entry == "SKILL.md":
                source = _open(reader, path, folder, "near-miss")
                if source and (skill := skills.load(source, name)):
                    yield skill
            elif entry.lower() == "skill.md":
                Source(reader, path, None).report(
                    "near-miss", "is not read", hint="Did you mean 'SKILL.md'?"
                )


def _check_layout(reader: Reader, top: Mapping[str, Kind]) -> None:
    for name in top:
        source, meant = Source(reader, name, None), _MISNAMED.get(name.lower())
        if meant and meant not in top:
            source.report("near-miss", "is not read", hint=f"Did you mean {meant!r}?")
        elif name == ".mcp.json" and "mcp.json" not in top:
            hint = "Portable clients read mcp.json, with a $schema and a type for each server."
            source.report(
                "vendor-layout", "is one vendor's, and is not read", hint=hint
            )
        elif name == ".mcp.json" or VENDOR_FOLDER.fullmatch(name):
            source.report("vendor-layout", "is one vendor's, and is not read")
    for folder, entries in trees.walk(reader.tree):
        for name in [name for name, kind in entries.items() if kind == "link"]:
            reader.locate(trees.join(folder, name), None)
