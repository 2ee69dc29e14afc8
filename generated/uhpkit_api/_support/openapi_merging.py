# uhpkit generated this openapi_merging.py. Do not edit it.
"""Adds the operations that this package serves to the OpenAPI document of a host app."""

import copy
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from starlette.routing import BaseRoute, Match, Mount

from .api import PLACEHOLDER, Operation
from .failures import ArgumentError
from .openapi_served import (
    COMPONENTS,
    Component,
    JsonObject,
    component_of,
    operations,
    put_operation,
    references,
    served_document,
)
from .serving import ApiRoute

# Put before a name of ours that the host's document has too.
_PREFIX = "Uhp"
_EXPORT_AGAIN = "write it with `uhpkit spec export`, from the source of this package"


class DocumentedApp(Protocol):
    """An app that describes itself, such as FastAPI's."""

    @property
    def routes(self) -> list[BaseRoute]: ...

    def openapi(self) -> dict[str, Any]: ...


class _Placement(NamedTuple):
    """Where an app has one of our routes."""

    route: ApiRoute
    prefix: str
    outermost: BaseRoute
    """The app's own route that is it, or leads to it."""


def include(
    app: DocumentedApp,
    export: str | PathLike[str] | Mapping[str, Any],
    declared: Collection[Operation[Any]],
) -> None:
    """Make `app.openapi` also describe those of the `declared` operations that it serves."""
    exported = dict(export) if isinstance(export, Mapping) else _read(Path(export))
    if not {"openapi", "info"} <= exported.keys():
        raise ArgumentError(f"the document is not OpenAPI; {_EXPORT_AGAIN}")
    served = [
        (each, _served_routes(each.route, exported, declared))
        for each in _find_placements(app.routes)
    ]
    if not served:
        raise ArgumentError("the app serves nothing of this package; mount that first")
    describe_host: Callable[[], JsonObject] = app.openapi

    described: JsonObject | None = None
    merged: JsonObject = {}

    def openapi() -> JsonObject:
        nonlocal described, merged
        # FastAPI returns the same object until it gains a route.
        current = describe_host()
        if current is not described:
            document = copy.deepcopy(current)
            for placement, routes in served:
                _merge(document, exported, routes, placement, app.routes)
            described, merged = current, document
        return merged

    app.openapi = openapi  # type: ignore[method-assign]  # FastAPI's way to extend it.


def _read(file: Path) -> JsonObject:
    try:
        return dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError):
        raise ArgumentError(f"{file} is no JSON object; {_EXPORT_AGAIN}") from None


def _find_placements(routes: Iterable[BaseRoute]) -> Iterator[_Placement]:
    for route in routes:
        if isinstance(route, ApiRoute):
            yield _Placement(route, "", route)
        elif isinstance(route, Mount):
            for inner in _find_placements(route.routes):
                yield _Placement(inner.route, route.path + inner.prefix, route)


def _served_routes(
    route: ApiRoute, exported: JsonObject, declared: Collection[Operation[Any]]
) -> set[tuple[str, str]]:
    """The methods and paths that a route answers under a document's version."""
    version = str(exported["info"].get("version")).strip()
    implemented = route.implemented(version)
    served = {(each.method, each.path) for each in implemented if each in declared}
    described = {(method.upper(), path) for path, method, _ in operations(exported)}
    if served - described:
        method, path = min(served - described)
        raise ArgumentError(f"the document lacks {method} {path}; {_EXPORT_AGAIN}")
    return served


def _merge(
    document: JsonObject,
    exported: JsonObject,
    routes: Collection[tuple[str, str]],
    placement: _Placement,
    app_routes: list[BaseRoute],
) -> None:
    """Add one placement's operations. Where routes overlap, the one that answers is shown."""

    def is_ours(method: str, path: str) -> bool:
        return _first_match(app_routes, method, path) is placement.outermost

    paths = document.setdefault("paths", {})
    for path, method, _ in list(operations(document)):
        if is_ours(method, path):
            del paths[path][method]
            if not paths[path]:
                del paths[path]
    reached = {each for each in routes if is_ours(each[0], placement.prefix + each[1])}
    ours = served_document(exported, reached)
    _add_components(document, ours)
    _add_operations(document, ours, placement.prefix)
    tags = document.setdefault("tags", [])
    tag_names = {each["name"] for each in tags}
    tags += [each for each in ours["tags"] if each["name"] not in tag_names]
    document["openapi"] = max(document["openapi"], ours["openapi"])


def _first_match(routes: list[BaseRoute], method: str, path: str) -> BaseRoute | None:
    """The route that would answer a request for a templated path."""
    scope = {
        "type": "http",
        "method": method.upper(),
        "path": PLACEHOLDER.sub("1", path.partition("?")[0]),
        "root_path": "",
        "headers": [],
    }
    matching = (each for each in routes if each.matches(dict(scope))[0] is Match.FULL)
    return next(matching, None)


def _add_components(document: JsonObject, ours: JsonObject) -> None:
    """Move our components over, under new names where the host has other ones."""
    taken = document.setdefault("components", {})
    renamed: dict[Component, str] = {}
    for kind, components in ours["components"].items():
        existing = taken.setdefault(kind, {})
        for name, component in components.items():
            # With a reference in it, the same text may mean something else.
            is_shared = existing.get(name) == component and not any(
                references(component)
            )
            if name in existing and not is_shared:
                renamed[kind, name] = _free_name(name, existing.keys() | components)
            existing[renamed.get((kind, name), name)] = component
    for owner, key in list(references(ours)):
        kind, name = component_of(owner[key])
        if (kind, name) in renamed:
            within = owner[key].split("/")[4:]
            owner[key] = COMPONENTS + "/".join([kind, renamed[kind, name], *within])
    for _, _, operation in operations(ours):
        operation["security"] = [
            {renamed.get(("securitySchemes", name), name): each[name] for name in each}
            for each in operation["security"]
        ]


def _add_operations(document: JsonObject, ours: JsonObject, prefix: str) -> None:
    ids = {each.get("operationId") for _, _, each in operations(document)}
    by_pattern = {PLACEHOLDER.sub("{}", path): path for path in document["paths"]}
    for own_path, method, operation in operations(ours):
        if "operationId" in operation:
            operation["operationId"] = _free_name(operation["operationId"], ids)
            ids.add(operation["operationId"])
        # OpenAPI forbids two paths that differ only in their parameters' names.
        wanted = prefix + own_path
        path = by_pattern.get(PLACEHOLDER.sub("{}", wanted), wanted)
        operation["parameters"] += [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in PLACEHOLDER.findall(prefix)
        ]
        names = dict(
            zip(PLACEHOLDER.findall(wanted), PLACEHOLDER.findall(path), strict=True)
        )
        for parameter in operation["parameters"]:
            if parameter["in"] == "path":
                parameter["name"] = names[parameter["name"]]
        put_operation(document["paths"], path, method, operation)


def _free_name(name: str, taken: Collection[str | None]) -> str:
    while name in taken:
        name = _PREFIX + name
    return name
