"""A schema as a list of parts that all apply, each with its unspent keywords.

Lowering spends the keywords that a type hint states. Whatever is left becomes a
compiled check, so no constraint can be lost on the way.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from uhpkit_gen import names, structure
from uhpkit_gen.documents import Node, Steps


class Site(NamedTuple):
    """A schema, and the name for a class that it may need."""

    node: Node
    name: str


@dataclass
class Part:
    node: Node
    name: str
    left: dict[str, Any]

    def site(self, *steps: str, suffix: str) -> Site:
        node = self.node
        for step in steps:
            node = node / step
        return Site(node, self.name + suffix)


def name_for(target: Node) -> str:
    """A name made of the meaningful steps of a referenced schema's path."""
    if not target.path:
        return names.class_name(str(target.get("title", "Root")))
    syntax = ("components", "schemas", "$defs", "definitions", "properties")
    *above, last = target.path
    steps = [*(step for step in above if step not in syntax), last]
    return names.class_name(" ".join(s for s in steps if isinstance(s, str)))


def split(sites: Iterable[Site], *, follow: bool) -> list[Part]:
    """Flatten `allOf`. Each `$ref` is followed, or else becomes a part of its own."""
    seen: set[Steps] = set()

    def visit(node: Node, name: str) -> Iterator[Part]:
        if node.path in seen or node.value is True:
            return
        seen.add(node.path)
        if node.value is False:
            yield Part(node, name, {"not": True})
            return
        name = str(node.get("x-uhp-name", name))
        left = {k: v for k, v in node.value.items() if k in structure.ASSERTIONS}
        unevaluated = [left.pop(key, True) for key in structure.UNEVALUATED]
        if unevaluated != [True, True]:
            # These depend on every keyword beside them, so the whole is checked.
            yield Part(node, name, {"allOf": [node.value]})
        if left.pop("$ref", None) is not None:
            if follow:
                target = node.target()
                yield from visit(target, name_for(target))
            else:
                yield Part(node, name, {"$ref": node.get("$ref")})
        left.pop("allOf", None)
        for member in (node / "allOf").elements():
            yield from visit(member, name)
        if left:
            yield Part(node, name, left)

    return [part for site in sites for part in visit(*site)]


def remainder(parts: Sequence[Part]) -> Any:
    """A schema of all unspent keywords; True when there are none."""
    left = [part.left for part in parts if part.left]
    return True if not left else left[0] if len(left) == 1 else {"allOf": left}


def having(keyword: str, parts: Iterable[Part]) -> list[Part]:
    return [part for part in parts if keyword in part.left]
