"""Helps to lower `oneOf` and `anyOf`: names their members, and applies a discriminator."""

from collections.abc import Sequence
from itertools import chain, repeat

from uhpkit_gen import ir
from uhpkit_gen.ir import shapes
from uhpkit_gen.ir.conjuncts import Conjunct, having
from uhpkit_gen.ir.identifiers import pascal_case
from uhpkit_gen.openapi import analysis, keywords
from uhpkit_gen.openapi.discriminators import MemberTags
from uhpkit_gen.openapi.documents import Node

_ORDINALS = ("First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh")


def warn_of_covered_members(members: Sequence[Node]) -> None:
    """Warn of each member of a `oneOf` whose every value also matches another."""
    unlimited = [each for each in members if _limits_only_type(each)]
    for member in members if unlimited else ():
        types = analysis.possible_types(member)
        others = (each for each in unlimited if each is not member)
        if types and any(types <= analysis.declared_types(each) for each in others):
            member.warn(
                "every value of this member matches another too, so oneOf refuses it; "
                "use anyOf to allow it"
            )


def _limits_only_type(schema: Node) -> bool:
    if not isinstance(schema.value, dict):
        return schema.value is True
    return keywords.ASSERTIONS.intersection(schema.value) <= {"type"}


def members_have_all_properties(parts: list[Conjunct]) -> bool:
    """Whether a discriminated union's members each declare the properties beside it."""
    owners = having("oneOf", parts) or having("anyOf", parts)
    if len(owners) != 1 or "discriminator" not in owners[0].node:
        return False
    keys = {key for part in parts for key in part.remaining.get("properties", ())}
    return all(
        keys.issubset(key for key, _ in analysis.property_schemas(member))
        for keyword in keywords.UNIONS
        for member in (owners[0].node / keyword).elements()
    )


def agree(tag: analysis.UnionTag, member_tags: MemberTags) -> bool:
    """Whether a discriminator says no more than its members' own schemas do."""
    return tag.key == member_tags.key and member_tags.default is None


def discriminated_shape(members: list[ir.Shape], tags: MemberTags) -> ir.Shape:
    """The shape of a union, with the members that each value of its tag leaves."""
    shape = shapes.union(members)
    pairs = list(zip(members, tags.values, strict=True))
    unlisted = [member for member, values in pairs if values is None]
    candidates: dict[str | None, list[ir.Shape]] = {}
    for member, values in pairs:
        for value in values or ():
            candidates.setdefault(value, []).append(member)
    candidates = {value: listed + unlisted for value, listed in candidates.items()}
    if tags.default is not None:
        candidates[None] = [members[tags.default]]
    choices = {}
    for tag, listed in candidates.items():
        names = list(dict.fromkeys(map(shapes.referenced_name, listed)))
        if all(names):
            choices[tag] = names
    if "anyOf" not in shape or not choices:
        return shape
    return {**shape, shapes.TAG_KEYWORD: tags.key, shapes.CHOICES_KEYWORD: choices}


def name_suffixes(branches: Sequence[Node], tag: analysis.UnionTag | None) -> list[str]:
    """What tells each branch apart in a class name: nothing, if only one needs a name."""
    named = [b for b in branches if analysis.possible_types(b) & {"object", "array"}]
    if len(named) < 2:
        return [""] * len(branches)
    wanted = []
    for index, branch in enumerate(branches):
        words = list(tag.values[index]) if tag else []
        words += branch.get("required") or branch.get("properties", ())
        wanted.append(pascal_case(branch.get("title") or next(iter(words), "")))
    ordinals = chain(_ORDINALS, repeat("Later"))
    return [
        suffix if suffix and wanted.count(suffix) == 1 else ordinal
        for suffix, ordinal in zip(wanted, ordinals, strict=False)
    ]
