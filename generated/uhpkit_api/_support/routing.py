# uhpkit generated this routing.py. Do not edit it.
"""Finds the operation for a request's method and undecoded path."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from starlette.types import Scope

from .api import PLACEHOLDER, Operation


def _escape(segment: str) -> str:
    return segment.replace("%", "%25").replace("/", "%2F")


def route_path(scope: Scope) -> str:
    """The path below the mount point, with only `%` and data slashes escaped."""
    path: str = scope["path"]
    root: str = scope.get("root_path", "").rstrip("/")
    raw: bytes = scope.get("raw_path") or b""
    if b"%" in raw:
        segments = raw.decode("latin-1").split("/")
        path = "/".join(_escape(unquote(segment)) for segment in segments)
    if root and path.startswith(f"{root}/"):
        return path[len(root) :]
    return path


def _expression(operation: Operation[Any]) -> re.Pattern[str]:
    slashes = {each.name for each in operation.parameters if each.slashes}
    pieces = PLACEHOLDER.split(operation.path)
    for index, piece in enumerate(pieces):
        if index % 2:
            pieces[index] = "(.+)" if piece in slashes else "([^/]+)"
        else:
            pieces[index] = re.escape(unquote(piece).replace("%", "%25"))
    return re.compile("".join(pieces), re.DOTALL)


def _specificity(operation: Operation[Any]) -> list[int]:
    slashes = {f"{{{each.name}}}" for each in operation.parameters if each.slashes}
    return [
        ("{" in segment) + bool(PLACEHOLDER.fullmatch(segment)) + (segment in slashes)
        for segment in operation.path.split("/")
    ]


def _precedence(operation: Operation[Any]) -> tuple[list[int], int, str]:
    """Of two paths alike, the one with more literal text wins, in any document order."""
    pattern = PLACEHOLDER.sub("{}", operation.path)
    return _specificity(operation), -len(pattern), pattern


class Routes:
    """A routing table in which a literal segment wins over a templated one."""

    def __init__(self, operations: Iterable[Operation[Any]]) -> None:
        self._methods: dict[re.Pattern[str], dict[str, Operation[Any]]] = {}
        self._literal: dict[str, dict[str, Operation[Any]]] = {}
        for operation in sorted(operations, key=_precedence):
            methods = self._methods.setdefault(_expression(operation), {})
            methods[operation.method] = operation
            if operation.method == "GET":  # RFC 9110, section 9.1
                methods.setdefault("HEAD", operation)
            if "{" not in operation.path:
                self._literal[operation.path] = methods

    def find(self, path: str) -> tuple[dict[str, Operation[Any]], list[str]]:
        """The operations at a path, by method, and the values of its placeholders."""
        if methods := self._literal.get(path):
            return methods, []
        for expression, methods in self._methods.items():
            if match := expression.fullmatch(path):
                return methods, [unquote(value) for value in match.groups()]
        return {}, []
