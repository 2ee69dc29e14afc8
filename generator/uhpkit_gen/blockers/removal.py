"""Leaves parts out of a document, so that all that remains is still generated exactly.

A schema is never cut down, which would loosen it. It goes whole, with all that needs it.
"""

from uhpkit_gen.blockers.parts import Part, PartIndex, prefixes
from uhpkit_gen.errors import NodePath, SpecError
from uhpkit_gen.openapi.documents import Node


class Removal:
    """The parts to leave out. The document stays as it is until `apply`."""

    def __init__(self, parts: PartIndex) -> None:
        self._parts = parts
        self._paths: set[NodePath] = set()

    def covers(self, error: SpecError) -> bool:
        """Whether an error is in a part that is already to be left out."""
        places = [*prefixes(error.path or ()), *prefixes(error.operation or ())]
        return not self._paths.isdisjoint(places)

    def smallest_part(self, error: SpecError) -> Part | None:
        """The least that must be left out to get past an error, if anything will do."""
        around = self._parts.around(error.path or ())
        part = next(filter(self._can_go_alone, around), None)
        # Other operations may have a use for the same schema or security scheme.
        if error.operation and (not part or part.kind in ("schema", "scheme")):
            return self._parts.around(error.operation)[0]
        return part

    def add(self, part: Part) -> list[SpecError]:
        """Leave a part out, and return an error for each reference that this breaks."""
        self._paths.add(part.node.path)
        message = f"it needs {self._parts.label(part)}, which is left out"
        return [(n / "$ref").error(message) for n in self._parts.referring_to(part)]

    def apply(self) -> None:
        """Take the parts out of the document."""
        document = self._parts.document
        for path in self._paths:
            parent, key = document.at(path[:-1]).value, path[-1]
            if isinstance(parent, dict):
                parent.pop(key, None)
            elif isinstance(parent, list) and isinstance(key, int):
                # Validators that read the plain data must find nothing wrong here.
                parent[key] = {"name": str(path), "in": "query", "schema": {}}
                document.left_out.add(path)

    def _can_go_alone(self, part: Part) -> bool:
        if part.is_named:
            return True
        match part.kind:
            case "operation" | "path" | "callback" | "header":
                return True
            case "parameter":
                return _is_optional(part.node)
            case "media":
                return bool(self._siblings(part.node))
            case "response":
                status = str(part.node.path[-1])
                has_success = any(s.startswith("2") for s in self._siblings(part.node))
                return has_success and not status.startswith("2")
        return False

    def _siblings(self, node: Node) -> list[str]:
        """The other keys of a node's parent that are to stay."""
        others = node.document.at(node.path[:-1]).members()
        return [
            k for k, n in others if n.path != node.path and n.path not in self._paths
        ]


def _is_optional(parameter: Node) -> bool:
    try:
        parameter = parameter.resolved()
    except SpecError:
        return False
    is_known = "name" in parameter and parameter.get("in") not in (None, "path")
    return is_known and parameter.get("required", False) is False
