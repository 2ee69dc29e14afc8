"""Compares what a document says without constraining anything."""

from collections.abc import Iterator, Mapping

from uhpkit_gen import structure
from uhpkit_gen.diff import constraints, forms
from uhpkit_gen.diff.changes import HARMLESS, Change, Place
from uhpkit_gen.documents import Document, Node, Steps, pointer

_REMARKS = structure.PROSE | {"deprecated", "tags", "info", "servers", "$id"}


def compare(
    old: Document, new: Document, places: Mapping[Steps, Place]
) -> Iterator[Change]:
    earlier = {node.path: node for _, node in structure.walk(old)}
    for kind, node in structure.walk(new):
        before = earlier.get(node.path)
        is_listed = kind in ("parameter", "tag")
        if not before or (is_listed and before.get("name") != node.get("name")):
            continue
        place = places.get(node.path) or Place("Document", pointer(node.path))
        for key in dict(before.members()) | dict(node.members()):
            is_remark = key in _REMARKS or key.startswith("x-")
            if is_remark and before.get(key) != node.get(key):
                yield from _changes(kind, key, before / key, node / key, place)


def _changes(
    kind: str, key: str, old: Node, new: Node, place: Place
) -> Iterator[Change]:
    if key == "info":
        if (was := old.get("version")) != new.get("version"):
            message = f"the version changes from {was} to {new.get('version')}"
            yield place.change(None, message)
        if old.value | {"version": ""} != new.value | {"version": ""}:
            yield place.change(None, "'info' changes")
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
    is_list_of_names = len(before) > 1 and not any(" " in each for each in after)
    return after - before if is_list_of_names and before < after else set()
