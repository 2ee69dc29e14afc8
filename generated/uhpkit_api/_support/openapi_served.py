# uhpkit generated this openapi_served.py. Do not edit it.
"""Cuts an exported OpenAPI document down to the operations that a server answers."""

from collections.abc import Collection, Iterator
from typing import Any, TypeAlias
from urllib.parse import unquote

JsonObject: TypeAlias = dict[str, Any]
Component: TypeAlias = tuple[str, str]
"""A component's kind, such as `schemas`, and its name."""

COMPONENTS = "#/components/"
METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_OTHER_METHODS = "additionalOperations"


def served_document(
    exported: JsonObject, routes: Collection[tuple[str, str]]
) -> JsonObject:
    """A new document with these methods and paths, and only the components that they use.

    Each operation holds all that applies to it, so it can be moved to another document.
    """
    paths: JsonObject = {}
    for path, method, operation in operations(exported):
        if (method.upper(), path) in routes:
            item = resolve(exported, exported["paths"][path])
            whole = _with_inherited(exported, item, operation)
            put_operation(paths, path, method, _copy(exported, whole))
    tags = {
        tag
        for _, _, operation in operations({"paths": paths})
        for tag in operation.get("tags", ())
    }
    return {
        "openapi": exported["openapi"],
        "info": exported["info"],
        "tags": [each for each in exported.get("tags", ()) if each["name"] in tags],
        "paths": paths,
        "components": _used_components(exported, paths),
    }


def operations(document: JsonObject) -> Iterator[tuple[str, str, JsonObject]]:
    """The path, method and definition of each operation, with the method as its key is."""
    for path, item in document.get("paths", {}).items():
        if path.startswith("/"):
            item = resolve(document, item)
            usual = {key: item[key] for key in item if key in METHODS}
            for method, operation in (usual | item.get(_OTHER_METHODS, {})).items():
                yield path, method, operation


def put_operation(
    paths: JsonObject, path: str, method: str, operation: JsonObject
) -> None:
    """Add an operation to a document's paths."""
    item = paths.setdefault(path, {})
    owner = item if method in METHODS else item.setdefault(_OTHER_METHODS, {})
    owner[method] = operation


def resolve(document: JsonObject, value: Any) -> Any:
    """The end of a chain of references, or the value itself if it is none."""
    while isinstance(value, dict) and "$ref" in value:
        value = _target(document, value["$ref"])
    return value


def references(value: object) -> Iterator[tuple[JsonObject, str]]:
    """Each object within a value that points to a component, with the key that does."""
    if isinstance(value, list):
        for each in value:
            yield from references(each)
    elif isinstance(value, dict):
        keys = value.keys() & {"$ref", "defaultMapping"}
        mapping = value.get("mapping") if "propertyName" in value else None
        candidates = [(value, key) for key in keys]
        if isinstance(mapping, dict):
            candidates += [(mapping, tag) for tag in mapping]
        for owner, key in candidates:
            if isinstance(owner[key], str) and owner[key].startswith(COMPONENTS):
                yield owner, key
        yield from references(list(value.values()))


def component_of(reference: str) -> Component:
    """The component that a reference leads to, or into."""
    kind, _, rest = reference.removeprefix(COMPONENTS).partition("/")
    return kind, unquote(rest.partition("/")[0])


def _target(document: JsonObject, reference: str) -> Any:
    value: Any = document
    for text in unquote(reference).split("/")[1:]:
        key = text.replace("~1", "/").replace("~0", "~")
        value = value[int(key) if isinstance(value, list) else key]
    return value


def _with_inherited(
    document: JsonObject, item: JsonObject, operation: JsonObject
) -> JsonObject:
    """An operation with its path item's parameters and its document's security."""
    listed = [*item.get("parameters", ()), *operation.get("parameters", ())]
    resolved = (resolve(document, each) for each in listed)
    parameters = {(each["in"], each["name"]): each for each in resolved}
    whole = {"security": document.get("security", []), **operation}
    whole.pop("servers", None)  # This server is the one that answers.
    return whole | {"parameters": list(parameters.values())}


def _copy(document: JsonObject, value: Any, within: tuple[str, ...] = ()) -> Any:
    """Copy a value. What it refers to under `paths` is copied in, as that may be left out."""
    if isinstance(value, list):
        return [_copy(document, each, within) for each in value]
    if not isinstance(value, dict):
        return value
    copied = {key: _copy(document, each, within) for key, each in value.items()}
    if isinstance(copied.get("propertyName"), str):
        # A discriminator may give a schema's bare name, which `references` would miss.
        for tag, name in copied.get("mapping", {}).items():
            if "/" not in name:
                copied["mapping"][tag] = f"{COMPONENTS}schemas/{name}"
    reference = copied.get("$ref")
    if isinstance(reference, str) and reference.startswith("#/paths/"):
        del copied["$ref"]
        if reference not in within:
            target = _copy(document, _target(document, reference), (*within, reference))
            return target | copied if isinstance(target, dict) else target
    return copied


def _used_components(document: JsonObject, paths: JsonObject) -> JsonObject:
    declared = document.get("components", {})
    used: JsonObject = {}
    pending = [component_of(owner[key]) for owner, key in references(paths)]
    for _, _, operation in operations({"paths": paths}):
        names = (name for each in operation["security"] for name in each)
        pending += [("securitySchemes", name) for name in names]
    for kind, name in pending:
        if name in declared.get(kind, ()) and name not in used.setdefault(kind, {}):
            component = used[kind][name] = _copy(document, declared[kind][name])
            pending += [component_of(each[key]) for each, key in references(component)]
    return used
