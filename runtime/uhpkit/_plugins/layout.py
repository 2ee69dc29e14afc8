"""Reports what no client reads in a package, and every link that leads out of it."""

import re
from collections.abc import Mapping
from contextlib import suppress

from uhpkit._plugins import formats, trees
from uhpkit._plugins.components.manifest import NAMESPACE
from uhpkit._plugins.reading import PackageReader
from uhpkit._plugins.trees import EntryKind

_INTENDED_NAMES = {"skills": "skills", "skill": "skills", "mcp.json": "mcp.json"}
_SET_ASIDE = re.compile(
    r"_.*|(archive|deprecated|doc|example|fixture|sample|template|test)[sd]?",
    re.IGNORECASE,
)
_FRONTMATTER = re.compile(rb"(\xef\xbb\xbf)?---\s*name:.*\sdescription:", re.DOTALL)
_FRONTMATTER_BYTES = 4096


def report_misnamed(reader: PackageReader, path: str, meant: str) -> None:
    """Report a file that is not read because of how its name is spelled."""
    reader.at(path).report("near-miss", "is not read", hint=f"Did you mean {meant!r}?")


def check(reader: PackageReader, top: Mapping[str, EntryKind]) -> None:
    """Look at every folder of a package."""
    for name in top:
        meant = _INTENDED_NAMES.get(name.lower())
        if meant and meant not in top:
            report_misnamed(reader, name, meant)
    # A package may ship vendors' layouts beside the portable one on purpose.
    if ".mcp.json" in top and "mcp.json" not in top:
        reader.at(".mcp.json").report(
            "vendor-layout", "is one vendor's, and is not read"
        )
    # A SKILL.md below one of these is part of a skill, or is another package's.
    claimed: set[str] = set()
    elsewhere = []
    for folder, entries in trees.walk(reader.tree):
        for name, kind in entries.items():
            if kind == "link":
                reader.resolve(trees.join(folder, name), None)
        is_package = "plugin.json" in entries and not formats.VENDOR_FOLDER.fullmatch(
            folder
        )
        if folder and (is_package or folder.rpartition("/")[0] in claimed):
            claimed.add(folder)
        elif folder == "skills":
            _check_loose_files(reader, entries)
        elif "SKILL.md" in entries:
            if folder:
                claimed.add(folder)
            if folder.rpartition("/")[0] != "skills":
                elsewhere.append(folder)
    linked = _linked_skills(reader.tree) if elsewhere else set()
    for folder in elsewhere:
        if trees.join(folder, "SKILL.md") not in linked:
            _check_place(reader, folder)


def _check_loose_files(reader: PackageReader, entries: Mapping[str, EntryKind]) -> None:
    for name, kind in entries.items():
        stem, _, suffix = name.rpartition(".")
        if kind != "file" or suffix != "md" or stem == "SKILL" or stem in entries:
            continue
        path = f"skills/{name}"
        with suppress(OSError):
            if _FRONTMATTER.match(reader.tree.read(path, _FRONTMATTER_BYTES)):
                _report(reader, path, f"Move it to skills/{stem}/SKILL.md.")


def _check_place(reader: PackageReader, folder: str) -> None:
    """Report a skill that was meant to be found. Other places hold sources and examples."""
    first, *rest = names = folder.split("/")
    if not folder:
        if reader.tree.kind("skills") is None:
            _report(
                reader, "SKILL.md", "Move it, with its files, to skills/NAME/SKILL.md."
            )
        return
    is_at_the_top = not (rest or first.startswith(".") or NAMESPACE.fullmatch(first))
    is_meant = (
        first == "skills" or is_at_the_top or formats.VENDOR_FOLDER.fullmatch(first)
    )
    if not is_meant or any(map(_SET_ASIDE.fullmatch, names)):
        return
    proper = f"skills/{names[-1]}"
    if trees.leads_nowhere(reader.tree, f"{proper}/SKILL.md"):
        _report(reader, f"{folder}/SKILL.md", f"Move its folder to {proper}.")


def _linked_skills(tree: trees.PackageTree) -> set[str | None]:
    """Return where the SKILL.md of each skill that a client finds really is."""
    root = tree.resolve("skills")
    names = (
        tree.entries(root) if root is not None and tree.kind(root) == "folder" else ()
    )
    return {tree.resolve(f"skills/{name}/SKILL.md") for name in names}


def _report(reader: PackageReader, path: str, hint: str) -> None:
    reader.at(path).report(
        "skill-misplaced", "is where no client finds a skill", hint=hint
    )
