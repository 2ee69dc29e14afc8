"""Starts, converts and packs packages.

Validation has no need of the slower imports, so those are made where they are used.
"""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from uhpkit._plugins.components import manifest
from uhpkit._plugins.model import Conversion, PluginError
from uhpkit._plugins.search import PackageRoot
from uhpkit._util import bundles
from uhpkit_api import plugins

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


def convert(
    path: str, out: Path, note: Callable[[str], None], *, gitignore: bool
) -> Iterator[Conversion]:
    """Write a portable package for each vendor's plugin at a path. `note` hears of the rest."""
    from uhpkit._plugins.converting import writing

    return writing.convert_all(path, out, note, gitignore=gitignore)


def pack(root: PackageRoot, out: Path, *, gitignore: bool) -> list[str]:
    """Write a package as a zip or else as a UHP `files` document, and return warnings."""
    from uhpkit._plugins import packing

    files, warnings = packing.gather(
        root.tree, gitignore=gitignore, leave_out=root.path_of(out)
    )
    if out.suffix == ".zip":
        out.write_bytes(packing.as_zip(files))
    else:
        out.write_bytes(as_json({"files": bundles.encode(files)}))
    return warnings
