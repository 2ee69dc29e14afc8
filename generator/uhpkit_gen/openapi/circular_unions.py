"""Untangles a union whose members extend it: `Pet` is one of `Cat`, and `Cat` is all of `Pet`.

Read as JSON Schema, such a pair never ends. Authors mean that a member has the union's
other keywords, such as its properties, so each member is given a copy of those.
"""

import copy

from uhpkit_gen.openapi import keywords, structure
from uhpkit_gen.openapi.documents import Document, Node, NodePath

_SHARED_KEYWORDS = keywords.ASSERTIONS.difference(keywords.UNIONS)


def untangle(document: Document) -> None:
    """Change a document, which need not be valid yet, where it has a discriminator."""
    for union in structure.named_schemas(document).values():
        if "discriminator" in union:
            for keyword in keywords.UNIONS:
                for reference in _references_back(union, (union / keyword).elements()):
                    shared = {
                        k: v.value for k, v in union.members() if k in _SHARED_KEYWORDS
                    }
                    del reference.value["$ref"]
                    reference.value["allOf"] = [copy.deepcopy(shared)]


def _references_back(union: Node, members: list[Node]) -> list[Node]:
    """The references by which members extend their union, directly or not."""
    found = []
    seen: set[NodePath] = set()
    pending = list(members)
    while pending:
        schema = pending.pop()
        if schema.path in seen:
            continue
        seen.add(schema.path)
        pending += (schema / "allOf").elements()
        target = _target(schema)
        if target and target.path != union.path:
            pending.append(target)
        elif target and schema not in members and "allOf" not in schema:
            found.append(schema)
    return found


def _target(schema: Node) -> Node | None:
    """Where a reference leads. One that is broken is left for validation to report."""
    reference = schema.get("$ref")
    try:
        return (
            schema.document.resolve(reference) if isinstance(reference, str) else None
        )
    except LookupError:
        return None
