"""Puts a vendor's skills where portable clients find them, under names that they accept."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from uhpkit._plugins import trees
from uhpkit._plugins.components.skills import slug
from uhpkit._plugins.converting import placeholders
from uhpkit._plugins.converting.moves import Moves
from uhpkit._plugins.model import Repair
from uhpkit._plugins.parsing import frontmatter
from uhpkit._plugins.reading import PackageReader
from uhpkit._plugins.repairs import repaired

Note = Callable[[str], None]

SKILL_FILE = re.compile(r"skills/([^/]+)/SKILL\.md")


def relocate(
    files: dict[str, bytes],
    declared: Sequence[str],
    moves: Moves,
    note: Note,
    *,
    only_declared: bool,
) -> None:
    """Move each skill to `skills/NAME`. `declared` are skills, or folders of skills."""
    folders = sorted(
        p[: -len("SKILL.md")] for p in files if f"/{p}".endswith("/SKILL.md")
    )
    roots = [_as_folder(each) for each in declared]
    for given, root in zip(declared, roots, strict=True):
        if not any(each.startswith(root) for each in folders):
            note(f"its manifest names skills in {given!r}, and none is there")
    if not only_declared:
        roots.append("skills/")
    chosen = [each for each in folders if each and each.startswith(tuple(roots))]
    if only_declared:
        for folder in set(folders) - set(chosen) - {""}:
            if not any(each.startswith(folder) for each in chosen):
                _take(files, folder)
    outermost = [
        a for a in chosen if not any(a != b and a.startswith(b) for b in chosen)
    ]
    for folder in outermost:
        _move(files, folder, posixpath.basename(folder[:-1]), moves, note)


def wrap_root(
    files: dict[str, bytes], name: str, moves: Moves, note: Note, *, keep: bool
) -> None:
    """Make a skill of a plugin whose SKILL.md is at its top. `keep` leaves its servers' files."""
    folder = f"skills/{slug(name)}/"
    taken = _take(files, "")
    if keep:
        files |= {path: data for path, data in taken.items() if path != "SKILL.md"}
    moves.put(taken, "", folder)
    note(f"moved SKILL.md, with its files, to {folder}")


def _as_folder(path: str) -> str:
    plain = posixpath.normpath(path.removesuffix("SKILL.md") or ".")
    return "" if plain == "." else f"{plain}/"


def _take(files: dict[str, bytes], folder: str) -> dict[str, bytes]:
    paths = [each for each in files if each.startswith(folder)]
    return {path.removeprefix(folder): files.pop(path) for path in paths}


def _move(
    files: dict[str, bytes], folder: str, name: str, moves: Moves, note: Note
) -> None:
    target = f"skills/{slug(name)}/"
    if folder == target or not slug(name):
        return
    if any(each.startswith(target) and not each.startswith(folder) for each in files):
        note(f"{folder} stays where no client finds it, as {target} is taken")
        return
    taken = _take(files, folder)
    old_path = "/".join(folder.split("/")[-3:-1]).encode()
    is_referred_to = any(old_path in content for content in files.values())
    if is_referred_to:
        files |= {folder + path: content for path, content in taken.items()}
    moves.put(taken, folder, target)
    note(f"{'copied' if is_referred_to else 'moved'} {folder} to {target}")


def adapt(files: dict[str, bytes], moves: Moves, note: Note) -> None:
    """Give each skill its folder's name, and paths in place of vendors' placeholders."""
    tree = trees.MemoryTree.of(files)
    reader = PackageReader(tree, strict=False)
    for path in list(files):
        found = SKILL_FILE.fullmatch(path)
        file = reader.open(path, path, "near-miss") if found else None
        parsed = frontmatter.parse(file) if file else None
        if not (found and file and parsed):
            continue
        naming = _naming(file.text, parsed, found[1])
        if naming:
            note(f"{path}: its name is now {found[1]!r}, as its folder's is")
        metadata = list(_flattening(file.text, parsed))
        if metadata:
            note(f"{path}: lists and mappings under metadata are now JSON text")
        text = repaired(files[path], naming + metadata).decode()
        body_start = len(text) - len(parsed.body)
        text = placeholders.rewrite(tree, path, text, body_start, moves, note)
        files[path] = text.encode()
    for path, content in files.items():
        if path.startswith("skills/") and not SKILL_FILE.fullmatch(path):
            found = placeholders.VENDORS.search(content.decode(errors="replace"))
            if found:
                note(f"{path}: {found[2]} has no portable form, and is left as written")


def _flattening(text: str, parsed: frontmatter.Frontmatter) -> Iterator[Repair]:
    """Yield a repair for each entry of `metadata` that is no text, which would cost the skill."""
    metadata = next((v for key, v in parsed.fields if key.value == "metadata"), None)
    for key, value in metadata.value if metadata and metadata.id == "mapping" else ():
        start = parsed.offset + key.end_mark.index
        written = text[start : parsed.offset + value.end_mark.index].rstrip()
        if value.id == "scalar" or not written.startswith(":"):
            continue
        # An anchor may be needed elsewhere, and its aliases could grow without bound.
        indent = " " * key.start_mark.column
        with suppress(YAMLError, ValueError, TypeError):
            if not re.search(r"[\s\[{,]&\w", written):
                data = YAML(typ="safe", pure=True).load(f"{indent}key{written}")["key"]
                as_text = json.dumps(data, ensure_ascii=False, default=str)
                yield Repair(
                    start, start + len(written), f": {frontmatter.quote(as_text)}"
                )


def _naming(text: str, parsed: frontmatter.Frontmatter, name: str) -> list[Repair]:
    written = frontmatter.quote(name) if name[0].isdigit() else name
    for key, value in parsed.fields:
        if key.value == "name":
            if not (value.id == "scalar" and value.value) or value.value == name:
                return []
            start, end = (
                parsed.offset + m.index for m in (value.start_mark, value.end_mark)
            )
            return [Repair(start, end, written)]
    line_end = "\r\n" if text[: parsed.offset].endswith("\r\n") else "\n"
    return [Repair(parsed.offset, parsed.offset, f"name: {written}{line_end}")]
