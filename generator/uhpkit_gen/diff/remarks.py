"""Compares what a document says without constraining anything."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from uhpkit_gen import structure
from uhpkit_gen.diff import constraints, forms
from uhpkit_gen.diff.changes import HARMLESS, Change, Place
from uhpkit_gen.documents import Document, Node, Steps, pointer
from uhpkit_gen.problems import SpecError

_REMARKS = structure.PROSE | {"deprecated", "tags", "info", "servers", "$id"}
_LIKENESSES: Sequence[Callable[[Node, Node], bool]] = (
    lambda a, b: a.value == b.value,
    forms.same,
    lambda a, b: a.get("type") == b.get("type")
    and set(a.get("properties", ())) == set(b.get("properties", ())),
)


def compare(
    old: Document, new: Document, places: Mapping[Steps, Place]
) -> Iterator[Change]:
    for kind, before, node in _pairs(old, new):
        where = f"tag {node.get('name')}" if kind == "tag" else pointer(node.path)
        place = places.get(node.path) or Place("Document", where)
        for key in dict(before.members()) | dict(node.members()):
            is_remark = key in _REMARKS or key.startswith("x-")
            if is_remark and before.get(key) != node.get(key):
                yield from _changes(kind, key, before / key, node / key, place)


def _pairs(first: Document, second: Document) -> Iterator[tuple[str, Node, Node]]:
    """What stands for the same thing in both documents, parents first."""
    top = "document" if second.is_openapi else "schema"
    pending, seen = [(top, first.root, second.root)], set()
    for kind, old, new in pending:
        if old.get("$ref") != new.get("$ref"):  # Inlined, extracted or renamed.
            old, new = _meant(old), _meant(new)
        if (old.path, new.path) in seen:
            continue
        seen.add((old.path, new.path))
        yield kind, old, new
        before, after = (_children(kind, each) for each in (old, new))
        for key, (child_kind, ours) in after.items():
            theirs = before[key][1] if key in before else []
            pending += [(child_kind, *pair) for pair in _matched(theirs, ours)]


def _meant(node: Node) -> Node:
    with suppress(SpecError):
        if "$ref" in node and len(node.value) == 1:
            return node.followed()
    return node


def _children(kind: str, node: Node) -> dict[object, tuple[str, list[Node]]]:
    """By their names. The members of a union have none, and so share an entry."""
    found: dict[object, tuple[str, list[Node]]] = {}
    for child_kind, child in structure.children(kind, node):
        key: tuple[object, ...] = child.path[len(node.path) :]
        if isinstance(key[-1], int) and key[0] != "prefixItems":
            key = key[0], forms.text([child.get(k) for k in ("name", "in", "$ref")])
        found.setdefault(key, (child_kind, []))[1].append(child)
    return found


def _matched(old: list[Node], new: list[Node]) -> Iterator[tuple[Node, Node]]:
    lost, gained = list(old), list(new)
    for alike in _LIKENESSES if len(old) + len(new) > 2 else ():
        for ours in list(lost):
            if theirs := next((each for each in gained if alike(ours, each)), None):
                lost.remove(ours)
                gained.remove(theirs)
                yield ours, theirs
    if len(lost) == len(gained):
        yield from zip(lost, gained, strict=True)


def _changes(
    kind: str, key: str, old: Node, new: Node, place: Place
) -> Iterator[Change]:
    if key == "info":
        place = Place("Document", "info")
        if (was := old.get("version")) != new.get("version"):
            message = f"the version changes from {was} to {new.get('version')}"
            yield place.change(None, message)
        if old.value | {"version": ""} != new.value | {"version": ""}:
            yield place.change(None, "the text changes")
    elif key == "deprecated":
        yield place.change(None, f"is {'now' if new.value else 'no longer'} deprecated")
    elif (kind, key) == ("schema", "examples") and (added := _extension(old, new)):
        # UHP lists its error codes and its types of events only as examples.
        message = f"the known values now include {constraints.listing(added)}"
        yield place.change(HARMLESS, message)
    elif (kind, key) not in (("document", "tags"), ("operation", "servers")):
        yield place.change(None, f"{key!r} changes")


def _extension(old: Node, new: Node) -> set[str]:
    before, after = ({forms.text(e.value) for e in n.elements()} for n in (old, new))
    is_list_of_names = len(before) > 1 and all(
        each.startswith('"') and " " not in each for each in after
    )
    return after - before if is_list_of_names and before < after else set()
