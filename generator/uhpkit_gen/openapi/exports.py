"""Marks a document that `spec export` writes, so that it reads back as its source did.

An export has all its overlays in it, and has a discriminator on each union with an unknown
member. JSON Schema says "any tag but these" with `not`, which other languages' tools drop.
The unknown member's tag is then any string to them, and no test of the tag rules it out.
They do read a discriminator, so ours gives that member a tag of its own.
"""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from uhpkit_gen.openapi import analysis, keywords, structure
from uhpkit_gen.openapi.documents import Document, Node, pointer

_EXPORTED = "x-uhp-exported"
_UNKNOWN_TAG = "<unknown>"


def is_export(document: Document) -> bool:
    """Whether `spec export` wrote a document."""
    return document.root.get(_EXPORTED) is True


def mark(document: Document) -> None:
    """Make an export of a valid document, by adding the mark and the discriminators."""
    document.data[_EXPORTED] = True
    if not document.is_openapi:
        return
    for union, keyword in list(_unions(document)):
        tag = analysis.find_tag((union / keyword).elements())
        if tag and () in tag.values and "discriminator" not in union:
            _add_discriminator(union, keyword, tag)


def remove_discriminators(document: Document) -> None:
    """Take out those that `mark` added. An overlay may add members that they lack."""
    for union, keyword in list(_unions(document)):
        if (union / "discriminator").get(_EXPORTED):
            del union.value["discriminator"]
        members: list[object] = []
        for member in (union / keyword).elements():
            is_nested = member.get(_EXPORTED) and (member / "oneOf").elements()
            members += member.get("oneOf") if is_nested else [member.value]
        union.value[keyword] = members


def _unions(document: Document) -> Iterator[tuple[Node, str]]:
    for schema in structure.schemas(document):
        for keyword in keywords.UNIONS:
            if (schema / keyword).elements():
                yield schema, keyword


def _add_discriminator(union: Node, keyword: str, tag: analysis.UnionTag) -> None:
    members = union / keyword
    start, stop = _run_with_tag(members.elements(), tag)
    if keyword != "oneOf" or stop - start < len(tag.values):
        # A discriminator needs its key in every member, and tools look for it on a oneOf.
        nested = {"oneOf": members.value[start:stop], _EXPORTED: True}
        members.value[start:stop] = [nested]
        union = members / start
    mapping = {
        value: member.get("$ref") or quote(pointer(member.path), safe="#/$")
        for member, values in zip(
            (union / "oneOf").elements(), tag.values[start:stop], strict=True
        )
        for value in values or [_UNKNOWN_TAG]
    }
    discriminator = {"propertyName": tag.key, "mapping": mapping, _EXPORTED: True}
    union.value["discriminator"] = discriminator


def _run_with_tag(members: Sequence[Node], tag: analysis.UnionTag) -> tuple[int, int]:
    """The bounds of the members around the unknown one that all require the tag."""
    unknown = tag.values.index(())
    for index, member in enumerate(members):
        if not any(tag.key in p.get("required", ()) for p in analysis.all_of(member)):
            # Only one member of a tagged union can do without the tag.
            return (index + 1, len(members)) if index < unknown else (0, index)
    return 0, len(members)
