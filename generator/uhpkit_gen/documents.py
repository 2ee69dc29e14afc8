"""A JSON document that knows where each of its values was written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from urllib.parse import unquote

from uhpkit_gen.problems import Problem, SpecError

Steps: TypeAlias = tuple[str | int, ...]


def pointer(path: Steps) -> str:
    steps = (str(step).replace("~", "~0").replace("/", "~1") for step in path)
    return "#" + "".join(f"/{step}" for step in steps)


@dataclass(eq=False)
class Document:
    name: str
    data: Any
    find_line: Callable[[Steps], int | None]
    warnings: list[Problem] = field(default_factory=list)
    origins: dict[Steps, "Node"] = field(default_factory=dict)
    """Where the values that overlays put in came from."""

    @property
    def root(self) -> "Node":
        return Node(self, (), self.data)

    @property
    def is_openapi(self) -> bool:
        return "openapi" in self.data

    def at(self, path: Steps) -> "Node":
        """The node at a path, whose value is None if there is nothing there."""
        node = self.root
        for step in path:
            node = node / step
        return node

    def problem(self, path: Steps, message: str) -> Problem:
        for length in range(len(path), 0, -1):
            if origin := self.origins.get(path[:length]):
                return origin.document.problem(origin.path + path[length:], message)
        return Problem(self.name, self.find_line(path), message)

    def error(self, path: Steps, message: str) -> SpecError:
        where = f" (at {pointer(path)})" if path else ""
        problem = self.problem(path, message + where)
        return SpecError(problem.file, problem.line, problem.message)

    def resolve(self, reference: str) -> "Node":
        """Follow a reference within this document, or raise LookupError."""
        base, _, fragment = reference.partition("#")
        if base and base != self.data.get("$id"):
            raise LookupError(
                "leads outside this file, and other files and URLs are never read; "
                "bundle the document into one file"
            )
        if fragment and not fragment.startswith("/"):
            raise LookupError("names an anchor; use a JSON pointer such as '#/$defs/A'")
        node = self.root
        for text in unquote(fragment).split("/")[1:]:
            key = text.replace("~1", "/").replace("~0", "~")
            is_index = isinstance(node.value, list) and key.isdecimal()
            node = node / (int(key) if is_index else key)
            if node.value is None:
                raise LookupError("leads nowhere; define its target or correct it")
        return node


# Not frozen, which would make the most common object three times as slow to build.
@dataclass(slots=True, eq=False)
class Node:
    """A value and its position. A missing child is a node whose value is None."""

    document: Document
    path: Steps
    value: Any

    def __truediv__(self, step: str | int) -> "Node":
        child = None
        if isinstance(self.value, dict):
            child = self.value.get(step)
        elif isinstance(self.value, list) and isinstance(step, int):
            child = self.value[step] if step < len(self.value) else None
        return Node(self.document, (*self.path, step), child)

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def get(self, key: str, default: Any = None) -> Any:
        return self.value[key] if key in self else default

    def members(self) -> Iterator[tuple[str, "Node"]]:
        for key in self.value if isinstance(self.value, dict) else ():
            yield key, self / key

    def elements(self) -> list["Node"]:
        count = len(self.value) if isinstance(self.value, list) else 0
        return [self / index for index in range(count)]

    def target(self) -> "Node":
        """What this node's own `$ref` names."""
        reference = self.value["$ref"]
        if not isinstance(reference, str):
            raise (self / "$ref").error("$ref must be a string; put it in quotes")
        try:
            return self.document.resolve(reference)
        except LookupError as reason:
            raise (self / "$ref").error(f"$ref {reference!r} {reason}") from None

    def followed(self) -> "Node":
        """The object at the end of a chain of references."""
        node, seen = self, set()
        while "$ref" in node:
            if node.path in seen:
                raise self.error("these references form a loop; define one in place")
            seen.add(node.path)
            node = node.target()
        return node

    def error(self, message: str) -> SpecError:
        return self.document.error(self.path, message)

    def unsupported(self, what: str) -> SpecError:
        return self.error(f"{what} cannot be generated; change or remove it")

    def warn(self, message: str) -> None:
        self.document.warnings.append(self.document.problem(self.path, message))
