"""Loads plugin.json."""

import re
from typing import Any, NamedTuple

from uhpkit._plugins.parsing import json_files
from uhpkit._plugins.parsing.json_files import JsonFile
from uhpkit._plugins.reading import PackageFile
from uhpkit._plugins.rules import DRAFT_VERSIONS
from uhpkit_api import plugins

NAMESPACE = re.compile(r"[A-Za-z][\w-]*(\.[\w-]+)+", re.ASCII)
_SEMVER = re.compile(
    r"(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)([-+][\w.+-]+)?", re.ASCII
)
_MISPLACED_FIELD_HINTS = {
    "mcpServers": "Declare servers in mcp.json; the manifest cannot hold them.",
    "skills": "Put each skill in skills/NAME, where every client finds it. Then remove this.",
}


class LoadedManifest(NamedTuple):
    """What plugin.json gives."""

    fields: dict[str, Any] | None
    """Without those that a client ignores, or None if the plugin is rejected."""
    mcp_schema: str | None = plugins.MCP_SCHEMA
    """What mcp.json must follow, or None if that cannot be checked."""


def slug(text: str) -> str:
    """The nearest valid plugin name, which may be empty (PLUG-13)."""
    name = re.sub(r"\.{2,}", ".", re.sub(r"[^a-z0-9.]+", "-", text.lower()))
    return name.strip("-.")[:64].rstrip("-.")


def load(file: PackageFile) -> LoadedManifest:
    """Check plugin.json."""
    document = json_files.parse(file)
    if not document:
        return LoadedManifest(None)
    manifest = document.data
    schema = str(manifest.get("$schema")) if isinstance(manifest, dict) else ""
    if schema not in plugins.SCHEMAS and _report_draft(document, schema):
        return LoadedManifest(None, None)
    ignored = []
    for fault in plugins.validate_manifest(manifest):
        skipped = json_files.pointer(file.path, *fault.path)
        if fault.path[:1] == ("extensions",):
            document.report_fault("extensions-type", fault, skipped=skipped)
            ignored.append(fault.path)
        elif fault.keyword == "additionalProperties" and len(fault.path) == 1:
            hint = _MISPLACED_FIELD_HINTS.get(str(fault.path[0]))
            document.report_fault("manifest-unknown-field", fault, hint, skipped)
            ignored.append(fault.path)
        else:
            _report_fatal(document, fault)
    if not isinstance(manifest, dict):
        return LoadedManifest(None)
    _check_conventions(document)
    for *parent, key in ignored:
        holder = manifest["extensions"] if parent else manifest
        del holder[key]
    mcp_schema = plugins.SCHEMAS.get(schema, plugins.MCP_SCHEMA)
    return LoadedManifest(None if file.is_rejected else manifest, mcp_schema)


def _report_draft(document: JsonFile, schema: str) -> bool:
    """Report a draft's schema. Its other faults would only be those of another version."""
    for version in DRAFT_VERSIONS:
        if schema == f"https://agent-plugins.org/schemas/{version}/plugin.schema.json":
            problem = f"names Agent Plugins {version}, which is still a draft"
            hint = f"Set it to {plugins.MANIFEST_SCHEMA}, and likewise in any mcp.json."
            document.report("manifest-version", ("$schema",), problem, hint)
            return True
    return False


def _report_fatal(document: JsonFile, fault: plugins.Fault) -> None:
    if fault.path == ("$schema",) and isinstance(document.data["$schema"], str):
        problem = "names an unsupported version"
        hint = f"Set it to {plugins.MANIFEST_SCHEMA}."
        document.report("manifest-version", fault.path, problem, hint)
    elif fault.path == ("name",) and fault.keyword != "type":
        _report_name(document, fault)
    elif fault.expected == ("$schema",):
        hint = f'Add "$schema": "{plugins.MANIFEST_SCHEMA}".'
        document.report_fault("manifest-field", fault, hint)
    else:
        document.report_fault("manifest-field", fault)


def _report_name(document: JsonFile, fault: plugins.Fault) -> None:
    name = document.data["name"]
    problem = fault.message
    if fault.keyword == "pattern":
        if not name:
            return  # Its length has been reported.
        problem = (
            "must be a-z, 0-9, '-' and '.', with no '--' or '..' and neither at an end"
        )
    hint = f"Did you mean {slug(name)!r}?" if slug(name) else None
    document.report("manifest-name", fault.path, problem, hint)


def _check_conventions(document: JsonFile) -> None:
    version = document.data.get("version")
    if isinstance(version, str) and not _SEMVER.fullmatch(version):
        document.report("manifest-semver", ("version",), "is not a semantic version")
    extensions = document.data.get("extensions")
    for key in extensions if isinstance(extensions, dict) else ():
        if not NAMESPACE.fullmatch(key):
            path = ("extensions", key)
            document.report("extensions-namespace", path, "is no reversed domain")
