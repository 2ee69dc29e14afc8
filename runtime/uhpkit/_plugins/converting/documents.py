"""Reads a vendor's JSON files."""

from typing import Any

from uhpkit._plugins.model import PluginError
from uhpkit._plugins.parsing import json_files
from uhpkit._plugins.reading import WHOLE_PLUGIN, PackageReader
from uhpkit._plugins.search import PackageRoot


def read_object(root: PackageRoot, path: str) -> dict[str, Any]:
    """Return the JSON object in a file, or raise what the loader says of it."""
    reader = PackageReader(root.tree, strict=False)
    file = reader.open(path, WHOLE_PLUGIN, "location-kind")
    document = json_files.parse(file) if file else None
    if document and isinstance(document.data, dict):
        return document.data
    if document:
        raise PluginError(f"{root.label}/{path} is no JSON object")
    fault = reader.diagnostics[-1]
    raise PluginError(
        f"{root.label}/{path}:{fault.line}: {fault.message}. {fault.hint}"
    )


def as_list(value: object) -> list[Any]:
    """Return the values of a field that may hold one, several or none."""
    return value if isinstance(value, list) else [] if value is None else [value]
