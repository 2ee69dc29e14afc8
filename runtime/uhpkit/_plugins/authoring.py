"""Starts, repairs and packs packages.

Validation has no need of the slower imports, so those are made where they are used.
"""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from uhpkit._plugins import trees
from uhpkit._plugins.components import manifest
from uhpkit._plugins.model import PluginError, Repair
from uhpkit._plugins.search import PackageRoot
from uhpkit._util import bundles
from uhpkit_api import plugins

_MAX_REPAIR_ROUNDS = 50
_EXAMPLE_SKILL = """---
name: example
description: Say here what this skill does, and when an agent should use it.
---

Write the instructions for the agent here.
"""


def as_json(value: object) -> bytes:
    """The content of a JSON file in a package."""
    return json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n"


def init(folder: Path, name: str | None) -> str:
    """Write a valid package with one skill, overwriting nothing, and return its name."""
    name = name or manifest.slug(folder.resolve().name)
    document = {"$schema": plugins.MANIFEST_SCHEMA, "name": name, "version": "0.1.0"}
    if plugins.validate_manifest(document):
        raise PluginError(
            f"{name!r} is no plugin name; give --name one such as my-plugin"
        )
    contents = {"plugin.json": as_json(document)}
    if os.path.lexists(folder / "plugin.json"):
        raise PluginError(f"{folder / 'plugin.json'} exists already")
    if not os.path.lexists(folder / "skills"):
        contents["skills/example/SKILL.md"] = _EXAMPLE_SKILL.encode()
    for path, content in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return name


def fix(root: PackageRoot) -> list[str]:
    """Make the safe repairs, and describe each. One may uncover the next."""
    tree = root.tree
    if not isinstance(tree, trees.FolderTree):
        raise PluginError(f"--fix changes only folders; unpack {root.label} first")
    made = []
    for _ in range(_MAX_REPAIR_ROUNDS):
        package, _excerpts, repairs = root.validate()
        by_file: dict[str, set[Repair]] = {}
        for found in package.diagnostics:
            real = tree.resolve(found.file) if found in repairs else None
            if real:
                by_file.setdefault(real, set()).add(repairs[found])
                made.append(f"{root.label}/{found.file}:{found.line}: {found.rule}")
        if not by_file:
            break
        for real, spans in by_file.items():
            _apply_repairs(Path(tree.root, real), spans)
    return made


def _apply_repairs(file: Path, repairs: set[Repair]) -> None:
    import shutil
    import tempfile

    text = file.read_bytes().decode()
    for start, end, replacement in sorted(repairs, reverse=True):
        text = text[:start] + replacement + text[end:]
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        draft = Path(scratch, file.name)
        draft.write_bytes(text.encode())
        shutil.copymode(file, draft)
        draft.replace(file)


def pack(root: PackageRoot, out: Path, warn: Callable[[Iterable[str]], None]) -> None:
    """Write a package as a zip or, for any other suffix, as a UHP `files` document."""
    from uhpkit._plugins import packing

    files = packing.collect_files(root.tree, leave_out=root.path_of(out))
    warn(packing.line_end_problems(files))
    if out.suffix == ".zip":
        out.write_bytes(packing.as_zip(files))
    else:
        out.write_bytes(as_json({"files": bundles.encode(files)}))
