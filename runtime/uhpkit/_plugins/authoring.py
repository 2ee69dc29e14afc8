"""Starts, repairs and packs packages."""

import io
import json
import os
import re
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from uhpkit._plugins import archives, loader, manifest, trees
from uhpkit._plugins.model import PluginError, Repair
from uhpkit._plugins.trees import Tree
from uhpkit._util import bundles
from uhpkit_api import plugins

_NOT_PACKED = frozenset((".git", ".hg", ".svn", "__pycache__", "__MACOSX", ".DS_Store"))
_MAX_ROUNDS = 50
_SKILL = """---
name: example
description: Say here what this skill does, and when an agent should use it.
---

Write the instructions for the agent here.
"""


def as_json(value: object) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n"


def init(folder: Path, name: str | None) -> str:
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
        contents["skills/example/SKILL.md"] = _SKILL.encode()
    for path, content in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return name


def fix(tree: trees.Folder) -> list[str]:
    """Make the safe repairs, and say which. One may uncover the next."""
    made = []
    for _ in range(_MAX_ROUNDS):
        repairs: dict[str, set[Repair]] = {}
        for found in loader.load(tree, "").diagnostics:
            if found._repair and (real := tree.resolve(found.file)):
                repairs.setdefault(real, set()).add(found._repair)
                made.append(f"{found.file}:{found.line}: {found.rule}")
        if not repairs:
            break
        for real, spans in repairs.items():
            text = (file := Path(tree.root, real)).read_bytes().decode()
            for start, end, replacement in sorted(spans, reverse=True):
                text = text[:start] + replacement + text[end:]
            _replace(file, text.encode())
    return made


def _replace(file: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        (draft := Path(scratch, file.name)).write_bytes(content)
        shutil.copymode(file, draft)
        draft.replace(file)


def contents(tree: Tree, leave_out: str | None = None) -> dict[str, bytes]:
    """Every file by path, sorted. Links become copies, as the wire form has none."""
    found: dict[str, bytes] = {}
    room, members = archives.MAX_UNPACKED_BYTES, 0
    pending: list[tuple[str, tuple[str, ...]]] = [("", ("",))]
    for folder, above in pending:
        for name in tree.entries(above[-1]).keys() - _NOT_PACKED:
            path, real = trees.join(folder, name), tree.resolve(
                trees.join(above[-1], name)
            )
            kind = None if real is None or real in above else tree.kind(real)
            if real is None or kind not in ("file", "folder"):
                raise PluginError(
                    f"{path!r} is no file or folder of the package; remove it"
                )
            if name.encode(errors="replace").decode() != name:
                raise PluginError(f"the name of {path!r} is not UTF-8; rename it")
            if kind == "folder":
                pending.append((path, (*above, real)))
            elif real != leave_out:
                data = tree.read(real, room + 1)
                found[bundles.check_path(path)] = (
                    trees.Program(data) if tree.is_executable(real) else data
                )
                room -= len(data)
            members += 1
            if room < 0 or members > archives.MAX_MEMBERS:
                raise PluginError(
                    f"the package is over the limit of {archives.MAX_MEMBERS} members "
                    f"or {archives.MAX_UNPACKED_BYTES} bytes"
                )
    return dict(sorted(found.items()))


def line_end_problems(files: dict[str, bytes]) -> Iterator[str]:
    """Scripts that will not start on a server, as a Windows checkout can leave them."""
    for path, content in files.items():
        if re.match(rb"#![^\n]*\r\n", content):
            yield f"{path} has CRLF line ends, so Linux cannot start it; save it with LF"


def as_zip(files: dict[str, bytes]) -> bytes:
    """The same bytes for the same files: no times, owners or compressor's choices."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            info = zipfile.ZipInfo(path)
            mode = 0o755 if isinstance(content, trees.Program) else 0o644
            info.create_system, info.external_attr = 3, (stat.S_IFREG | mode) << 16
            archive.writestr(info, content)
    return buffer.getvalue()
