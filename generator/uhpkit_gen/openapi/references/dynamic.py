"""Settles `$dynamicRef` and `$recursiveRef`, where their target cannot vary.

Such a reference goes to the outermost resource with its anchor among those that led to it.
So its target is certain if no other such resource leads to it, or if the first file is one.
"""

from collections import defaultdict

from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.references.locating import Location, Locator, Scope, location

KEYWORDS = ("$dynamicRef", "$recursiveRef")


def starting_point(reference: Node, scope: Scope, locator: Locator) -> Node:
    """The target that a reference has unless another resource overrides it."""
    if reference.path[-1] == "$recursiveRef" and "openapi" in scope.resource:
        # A component that was a file of its own once, and has kept its anchor.
        for length in reversed(range(len(reference.path))):
            ancestor = reference.document.at(reference.path[:length])
            if ancestor.get("$recursiveAnchor") is True:
                return ancestor
        raise LookupError("has no $recursiveAnchor around it")
    return locator.locate(reference.value, scope)


class ResourceGraph:
    """Records which resources lead to which, by a reference or by holding one."""

    def __init__(self, first: Document, locator: Locator) -> None:
        self._first = first
        self._locator = locator
        self._sources: dict[Location, set[Location]] = defaultdict(set)

    def add(self, source: Node, destination: Node) -> None:
        """Record that one resource leads to another."""
        self._sources[location(destination)].add(location(source))

    def certain_target(self, reference: Node, scope: Scope, start: Node) -> Node | None:
        """The one schema that a reference can mean, once all resources are recorded."""
        own = location(self._locator.scope_around(start).enter(start).resource)
        if location(start) not in map(location, self._anchored(reference, own)):
            return start
        outermost = self._anchored(reference, (self._first, ()))
        if outermost and not self._first.is_openapi:
            return outermost[0]
        others = self._leading_to(location(scope.resource)) - {own}
        return None if any(self._anchored(reference, e) for e in others) else start

    def _anchored(self, reference: Node, resource: Location) -> list[Node]:
        """The schemas of a resource that have the dynamic anchor that a reference names."""
        if reference.path[-1] == "$recursiveRef":
            root = resource[0].at(resource[1])
            return [root] if root.get("$recursiveAnchor") is True else []
        name = reference.value.partition("#")[2]
        found = self._locator.anchors(resource, name)
        return [each for each in found if each.get("$dynamicAnchor") == name]

    def _leading_to(self, resource: Location) -> set[Location]:
        found = {resource}
        pending = [resource]
        while pending:
            added = self._sources[pending.pop()] - found
            found |= added
            pending += added
        return found
