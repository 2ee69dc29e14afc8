"""Compares schemas by the values that they allow."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Flag, auto
from typing import NamedTuple, TypeAlias

from uhpkit_gen.diff import branches, changes, constraints
from uhpkit_gen.diff.branches import Branch
from uhpkit_gen.diff.changes import (
    BREAKING,
    EDITORIAL,
    HARMLESS,
    NARROWED,
    WIDENED,
    Location,
    Side,
)
from uhpkit_gen.diff.equivalence import are_alike, canonical_json, identity
from uhpkit_gen.diff.generated_names import GeneratedNames
from uhpkit_gen.diff.tags import TagComparer
from uhpkit_gen.openapi import analysis, one_way
from uhpkit_gen.openapi.documents import Node, NodePath

_Changes: TypeAlias = Iterator[changes.SpecChange]

# The only side on which a field with each flag travels.
_ONE_WAY_SIDES = {"readOnly": Side.REPLY, "writeOnly": Side.REQUEST}


class Use(Flag):
    """What the place of a value changes about how its schema is read."""

    JSON = 0
    REQUIRED = auto()
    """It is never absent, so its default is not used."""
    TEXT = auto()
    """It is not JSON, so null is written by leaving it out, and no type means a string."""
    FORM = auto()
    """Its fields are text."""
    EVENT = auto()
    """It is a server-sent event or its data, whose `contentSchema` is checked."""


class _Comparison(NamedTuple):
    old: Sequence[Node]
    new: Sequence[Node]
    where: Location
    use: Use


class SchemaComparer:
    """Compares pairs of schemas breadth first, so that a change is shown at its nearest use."""

    def __init__(self, names: GeneratedNames, tags: TagComparer) -> None:
        self.locations: dict[NodePath, Location] = {}
        """Where each node of the new document was first met."""
        self.changes: dict[object, changes.SpecChange] = {}
        self._names = names
        self._tags = tags
        self._queue: deque[_Comparison] = deque()
        self._compared_sides: dict[object, Side] = {}

    def enqueue(
        self,
        old: Sequence[Node],
        new: Sequence[Node],
        where: Location,
        use: Use = Use.JSON,
    ) -> None:
        """Have `run` compare the schemas that applied to a value with those that now do."""
        self._queue.append(_Comparison(old, new, where, use))

    def run(self) -> None:
        """Compare all that was enqueued, and all within it, and add to `changes`."""
        while self._queue:
            old, new, where, use = self._queue.popleft()
            self._record_locations(analysis.all_of(*new), where)
            pair = (identity(old), identity(new))
            # A side that is only a guess must not overrule one that is known.
            compared = self._compared_sides.get((pair, use), Side(0))
            if compared & where.side:
                continue
            self._compared_sides[pair, use] = compared | where.side
            for change in self._compare(old, new, where, use):
                # A shared schema's change is listed once, where it does most harm.
                within = change.location.removeprefix(str(where))
                key = (pair, within.removeprefix(": ").lstrip("."), change.message)
                listed = self.changes.setdefault(key, change)
                if changes.is_worse(change, listed):
                    self.changes[key] = change

    def compare_if_unused(self, old: Node, new: Node, where: Location) -> None:
        """Compare a schema that no operation uses, on the side that it may travel on."""
        if new.path not in self.locations:
            side = self._names.declared_side(new) or Side.BOTH
            self.enqueue([old], [new], replace(where, side=side))
            self.run()

    def _record_locations(self, parts: Sequence[Node], where: Location) -> None:
        for part in parts:
            named = where.with_python_name(self._names.of_schema([part]))
            self.locations.setdefault(part.path, named)

    def _compare(
        self, old: Sequence[Node], new: Sequence[Node], where: Location, use: Use
    ) -> _Changes:
        old_branches, new_branches = branches.expand(old), branches.expand(new)
        if old_branches is None or new_branches is None:
            if len(old) != len(new) or not all(map(are_alike, old, new)):
                message = "changes, and has too many forms to compare"
                yield where.change(BREAKING, message)
            return
        for branch in new_branches:
            self._record_locations(branch.parts, where)
        before, after = branches.by_type(old_branches), branches.by_type(new_branches)
        if Use.TEXT in use:
            before, after = _as_text(before, after), _as_text(after, before)
        was, now = set(before), set(after)
        if was != now:
            effect = changes.effect_of(
                narrowed=bool(was - now), widened=bool(now - was)
            )
            message = f"the type changes from {_describe(was)} to {_describe(now)}"
            yield where.change(effect, message)
        for each in after:
            if each in before:
                yield from self._compare_type(
                    before[each], after[each], each, where, use
                )

    def _compare_type(
        self,
        old: list[Branch],
        new: list[Branch],
        json_type: str,
        where: Location,
        use: Use,
    ) -> _Changes:
        """Compare the branches that allow one type."""
        old_values = branches.enumeration(old, json_type)
        new_values = branches.enumeration(new, json_type)
        for effect, message in constraints.compare_enumerations(old_values, new_values):
            yield where.change(effect, message)
        is_union = len(old) > 1 or len(new) > 1
        if is_union and (old_values is not None or new_values is not None):
            # The values stand for the branches, so only what all of them share is left.
            before, after = branches.common_parts(old), branches.common_parts(new)
            yield from _compare_constraints(before, after, json_type, where, use)
            return
        if len(old) > 1 and len(new) > 1:
            is_exclusive = branches.are_exclusive(new)
            if is_exclusive != branches.are_exclusive(old):
                message = "oneOf and anyOf are swapped, and forms may overlap"
                yield where.change(NARROWED if is_exclusive else WIDENED, message)
        pairing = branches.pair_branches(old, new)
        # An unknown member takes the tag of a lost member, with any fields, and is what
        # an old client reads a new member as.
        effect = BREAKING if any(each.is_unknown for each in new) else NARROWED
        for each in pairing.removed:
            yield where.change(effect, f"can no longer be {each.describe(json_type)}")
        effect = HARMLESS if any(each.is_unknown for each in old) else WIDENED
        for each in pairing.added:
            yield where.change(effect, f"may now also be {each.describe(json_type)}")
        for before, after in pairing.pairs:
            yield from _compare_constraints(before, after, json_type, where, use)
            yield from self._compare_members(before, after, json_type, where, use)

    def _compare_members(
        self, old: Branch, new: Branch, json_type: str, where: Location, use: Use
    ) -> _Changes:
        """Compare what a value of one type holds."""
        if json_type == "object":
            yield from self._compare_fields(old, new, where, use)
            yield from self._compare_other_keys(old, new, where)
            for effect, message in self._tags.compare(old, new):
                yield where.change(effect, message)
            yield from self._compare_subtypes(old, new, where)
        elif json_type == "array":
            prefixes = old.values("prefixItems") + new.values("prefixItems")
            count = max(map(len, prefixes), default=0)
            for index in range(count + 1):
                item = where.child(f"[{index}]" if index < count else "[]")
                was, now = old.item_schemas(index), new.item_schemas(index)
                self.enqueue(was, now, item, use & Use.TEXT)
        elif json_type == "string" and Use.EVENT in use:
            self.enqueue(old.nodes("contentSchema"), new.nodes("contentSchema"), where)

    def _compare_fields(
        self, old: Branch, new: Branch, owner: Location, use: Use
    ) -> _Changes:
        old_sides, new_sides = (self._sides(each, owner.side) for each in (old, new))
        before = {key: old.properties[key] for key in old_sides}
        after = {key: new.properties[key] for key in new_sides}
        inner_use = Use.TEXT if Use.FORM in use else use & Use.EVENT
        for key in after | before:
            python = self._names.of_field(new.parts, key)
            where = owner.child(key).with_python_name(python)
            if key not in after:
                yield where.change(BREAKING, "the field is removed")
                continue
            old_schemas = before.get(key, []) + old.additional_properties(key)
            new_schemas = after[key] + new.additional_properties(key)
            required = key in new.required
            where = replace(where, side=new_sides[key])
            if key in before:
                if required != (key in old.required):
                    yield where.requirement_change("field", required=required)
                if old_sides[key] != new_sides[key]:
                    yield where.change(BREAKING, "'readOnly' or 'writeOnly' changes")
                is_present = required and key in old.required
                field_use = inner_use | Use.REQUIRED if is_present else inner_use
                self.enqueue(old_schemas, new_schemas, where, field_use)
            elif _allow_nothing(old_schemas):
                effect = changes.effect_of(narrowed=required, widened=True)
                what = "a required field" if required else "an optional field"
                yield where.change(effect, f"{what} joins a closed object")
            else:
                yield where.addition("field", required=required)
                # The old schema for other keys, if there was one, applied to it.
                if identity(old_schemas):
                    self.enqueue(old_schemas, new_schemas, where)

    def _sides(self, branch: Branch, side: Side) -> dict[str, Side]:
        """Each field that travels on some of `side`, with those sides."""
        sides = {key: _sides_of(each) for key, each in branch.properties.items()}
        if set(sides.values()) - {Side.BOTH}:
            # A tag is sent both ways, however it is marked.
            sides |= dict.fromkeys(self._tags.keys(branch) & sides.keys(), Side.BOTH)
        return {key: each & side for key, each in sides.items() if each & side}

    def _compare_subtypes(self, old: Branch, new: Branch, where: Location) -> _Changes:
        """Compare the schemas that a parent's discriminator chooses."""
        before, after = self._tags.subtypes(old), self._tags.subtypes(new)
        was = {(before.key, t): s for t, s in before.by_tag.items()} if before else {}
        now = {(after.key, t): s for t, s in after.by_tag.items()} if after else {}
        for (key, tag), schema in (was | now).items():
            what = f"{key} = {canonical_json(tag)}"
            if (key, tag) not in now:
                yield where.change(BREAKING, f"{what} no longer chooses a subtype")
            elif (key, tag) not in was:
                # An old client reads it as the parent.
                yield where.change(HARMLESS, f"{what} now chooses {schema.path[-1]}")
            else:
                self.enqueue([was[key, tag]], [schema], where)

    def _compare_other_keys(
        self, old: Branch, new: Branch, where: Location
    ) -> _Changes:
        before, after = old.additional_properties(), new.additional_properties()
        was, now = old.pattern_properties, new.pattern_properties
        for pattern in was | now:
            matching = where.child(f"/{pattern}/")
            self.enqueue(was.get(pattern, before), now.get(pattern, after), matching)
        if _allow_nothing(before) == _allow_nothing(after):
            self.enqueue(before, after, where.child("*"))
        elif _allow_nothing(after):
            yield where.change(NARROWED, "other fields are no longer allowed")
        else:
            yield where.change(WIDENED, "other fields are now allowed")


def _compare_constraints(
    old: Branch, new: Branch, json_type: str, where: Location, use: Use
) -> _Changes:
    for effect, message in constraints.compare(old, new, json_type):
        yield where.change(effect, message)
    for keyword in constraints.compare_labels(old, new, json_type):
        # No model checks these, but they decide whether an event's data is parsed.
        is_read = Use.EVENT in use and keyword != "format"
        yield where.change(BREAKING if is_read else EDITORIAL, f"{keyword!r} changes")
    for effect, message in constraints.compare_defaults(old, new):
        yield where.change(EDITORIAL if Use.REQUIRED in use else effect, message)


def _as_text(
    by_type: dict[str, list[Branch]], other: dict[str, list[Branch]]
) -> dict[str, list[Branch]]:
    """Keep the types that a text can be told apart by, to compare with those of `other`."""
    types = by_type.keys() - {"null"}
    if types == analysis.ANY_TYPE - {"null"} and other.keys() - {"null"} == {"string"}:
        types = {"string"}
    return {each: found for each, found in by_type.items() if each in types}


def _describe(types: set[str]) -> str:
    if types == analysis.ANY_TYPE:
        return "anything"
    return " or ".join(analysis.distinct_types(types)) or "nothing"


def _allow_nothing(schemas: Sequence[Node]) -> bool:
    return any(each.value is False for each in schemas)


def _sides_of(schemas: Sequence[Node]) -> Side:
    """The sides whose messages may have a field."""
    sides = Side.BOTH
    for flag in {flag for each in schemas for flag in one_way.flags(each)}:
        sides &= _ONE_WAY_SIDES[flag]
    return sides
