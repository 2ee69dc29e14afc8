"""Finds where an overlay would replace something that a newer version has added.

An overlay does not say which version it was written for, but each action shows what its
author knew: whatever it targets. So an action may change its target, and anything that is
as old. What came later it may still describe, name or limit, but not define again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from uhpkit_gen.errors import Problem, SpecError, SpecErrors
from uhpkit_gen.openapi import definitions, overlays, structure
from uhpkit_gen.openapi.documents import Document, Node, NodePath, pointer


class History:
    """The earlier versions of a document, oldest first. They are loaded only if needed."""

    def __init__(
        self, document: Document, load: Callable[[], Sequence[Document]]
    ) -> None:
        self._document = document
        self._load = load

    @cached_property
    def _earlier(self) -> Sequence[Document]:
        return self._load()

    def first_with(self, node: Node) -> int:
        """The number of the version since which a place has been there. The oldest is 0."""
        lacking = [
            number
            for number, version in enumerate(self._earlier, start=1)
            if _counterpart(node, version) is None
        ]
        return max(lacking, default=0)

    def previous(self, node: Node) -> Node | None:
        """The same place in the last of the earlier versions, if that has it."""
        return _counterpart(node, self._earlier[-1]) if self._earlier else None

    def name_of_first_with(self, node: Node) -> str:
        """The version that brought a place, for a message."""
        version = [*self._earlier, self._document][self.first_with(node)]
        return f"version {(version.root / 'info').get('version')}"


def _counterpart(node: Node, version: Document) -> Node | None:
    """The same place in another version. A list's item may have moved in its list."""
    ours, theirs = node.document.root, version.root
    for step in node.path:
        ours = ours / step
        if isinstance(step, str):
            found = theirs / step if step in theirs else None
        elif ours.path[-2] == "parameters":
            found = definitions.find_parameter(theirs, ours)
        elif isinstance(ours.value, str) or "$ref" in ours:
            found = next((e for e in theirs.elements() if e.value == ours.value), None)
        else:
            found = next(iter(theirs.elements()[step:]), None)
        if found is None:
            return None
        theirs = found
    return theirs


class _Conflict(NamedTuple):
    path: NodePath
    problem: Problem


class Conflicts:
    """The conflicts that the overlays of one document have met, and not yet settled."""

    def __init__(self) -> None:
        self._found: list[_Conflict] = []

    def add(self, path: NodePath, problem: Problem) -> None:
        """Record a conflict over a place in the document."""
        self._found.append(_Conflict(path, problem))

    def settle(self, removed: NodePath) -> None:
        """Forget the conflicts over something that a user has now removed."""
        self._found = [c for c in self._found if c.path[: len(removed)] != removed]

    def check(self) -> None:
        """Raise the conflicts that stand, if there are any."""
        problems = dict.fromkeys(each.problem for each in self._found)
        if problems:
            raise SpecErrors([SpecError(p.file, p.line, p.message) for p in problems])


class OverlayLayer:
    """Applies one author's overlays to a document, and records their conflicts with it.

    The bundled overlays were tested with the one version in their `history`, so they
    conflict with anything that has changed since. A user's may be as old as its oldest.
    """

    def __init__(
        self,
        document: Document,
        history: History,
        conflicts: Conflicts,
        *,
        is_bundled: bool,
    ) -> None:
        self._document = document
        self._history = history
        self._conflicts = conflicts
        self._is_bundled = is_bundled
        self._overlays: list[Document] = []

    def apply(self, files: Iterable[Document]) -> list[Node]:
        """Change the document in place, and return the actions that match nothing."""
        unmatched = []
        for overlay in files:
            self._overlays.append(overlay)
            unmatched += overlays.apply(overlay, self._document, self._review)
        # These follow references, whose targets any action may have added.
        self._review_namesakes()
        if not self._is_bundled:
            self._review_listed_tags()
        return unmatched

    def _review(self, action: Node, target: Node) -> set[NodePath]:
        """Judge an action before it is performed, and return the parts that it must skip."""
        if not action.get("remove"):
            return set(self._review_members(target, action / "update", target))
        if self._is_bundled:
            self._warn_of_removal(action, target)
        else:
            self._conflicts.settle(target.path)
        return set()

    def _review_members(
        self, existing: Node, update: Node, target: Node
    ) -> Iterator[NodePath]:
        for old, new in definitions.collisions(existing, update):
            if self._is_own(old) or definitions.is_annotation(old):
                continue
            if definitions.is_definition(old, new) and self._is_newer(old, target):
                yield from self._review_definition(old, new)
            elif overlays.are_merged(old, new):
                yield from self._review_members(old, new, target)
            elif not overlays.contains(old, new):
                self._review_value(existing, old, new, target)

    def _review_definition(self, old: Node, new: Node) -> Iterator[NodePath]:
        """Judge a whole definition of something that a newer version has too."""
        what = definitions.describe(old)
        differences = list(definitions.differences(old, new))
        if not all(definitions.tightens(*each) for each in differences):
            advice = (
                "rename yours or drop it; to change the version's on purpose, "
                "make it an action's target, or remove it first"
            )
            self._refuse(old, new, what, advice)
            yield new.path
            return
        if differences:
            advice = "if you mean that, make it the action's target"
            self._warn(new, f"this narrows {self._cite(old, what)}; {advice}")
        elif not self._is_bundled:
            self._warn(new, f"this repeats {self._cite(old, what)}; you can drop it")
        # Appending to its lists would say the same things twice.
        yield from definitions.list_paths(new)

    def _review_value(self, owner: Node, old: Node, new: Node, target: Node) -> None:
        """Judge the replacement of one keyword's value."""
        what = f"the value of {old.path[-1]!r}"
        if self._is_newer(owner, target):
            # A mere part of something must have been written with the whole in view.
            if old.path[-1] == "const":
                self._warn(new, f"this replaces {self._cite(old, what)}")
            return
        previous = self._history.previous(old) if self._is_bundled else None
        has_changed = previous is not None and previous.value != old.value
        is_newer = has_changed or self._is_newer(old, target)
        if is_newer and not definitions.tightens(old, new):
            advice = "drop yours; to replace it on purpose, remove it first"
            self._refuse(old, new, what, advice)

    def _is_own(self, node: Node) -> bool:
        source = node.overlay_source()
        return source is not None and source.document in self._overlays

    def _is_newer(self, node: Node, target: Node) -> bool:
        return self._history.first_with(node) > self._history.first_with(target)

    def _cite(self, node: Node, what: str) -> str:
        written = node.problem("")
        place = f"{written.file}:{written.line}, {pointer(node.path)}"
        return f"{what} of {self._history.name_of_first_with(node)} ({place})"

    def _warn(self, node: Node, message: str) -> None:
        self._document.warnings.append(node.problem(message))

    def _refuse(self, theirs: Node, ours: Node, what: str, advice: str) -> None:
        if self._is_bundled:
            advice = (
                "this bundled overlay needs an update; until then, an overlay of your "
                "own can remove that place, and add what belongs there"
            )
        message = f"this would replace {self._cite(theirs, what)}; {advice}"
        self._conflicts.add(theirs.path, ours.problem(message))

    def _warn_of_removal(self, action: Node, target: Node) -> None:
        """Say so when a bundled overlay removes more than it was written to."""
        is_item = bool(target.path) and isinstance(target.path[-1], int)
        if is_item or self._is_own(target) or definitions.is_annotation(target):
            return
        owner = self._document.at(target.path[:-1])
        previous = self._history.previous(target)
        if previous is None:
            is_new = self._history.previous(owner) is not None
        else:
            is_new = any(definitions.differences(previous, target))
        if is_new:
            what = self._cite(target, f"the value of {target.path[-1]!r}")
            self._warn(action, f"this removes {what}")

    def _review_namesakes(self) -> None:
        """Refuse an operation or a union's member that could not be told from another."""
        nodes_by_identity: dict[tuple[NodePath, str], list[Node]] = {}
        for scope, what, node in definitions.identities(self._document):
            nodes_by_identity.setdefault((scope, what), []).append(node)
        for (_, what), nodes in nodes_by_identity.items():
            theirs = next((each for each in nodes if not self._is_own(each)), None)
            ours = next(filter(self._is_own, nodes), None)
            if theirs and ours:
                advice = "rename yours, or remove one of the two"
                self._refuse(theirs, ours, what, advice)

    def _review_listed_tags(self) -> None:
        """Warn of a new member of a union whose tag UHP uses, but has no type for."""
        schemas = structure.named_schemas(self._document)
        for union in schemas.values():
            flat = schemas.get(str(union.get("x-uhp-refines")))
            if flat is None:
                continue
            for member in filter(self._is_own, (union / "oneOf").elements()):
                for key, tag in definitions.tags(member):
                    examples = (flat / "properties" / key / "examples").elements()
                    listed = next((e for e in examples if e.value == tag), None)
                    if listed and not self._is_own(listed):
                        what = self._cite(listed, f"the {key} {tag!r}")
                        self._warn(member, f"this gives fields of its own to {what}")
