"""Compares operations: their routes, parameters, bodies, replies and security."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from uhpkit_gen import structure
from uhpkit_gen.diff import forms
from uhpkit_gen.diff.changes import (
    BREAKING,
    HARMLESS,
    NARROWED,
    WIDENED,
    Change,
    Place,
    Side,
)
from uhpkit_gen.diff.naming import Names
from uhpkit_gen.diff.schemas import Schemas
from uhpkit_gen.documents import Document, Node
from uhpkit_gen.problems import SpecError

_STYLES = {"query": "form", "cookie": "form"}


class _Operation(NamedTuple):
    method: str
    path: str
    item: Node
    node: Node

    def parameters(self) -> dict[tuple[str, object], Node]:
        """A path parameter's name is not on the wire, so it goes by its position."""
        order = structure.PLACEHOLDER.findall(self.path)
        return {
            (where, order.index(name) if where == "path" else name): node
            for (where, name), node in structure.parameters(*self[2:]).items()
        }

    def body(self) -> Node | None:
        has_one = "requestBody" in self.node
        return (self.node / "requestBody").followed() if has_one else None

    def security(self) -> set[frozenset[str]]:
        """Each set of credentials that lets a caller in."""
        root = self.node.document.root
        schemes = root / "components" / "securitySchemes"
        ways = self.node.get("security", root.get("security")) or [{}]
        return {
            frozenset(
                forms.text([_facts((schemes / name).followed()), scope])
                for name, scopes in way.items()
                for scope in ("", *scopes)
            )
            for way in ways
        }


def _facts(node: Node) -> dict[str, Any]:
    kept = (key for key, _ in structure.entries(node) if key not in structure.PROSE)
    return {key: node.get(key) for key in kept if key != "bearerFormat"}


def _by_route(document: Document) -> dict[tuple[str, str], _Operation]:
    found = map(_Operation._make, structure.operations(document))
    return {(o.method, structure.PLACEHOLDER.sub("{}", o.path)): o for o in found}


def _answer(node: Node) -> Node:
    with suppress(SpecError):  # Official files refer to an answer that they lack.
        return node.followed()
    return node


class Operations:
    def __init__(self, names: Names, schemas: Schemas) -> None:
        self._names = names
        self._schemas = schemas

    def compare(self, old: Document, new: Document) -> Iterator[Change]:
        before, after = _by_route(old), _by_route(new)
        for route, each in (before | after).items():
            place = Place(
                tag=next(iter(each.node.get("tags", ())), "Default"),
                root=f"{each.method} {each.path}",
                python=self._names.of_operation(each.method, each.path, each.node),
            )
            if route not in after:
                yield place.change(BREAKING, "the operation is removed")
            elif route not in before:
                yield place.change(HARMLESS, "the operation is added")
            else:
                self._schemas.places[each.node.path] = place
                for part in (self._traits, self._request, self._replies):
                    yield from part(before[route], each, place)

    def _traits(
        self, old: _Operation, new: _Operation, place: Place
    ) -> Iterator[Change]:
        if (was := old.node.get("operationId")) != new.node.get("operationId"):
            message = f"the operationId was {was!r}, so clients' methods are renamed"
            yield place.change(BREAKING, message)
        if old.path != new.path:
            yield place.change(None, f"the path was written {old.path}")
        before, after = old.security(), new.security()
        if not all(any(way <= held for way in after) for held in before):
            yield place.change(BREAKING, "other or more credentials are needed")
        elif before != after:
            yield place.change(HARMLESS, "more credentials are accepted")
        for key in ("callbacks", "servers"):
            if any(
                a.get(key) != b.get(key) for a, b in zip(old[2:], new[2:], strict=True)
            ):
                yield place.change(BREAKING, f"{key!r} changes, with an unknown effect")

    def _request(
        self, old: _Operation, new: _Operation, operation: Place
    ) -> Iterator[Change]:
        before, after = old.parameters(), new.parameters()
        for key, node in (before | after).items():
            name = node.get("name")
            place = operation.at(f"{key[0]} {name}", Side.REQUEST).named(
                self._names.of_operation(new.method, new.path, new.node, name)
            )
            yield from self._member(before.get(key), after.get(key), place, "parameter")
        place = operation.at("body", Side.REQUEST)
        yield from self._member(old.body(), new.body(), place, "body")

    def _replies(
        self, old: _Operation, new: _Operation, operation: Place
    ) -> Iterator[Change]:
        before, after = (
            {code: _answer(n) for code, n in structure.entries(each.node / "responses")}
            for each in (old, new)
        )
        for status in before | after:
            place = operation.at(status, Side.REPLY)
            # A client must expect any refusal, but only the successes that it knows.
            is_refusal = status[0] not in "123"
            if status not in before or status not in after:
                verb = "added" if status in after else "removed"
                effect = HARMLESS if is_refusal else BREAKING
                yield place.change(effect, f"the answer is {verb}")
                continue
            self._schemas.places.setdefault(after[status].path, place)
            if before[status].get("$ref") != after[status].get("$ref") and all(
                "$ref" in each[status] for each in (before, after)
            ):
                yield place.change(BREAKING, "'$ref' changes, with an unknown effect")
            was, now = (_headers(each[status]) for each in (before, after))
            for key, node in (was | now).items():
                header = place.at(f"header {node.path[-1]}", Side.REPLY)
                ours, theirs = (
                    h[key].followed() if key in h else None for h in (was, now)
                )
                yield from self._member(ours, theirs, header, "header")
            place = replace(place, tag="Errors") if is_refusal else place
            yield from self._content(before[status], after[status], place)

    def _member(
        self, old: Node | None, new: Node | None, place: Place, what: str
    ) -> Iterator[Change]:
        if old and not new:
            yield place.change(BREAKING, f"the {what} is removed")
        elif new and not old:
            if new.get("required"):
                yield place.change(NARROWED, f"a required {what} is added")
            else:
                yield place.change(HARMLESS, f"an optional {what} is added")
        elif old and new:
            self._schemas.places.setdefault(new.path, place)
            if (is_needed := new.get("required", False)) != old.get("required", False):
                effect, when = (
                    (NARROWED, "now") if is_needed else (WIDENED, "no longer")
                )
                yield place.change(effect, f"the {what} is {when} required")
            if _spelling(old) != _spelling(new):
                yield place.change(BREAKING, f"the {what} is spelled another way")
            self._schemas.add([old / "schema"], [new / "schema"], place)
            yield from self._content(old, new, place)

    def _content(self, old: Node, new: Node, place: Place) -> Iterator[Change]:
        before, after = (dict((each / "content").members()) for each in (old, new))
        for media in before | after:
            if media not in after:
                yield place.change(BREAKING, f"the media type {media} is removed")
            elif media not in before:
                yield place.change(HARMLESS, f"the media type {media} is added")
            else:
                if before[media].get("encoding") != after[media].get("encoding"):
                    yield place.change(BREAKING, "its parts are encoded another way")
                was, now = (each[media] / "schema" for each in (before, after))
                self._schemas.add([was], [now], place)


def _headers(reply: Node) -> dict[str, Node]:
    return {name.lower(): node for name, node in (reply / "headers").members()}


def _spelling(parameter: Node) -> tuple[object, ...]:
    style = parameter.get("style", _STYLES.get(parameter.get("in"), "simple"))
    flags = (parameter.get(key, False) for key in ("allowReserved", "allowEmptyValue"))
    return style, parameter.get("explode", style == "form"), *flags
