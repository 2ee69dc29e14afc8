"""Loads plugin.json."""

import re
from typing import Any

from uhpkit._plugins.json_files import JsonFile, pointer
from uhpkit._plugins.reading import PLUGIN, Source
from uhpkit_api import plugins

NAMESPACE = re.compile(r"[A-Za-z][\w-]*(\.[\w-]+)+", re.ASCII)
_SEMVER = re.compile(
    r"(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)([-+][\w.+-]+)?", re.ASCII
)
_ELSEWHERE = {
    "mcpServers": "Declare servers in mcp.json; the manifest cannot hold them.",
    "skills": "Remove it; skills are found in skills/ alone.",
}


def slug(text: str) -> str:
    """The nearest valid plugin name, which may be empty (PLUG-13)."""
    name = re.sub(r"\.{2,}", ".", re.sub(r"[^a-z0-9.]+", "-", text.lower()))
    return name.strip("-.")[:64].rstrip("-.")


def load(source: Source) -> dict[str, Any] | None:
    file = JsonFile(source)
    if not file.is_valid:
        return None
    ignored = []
    for fault in plugins.validate_manifest(file.data):
        path = fault.path
        if path[:1] == ("extensions",):
            file.report_fault(
                "extensions-type", fault, skipped=pointer(source.path, *path)
            )
            ignored.append(path)
        elif fault.keyword == "additionalProperties" and len(path) == 1:
            hint, skipped = _ELSEWHERE.get(str(path[0])), pointer(source.path, *path)
            file.report_fault(
                "manifest-unknown-field", fault, hint=hint, skipped=skipped
            )
            ignored.append(path)
        elif path == ("$schema",) and isinstance(file.data["$schema"], str):
            hint = f"Set it to {plugins.MANIFEST_SCHEMA}."
            file.report(
                "manifest-version", path, "names an unsupported version", hint=hint
            )
        elif path == ("name",) and fault.keyword != "type":
            _report_name(file, fault)
        elif fault.expected == ("$schema",):
            file.report_fault(
                "manifest-field",
                fault,
                hint=f'Add "$schema": "{plugins.MANIFEST_SCHEMA}".',
            )
        else:
            file.report_fault("manifest-field", fault)
    if not isinstance(manifest := file.data, dict):
        return None
    _advise(file)
    for *parent, key in ignored:
        del (manifest["extensions"] if parent else manifest)[key]
    return None if PLUGIN in source.failed else manifest


def _report_name(file: JsonFile, fault: plugins.Fault) -> None:
    name = file.data["name"]
    if fault.keyword == "pattern":
        if not name:
            return  # Its length has been reported.
        rules = (
            "must be a-z, 0-9, '-' and '.', with no '--' or '..' and neither at an end"
        )
        fault = fault._replace(message=rules)
    hint = f"Did you mean {slug(name)!r}?" if slug(name) else None
    file.report_fault("manifest-name", fault, hint=hint)


def _advise(file: JsonFile) -> None:
    version, extensions = file.data.get("version"), file.data.get("extensions")
    if isinstance(version, str) and not _SEMVER.fullmatch(version):
        file.report("manifest-semver", ("version",), "is not a semantic version")
    for key in extensions if isinstance(extensions, dict) else ():
        if not NAMESPACE.fullmatch(key):
            file.report(
                "extensions-namespace", ("extensions", key), "is no reversed domain"
            )
