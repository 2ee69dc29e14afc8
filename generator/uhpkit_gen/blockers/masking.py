"""Hides blockers that have been recorded, so that a stage goes on to the next ones.

The masked document is only searched. Nothing is ever generated from it.
"""

import copy
from collections.abc import Iterable
from typing import Any

from uhpkit_gen.blockers.parts import Part, PartIndex, prefixes
from uhpkit_gen.errors import NodePath, SpecError
from uhpkit_gen.openapi.structure import NodeKind

# These stay valid without any one of their keys.
_LOSE_A_KEY = ("schema", "operation", "path")
_OPTIONAL_IN_DOCUMENT = ("security", "servers", "tags")
_STAND_INS: dict[NodeKind, dict[str, Any]] = {
    "schema": {},
    "path": {},
    "callback": {},
    "header": {"schema": {}},
    "body": {"content": {"application/json": {}}},
    "response": {"description": ""},
    "scheme": {"type": "http", "scheme": "bearer"},
}


class Masks:
    """The places of one document that have been changed to hide a blocker."""

    def __init__(self) -> None:
        self._paths: set[NodePath] = set()
        self._holders: set[NodePath] = set()

    def may_have_caused(self, error: SpecError) -> bool:
        """Whether an error is about a masked value, or one that holds such a value."""
        if not error.path:
            return False
        is_inside = not self._paths.isdisjoint(prefixes(error.path))
        return is_inside or error.path in self._holders

    def add(self, parts: PartIndex, errors: Iterable[SpecError]) -> bool:
        """Hide each error with the least change. Return False if one cannot be hidden."""
        changed: set[NodePath] = set()
        for error in errors:
            if changed.isdisjoint(prefixes(error.path or ())):
                path = self._hide(parts, error.path or ())
                if not path:
                    return False
                changed.add(path)
                self._paths.add(path)
                self._holders.update(prefixes(path))
        return True

    def _hide(self, parts: PartIndex, path: NodePath) -> NodePath | None:
        for part in parts.around(path):
            changed = self._drop_key(part, path) or self._replace(part)
            if changed:
                return changed
        return None

    def _drop_key(self, part: Part, path: NodePath) -> NodePath | None:
        if path == part.node.path:
            return None
        below = path[: len(part.node.path) + 1]
        key = str(below[-1])
        is_optional = part.kind == "document" and key in _OPTIONAL_IN_DOCUMENT
        can_drop = is_optional or part.kind in _LOSE_A_KEY
        if can_drop and key in part.node:
            del part.node.value[key]
            return below
        return None

    def _replace(self, part: Part) -> NodePath | None:
        path, stand_in = part.node.path, _stand_in(part)
        if stand_in is None or not path or path in self._paths:
            return None
        parent = part.node.document.at(path[:-1]).value
        if parent:
            parent[path[-1]] = stand_in
        return path


def _stand_in(part: Part) -> dict[str, Any] | None:
    if part.kind != "parameter":
        return copy.deepcopy(_STAND_INS.get(part.kind))
    node = part.node
    if node.get("in") == "path":
        return {"name": node.get("name"), "in": "path", "required": True, "schema": {}}
    return {"name": str(node.path), "in": "query", "schema": {}}
