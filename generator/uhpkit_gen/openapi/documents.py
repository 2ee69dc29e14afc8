"""A JSON document that knows the file and line of each of its values."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from uhpkit_gen.errors import NodePath as NodePath  # noqa: PLC0414
from uhpkit_gen.errors import Problem, SpecError


def pointer(path: NodePath) -> str:
    """Write a path as a JSON pointer, such as `#/paths/~1v1~1models`."""
    steps = (str(step).replace("~", "~0").replace("/", "~1") for step in path)
    return "#" + "".join(f"/{step}" for step in steps)


@dataclass(eq=False)
class Document:
    """The data of a file, or of several that were bundled, and the warnings so far."""

    name: str
    data: Any
    find_line: Callable[[NodePath], int | None]
    warnings: list[Problem] = field(default_factory=list)
    overlay_sources: dict[NodePath, "Node"] = field(default_factory=dict)
    """For each value that an overlay put in, its place in that overlay."""
    user_overlays: list["Document"] = field(default_factory=list)
    """The overlays that were applied after the bundled ones."""
    unmatched_actions: list[Problem] = field(default_factory=list)
    """Those of the warnings that are about a user's action that matched nothing."""
    left_out: set[NodePath] = field(default_factory=set)
    """Items of lists to pass over. Deleting one would move the places of the others."""
    other_files: list[Path] = field(default_factory=list)
    """Those that were bundled into the first."""
    origins: dict[NodePath, "Node"] = field(default_factory=dict)
    """For each value that bundling moved, its place in the file that it came from."""
    broken_references: dict[str, str] = field(default_factory=dict)
    """Why bundling could not follow a reference, by the reference's text."""
    violations: set[Problem] = field(default_factory=set)
    """The warnings about flaws that make the document invalid, though usable."""

    @property
    def root(self) -> "Node":
        return Node(self, (), self.data)

    @property
    def is_openapi(self) -> bool:
        """Whether this is OpenAPI, and not a plain JSON Schema."""
        return "openapi" in self.data

    def copy(self) -> "Document":
        """Copy the data, so that it can be changed. Warnings are left behind."""
        return Document(
            self.name,
            copy.deepcopy(self.data),
            self.find_line,
            origins=self.origins,
            broken_references=self.broken_references,
        )

    def tolerate(self, problem: Problem) -> None:
        """Record a flaw as a violation and as a warning, unless it is known."""
        if problem not in self.violations:
            self.violations.add(problem)
            self.warnings.append(problem)

    def at(self, path: NodePath) -> "Node":
        """The node at a path, whose value is None if there is nothing there."""
        node = self.root
        for step in path:
            node = node / step
        return node

    def resolve(self, reference: str) -> "Node":
        """Follow a reference within this document, or raise LookupError."""
        if reference in self.broken_references:
            raise LookupError(self.broken_references[reference])
        address, _, fragment = reference.partition("#")
        if address or fragment[:1] not in ("", "/"):
            # Bundling leaves none, so an overlay wrote this one.
            raise LookupError(
                "is never read, as files and anchors are followed before overlays "
                "apply; use a pointer such as '#/components/schemas/A'"
            )
        return self.root.follow(fragment)


# Not frozen, which would make the most common object three times as slow to build.
@dataclass(slots=True, eq=False)
class Node:
    """A value and its place in a document.

    `node / key` is a child. A missing child is a node whose value is None.
    """

    document: Document
    path: NodePath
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
        """The plain value under a key."""
        return self.value[key] if key in self else default

    def members(self) -> Iterator[tuple[str, "Node"]]:
        """The keys and children of an object. Any other value has none."""
        if isinstance(self.value, dict):
            for key in self.value:
                yield key, self / key

    def elements(self) -> list["Node"]:
        """The children of a list. Any other value has none."""
        count = len(self.value) if isinstance(self.value, list) else 0
        children = (self / index for index in range(count))
        return [each for each in children if each.path not in self.document.left_out]

    def follow(self, fragment: str) -> "Node":
        """The node that a URI's JSON pointer names from here, or raise LookupError."""
        node = self
        for text in unquote(fragment).split("/")[1:]:
            key = text.replace("~1", "/").replace("~0", "~")
            is_index = (
                isinstance(node.value, list) and key.isdecimal() and len(key) < 10
            )
            node = node / (int(key) if is_index else key)
            if node.value is None:
                raise LookupError("leads nowhere; define its target or correct it")
        return node

    def target(self) -> "Node":
        """The node that this one's `$ref` names."""
        reference = self.value["$ref"]
        if not isinstance(reference, str):
            raise (self / "$ref").error("$ref must be a string; put it in quotes")
        try:
            return self.document.resolve(reference)
        except LookupError as reason:
            raise (self / "$ref").error(f"$ref {reference!r} {reason}") from None

    def resolved(self) -> "Node":
        """The node at the end of a chain of references, or this one if it is none."""
        node = self
        seen = set()
        while "$ref" in node:
            if node.path in seen:
                raise self.error("these references form a loop; define one in place")
            seen.add(node.path)
            node = node.target()
        return node

    def overlay_source(self) -> "Node | None":
        """The node of an overlay that this value was copied from, if it was."""
        return self._source_in(self.document.overlay_sources)

    def _source_in(self, sources: dict[NodePath, "Node"]) -> "Node | None":
        for length in range(len(self.path), 0, -1):
            source = sources.get(self.path[:length])
            if source:
                return source.document.at(source.path + self.path[length:])
        return None

    def is_from_user_overlay(self) -> bool:
        """Whether a user's overlay put this value in."""
        source = self.overlay_source()
        return source is not None and source.document in self.document.user_overlays

    def problem(self, message: str) -> Problem:
        """Place a message at the line where this value was written."""
        node = self.overlay_source() or self._source_in(self.document.origins) or self
        return Problem(node.document.name, node.document.find_line(node.path), message)

    def error(self, message: str) -> SpecError:
        """Make an error about this value, for the caller to raise."""
        where = f" (at {pointer(self.path)})" if self.path else ""
        problem = self.problem(message + where)
        error = SpecError(problem.file, problem.line, problem.message)
        error.path = self.path
        return error

    def unsupported(self, what: str) -> SpecError:
        """Make the error for a valid construct that we cannot generate."""
        return self.error(f"{what} cannot be generated; change or remove it")

    def warn(self, message: str) -> None:
        """Add a warning about this value to its document."""
        self.document.warnings.append(self.problem(message))

    def tolerate(self, message: str) -> None:
        """Warn of a flaw that is invalid and yet cannot change the output."""
        self.document.tolerate(self.problem(message))
