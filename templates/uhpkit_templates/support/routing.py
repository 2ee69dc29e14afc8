"""Finds the operation for a request's method and undecoded path."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple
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
    pieces = PLACEHOLDER.split(operation.route)
    for index, piece in enumerate(pieces):
        if index % 2 == 1:  # `split` puts the placeholders' names at odd indexes.
            pieces[index] = "(.+)" if piece in slashes else "([^/]+)"
        else:
            pieces[index] = re.escape(unquote(piece).replace("%", "%25"))
    return re.compile("".join(pieces), re.DOTALL)


def _precedence(operation: Operation[Any]) -> tuple[list[int], int, str]:
    """A key that sorts specific paths before general ones, in any document order."""
    spanning = {f"{{{each.name}}}" for each in operation.parameters if each.slashes}

    def generality(segment: str) -> int:
        if PLACEHOLDER.fullmatch(segment):
            return 3 if segment in spanning else 2
        return 1 if "{" in segment else 0

    segments = [generality(each) for each in operation.route.split("/")]
    # Of two paths alike, the one with more literal text wins.
    template = PLACEHOLDER.sub("{}", operation.route)
    return segments, -len(template), template


class PathMatch(NamedTuple):
    """The operations at a path, by method, and the values of its placeholders."""

    operations: dict[str, Operation[Any]]
    values: list[str]
    with_query: list[Operation[Any]]
    """Those that the document tells apart by a query in their path, longest first."""

    def choose(self, method: str, query: bytes) -> Operation[Any] | None:
        """The operation for a request whose method the path takes, if its query has one."""
        fields = set(query.split(b"&"))
        usual = self.operations[method]
        candidates = [*(o for o in self.with_query if o.method == usual.method), usual]
        return next((each for each in candidates if each.fixed_query <= fields), None)


class RouteTable:
    """Finds operations by path. A literal segment wins over a templated one."""

    def __init__(self) -> None:
        self._operations: dict[re.Pattern[str], dict[str, Operation[Any]]] = {}
        self._precedence: dict[re.Pattern[str], tuple[list[int], int, str]] = {}
        self._with_query: dict[re.Pattern[str], list[Operation[Any]]] = {}
        self._order: list[re.Pattern[str]] = []
        # A path with no placeholder is found here in a fifth of the time of a search.
        self._literal: dict[str, PathMatch] = {}

    def add(self, operations: Iterable[Operation[Any]]) -> None:
        """Route to these operations too."""
        for operation in operations:
            expression = _expression(operation)
            self._precedence[expression] = _precedence(operation)
            by_method = self._operations.setdefault(expression, {})
            with_query = self._with_query.setdefault(expression, [])
            if operation.fixed_query:
                with_query.append(operation)
                with_query.sort(key=lambda each: -len(each.fixed_query))
                by_method.setdefault(operation.method, operation)
            else:
                by_method[operation.method] = operation
            head = by_method.get("HEAD")
            if "GET" in by_method and (head is None or head.method == "GET"):
                by_method["HEAD"] = by_method["GET"]  # RFC 9110, section 9.1
            if not operation.placeholders:
                self._literal[operation.route] = PathMatch(by_method, [], with_query)
        self._order = sorted(self._precedence, key=self._precedence.__getitem__)

    def find(self, path: str) -> PathMatch | None:
        """Match a path as `route_path` gives it."""
        if path in self._literal:
            return self._literal[path]
        for expression in self._order:
            match = expression.fullmatch(path)
            if match:
                values = [unquote(value) for value in match.groups()]
                operations = self._operations[expression]
                return PathMatch(operations, values, self._with_query[expression])
        return None
