"""Converts one plugin, in memory."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from uhpkit._plugins import formats, loader, packing, repairs, trees
from uhpkit._plugins.authoring import as_json
from uhpkit._plugins.components import manifest
from uhpkit._plugins.converting import servers, skills
from uhpkit._plugins.converting.documents import as_list, read_object
from uhpkit._plugins.converting.moves import Moves
from uhpkit._plugins.converting.sources import Source
from uhpkit._plugins.model import PluginError, Repair, Validation
from uhpkit._plugins.parsing.json_files import pointer
from uhpkit._util.screening import Screening
from uhpkit_api import plugins

# Codex reads these from its own namespace in a portable manifest.
_CODEX_FIELDS = ("interface", "apps", "hooks")
_CODEX_MANIFEST = ".codex-plugin/plugin.json"
_CONVERTED_FIELDS = ("$schema", "skills", "mcpServers")
_CATALOG_FIELDS = ("category", "policy", "source", "strict", "tags")
_VENDOR_COMPONENTS = {
    "agents": "subagents",
    "commands": "slash commands",
    "hooks": "hooks",
    "hooks.json": "hooks",
    "output-styles": "output styles",
    "monitors": "monitors",
    "policies": "policies",
    ".lsp.json": "language servers",
    "GEMINI.md": "context files",
}
_PERSON = re.compile(
    r"(?P<name>[^<(]+?)\s*(<(?P<email>[^>]+)>)?\s*(\((?P<url>[^)]+)\))?"
)


class Converted(NamedTuple):
    """A portable package's files, and what its author should know."""

    files: dict[str, bytes]
    notes: list[str]


def convert(source: Source, *, gitignore: bool) -> Converted:
    """Return a plugin as a portable package, or raise why it cannot be read."""
    tree = source.root.tree
    screening = Screening(packing.ignored_by_git(tree), gitignore=gitignore)
    files, notes = _Converter(source, packing.collect_files(tree, screening)).run()
    for path, content in files.items():
        screening.scan(path, content)
    return Converted(files, [*screening.warnings(), *notes])


def portable_name(text: str) -> str:
    """Return the nearest name for a plugin, with its accents dropped. It may be empty."""
    letters = unicodedata.normalize("NFKD", text)
    return manifest.slug("".join(c for c in letters if not unicodedata.combining(c)))


class _Converter:
    def __init__(self, source: Source, files: dict[str, bytes]) -> None:
        self._source = source
        self._files = files
        self._notes: list[str] = []

    def run(self) -> Converted:
        tree, files, note = self._source.root.tree, self._files, self._notes.append
        paths = formats.vendor_manifests(tree, "", tree.entries(""))
        if "plugin.json" in files:
            if b"agent-plugins.org/schemas/" in files["plugin.json"]:
                note("it is portable already, and is copied as it is")
                return Converted(files, self._notes)
            paths.insert(0, "plugin.json")
        documents = {path: read_object(self._source.root, path) for path in paths}
        entry = self._source.entry
        fields = self._manifest(documents)
        given = dict(self._given_servers([*documents.values(), entry]))
        for path in list(files):
            is_vendors = formats.VENDOR_FOLDER.fullmatch(path.partition("/")[0])
            if path in paths or (is_vendors and path.endswith("/marketplace.json")):
                del files[path]
        self._note_components()

        declared = [
            str(path)
            for each in (*documents.values(), entry)
            for path in as_list(each.get("skills"))
        ]
        # Several plugins of a marketplace can share a folder, each with its own skills.
        is_shared = bool(entry.get("skills")) and not documents
        moves = Moves(files)
        skills.relocate(files, declared, moves, note, only_declared=is_shared)
        if "SKILL.md" in files and not any(map(skills.SKILL_FILE.fullmatch, files)):
            skills.wrap_root(files, fields["name"], moves, note, keep=bool(given))
        files["plugin.json"] = as_json(fields)
        self._repair()
        moves.mend_paths(note)
        skills.adapt(files, moves, note)
        self._add_servers(given)
        return Converted(dict(sorted(files.items())), list(dict.fromkeys(self._notes)))

    def _validate(self) -> Validation:
        try:
            return loader.validate(trees.MemoryTree.of(self._files), "")
        except ValueError as error:
            raise PluginError(str(error)) from None

    def _manifest(self, documents: dict[str, dict[str, Any]]) -> dict[str, Any]:
        """Merge the manifests. The first decides, and a marketplace's entry fills the gaps."""
        given: dict[str, Any] = {}
        for path, document in (*documents.items(), ("its entry", self._source.entry)):
            for field, value in document.items():
                if field in formats.PORTABLE_FIELDS:
                    given.setdefault(field, value)
                elif path == _CODEX_MANIFEST and field in _CODEX_FIELDS:
                    given.setdefault("com.openai", {})[field] = value
                elif field not in _CONVERTED_FIELDS and (
                    path in documents or field not in _CATALOG_FIELDS
                ):
                    self._notes.append(
                        f"{path}: {field!r} has no portable form, and is left out"
                    )
        written = str(given.get("name") or self._source.name)
        given["name"] = (
            portable_name(written) or portable_name(self._source.name) or "plugin"
        )
        if given["name"] != written:
            self._notes.append(f"its name is now {given['name']!r}")
        for field in ("author", "repository", "version"):
            if field in given:
                given[field] = _portable_value(field, given[field])
        if "com.openai" in given and isinstance(
            given.setdefault("extensions", {}), dict
        ):
            given["extensions"].setdefault("com.openai", given["com.openai"])
            kept = ", ".join(given["com.openai"])
            self._notes.append(f"kept for Codex alone, under extensions: {kept}")
        fields = {"$schema": plugins.MANIFEST_SCHEMA}
        fields |= {
            name: given[name] for name in formats.PORTABLE_FIELDS if name in given
        }
        for fault in plugins.validate_manifest(fields):
            if fields.pop(str(fault.path[0]), None) is not None:
                self._notes.append(
                    f"{fault.path[0]!r} is left out, as it is not valid: {fault.message}"
                )
        return fields

    def _given_servers(
        self, documents: Iterable[dict[str, Any]]
    ) -> Iterator[tuple[str, Any]]:
        """Yield the servers in the usual files and in the manifests, whose word comes last."""
        declared: list[Any] = [
            each for each in ("mcp.json", ".mcp.json") if each in self._files
        ]
        for document in reversed(list(documents)):
            declared += as_list(document.get("mcpServers"))
        read = set()
        for each in declared:
            if isinstance(each, str):
                path = each.removeprefix("./")
                if path in read:
                    continue
                if not (path in self._files and path.endswith(".json")):
                    self._notes.append(
                        f"the servers in {each!r} are left out: it is no JSON file here"
                    )
                    continue
                read.add(path)
                del self._files[path]
                each = read_object(self._source.root, path)
            if isinstance(each, dict):
                listed = each.get("mcpServers", each.get("mcp_servers", each))
                for name, server in listed.items() if isinstance(listed, dict) else ():
                    if name != "$schema":
                        yield name, server

    def _add_servers(self, given: dict[str, Any]) -> None:
        converted = {}
        for name, server in given.items():
            if servers.is_disabled(server):
                self._notes.append(
                    f"server {name!r} is disabled, and is left out, "
                    "as a portable client would start it"
                )
                continue
            notes: list[str] = []
            is_object = isinstance(server, dict)
            converted[name] = (
                servers.convert(server, self._files, notes.append)
                if is_object
                else server
            )
            self._notes += [f"server {name!r}: {each}" for each in notes]
        self._write_servers(converted)
        faults = {each.skipped: each for each in self._validate().package.diagnostics}
        for name in list(converted):
            fault = faults.get(pointer("mcp.json", "mcpServers", name))
            if fault:
                del converted[name]
                self._notes.append(
                    f"server {name!r} has no portable form, and is left out: {fault.message}"
                )
        self._write_servers(converted)

    def _write_servers(self, converted: dict[str, Any]) -> None:
        self._files.pop("mcp.json", None)
        if converted:
            document = {"$schema": plugins.MCP_SCHEMA, "mcpServers": converted}
            self._files["mcp.json"] = as_json(document)

    def _note_components(self) -> None:
        names = {path.partition("/")[0] for path in self._files}
        for name, meaning in _VENDOR_COMPONENTS.items():
            if name in names:
                self._notes.append(
                    f"{name} is copied, but {meaning} have no portable form"
                )

    def _repair(self) -> None:
        def change(path: str, spans: Iterable[Repair]) -> None:
            self._files[path] = repairs.repaired(self._files[path], spans)

        for each in repairs.repair_all(self._validate, change):
            self._notes.append(f"{each.file}:{each.line}: mended {each.rule}")


def _portable_value(field: str, value: object) -> object:
    """Return a field's value in the specification's form, if it is in one of npm's."""
    if field == "author" and isinstance(value, str):
        person = _PERSON.fullmatch(value.strip()[:1000])
        parts = person.groupdict() if person else {"name": value}
        return {key: text for key, text in parts.items() if text}
    if field == "author" and isinstance(value, dict):
        return {key: value[key] for key in ("name", "email", "url") if key in value}
    if field == "repository" and isinstance(value, dict):
        return value.get("url", value)
    return (
        str(value) if field == "version" and isinstance(value, int | float) else value
    )
