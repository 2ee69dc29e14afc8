"""Loads one package. Each fault costs the narrowest part that the specification allows."""

from collections.abc import Iterator, Mapping

from uhpkit._plugins import formats, layout
from uhpkit._plugins.components import manifest, servers, skills
from uhpkit._plugins.model import Package, Skill, Validation
from uhpkit._plugins.reading import WHOLE_PLUGIN, PackageReader
from uhpkit._plugins.trees import EntryKind, PackageTree, join


def load(tree: PackageTree, path: str) -> Package:
    """Load the package that is this tree, as a server does: with no search for warnings."""
    return _validate(PackageReader(tree, strict=False, advises=False), path).package


def validate(tree: PackageTree, path: str, *, strict: bool = False) -> Validation:
    """Load a package, keeping the excerpts and repairs that go with its diagnostics."""
    return _validate(PackageReader(tree, strict=strict), path)


def validate_skill(
    tree: PackageTree, folder: str, name: str | None, path: str, *, strict: bool
) -> Validation:
    """Load the skill in one folder of a tree, as if it were a package with nothing else."""
    reader = PackageReader(tree, strict=strict, base=folder)
    skill = _load_skill(reader, folder, folder, name)
    package = Package(
        path=path,
        manifest={} if skill else None,
        skills=[skill] if skill else [],
        mcp_servers={},
        diagnostics=reader.sorted_diagnostics(),
    )
    return Validation(package, reader.excerpts, reader.repairs)


def _validate(reader: PackageReader, path: str) -> Validation:
    tree = reader.tree
    top = tree.entries("")
    loaded = manifest.LoadedManifest(None)
    if "plugin.json" in top:
        file = reader.open("plugin.json", WHOLE_PLUGIN, "manifest-missing")
        loaded = manifest.load(file) if file else loaded
    else:
        hint = _missing_manifest_hint(tree, top)
        reader.at("plugin.json", WHOLE_PLUGIN).report(
            "manifest-missing", "is missing", 0, hint
        )
    # Components are checked even for a rejected plugin, so that one run shows every fault.
    found_skills = list(_load_skills(reader)) if "skills" in top else []
    found_servers = {}
    if "mcp.json" in top and loaded.mcp_schema:
        file = reader.open("mcp.json", "mcp.json", "location-kind")
        found_servers = servers.load(file, loaded.mcp_schema) if file else {}
    layout.check(reader, top)
    package = Package(
        path=path,
        manifest=loaded.fields,
        skills=found_skills if loaded.fields else [],
        mcp_servers=found_servers if loaded.fields else {},
        diagnostics=reader.sorted_diagnostics(),
    )
    return Validation(package, reader.excerpts, reader.repairs)


def _missing_manifest_hint(
    tree: PackageTree, top: Mapping[str, EntryKind]
) -> str | None:
    for path in formats.vendor_manifests(tree, "", top):
        return f"{path} is one vendor's format, which 'uhpkit plugin convert' ports."
    marketplace = formats.marketplace_in(tree, "", top)
    if marketplace:
        return f"{marketplace} is a vendor's marketplace, whose plugins 'uhpkit plugin convert' ports."
    for name, kind in sorted(top.items()):
        if name.lower() == "plugin.json":
            return f"Rename {name!r} to plugin.json."
        if kind == "folder" and "plugin.json" in tree.entries(name):
            return f"The package seems to be {name!r}; name that folder."
    if ".mcp.json" in top or "commands" in top:
        return "This looks like a vendor's layout, which 'uhpkit plugin convert' ports."
    if "SKILL.md" in top or "skills" in top:
        return "Add plugin.json, or check skills alone with 'uhpkit skill validate'."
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
        skill = _load_skill(reader, folder, found.path, name)
        if skill:
            yield skill


def _load_skill(
    reader: PackageReader, folder: str, real: str, name: str | None
) -> Skill | None:
    """Load the skill in a folder, whose links lead to `real`."""
    skill = None
    for entry in reader.tree.entries(real):
        path = join(folder, entry)
        if entry == "SKILL.md":
            file = reader.open(path, folder or WHOLE_PLUGIN, "near-miss")
            skill = skills.load(file, name) if file else None
        elif entry.lower() == "skill.md":
            layout.report_misnamed(reader, path, "SKILL.md")
    return skill
