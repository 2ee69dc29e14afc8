"""Compares schemas by the values that they allow."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from uhpkit_gen.diff import branches, changes, constraints
from uhpkit_gen.diff.branches import Branch
from uhpkit_gen.diff.changes import BREAKING, NARROWED, WIDENED, Location, Side
from uhpkit_gen.diff.equivalence import are_alike, identity
from uhpkit_gen.diff.generated_names import GeneratedNames
from uhpkit_gen.openapi import analysis
from uhpkit_gen.openapi.documents import Node, NodePath

_Changes: TypeAlias = Iterator[changes.SpecChange]

# The flag that keeps a field out of each side's messages.
_HIDING_FLAGS = {Side.REQUEST: "readOnly", Side.REPLY: "writeOnly"}


class SchemaComparer:
    """Compares pairs of schemas breadth first, so that a change is shown at its nearest use."""

    def __init__(self, names: GeneratedNames) -> None:
        self.locations: dict[NodePath, Location] = {}
        """Where each node of the new document was first met."""
        self.changes: dict[object, changes.SpecChange] = {}
        self._names = names
        self._queue: deque[tuple[Sequence[Node], Sequence[Node], Location]] = deque()
        self._compared_sides: dict[object, Side] = {}

    def enqueue(
        self, old: Sequence[Node], new: Sequence[Node], where: Location
    ) -> None:
        """Have `run` compare the schemas that applied to a value with those that now do."""
        self._queue.append((old, new, where))

    def run(self) -> None:
        """Compare all that was enqueued, and all within it, and add to `changes`."""
        while self._queue:
            old, new, where = self._queue.popleft()
            self._record_locations(analysis.all_of(*new), where)
            pair = (identity(old), identity(new))
            # A side that is only a guess must not overrule one that is known.
            compared = self._compared_sides.get(pair, Side(0))
            if compared & where.side:
                continue
            self._compared_sides[pair] = compared | where.side
            for change in self._compare(old, new, where):
                # A shared schema's change is listed once, where it does most harm.
                within = change.location.removeprefix(str(where))
                key = (pair, within.removeprefix(": ").lstrip("."), change.message)
                listed = self.changes.setdefault(key, change)
                if change.severity == "breaking" and listed.severity != "breaking":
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
        self, old: Sequence[Node], new: Sequence[Node], where: Location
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
        was, now = set(before), set(after)
        if was != now:
            effect = changes.effect_of(
                narrowed=bool(was - now), widened=bool(now - was)
            )
            message = f"the type changes from {_describe(was)} to {_describe(now)}"
            yield where.change(effect, message)
        for each in after:
            if each in before:
                yield from self._compare_type(before[each], after[each], each, where)

    def _compare_type(
        self, old: list[Branch], new: list[Branch], json_type: str, where: Location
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
            for effect, message in constraints.compare(before, after, json_type):
                yield where.change(effect, message)
            return
        if len(old) > 1 and len(new) > 1:
            is_exclusive = branches.are_exclusive(new)
            if is_exclusive != branches.are_exclusive(old):
                message = "oneOf and anyOf are swapped, and forms may overlap"
                yield where.change(NARROWED if is_exclusive else WIDENED, message)
        pairing = branches.pair_branches(old, new)
        for each in pairing.removed:
            yield where.change(NARROWED, f"can no longer be {each.describe(json_type)}")
        for each in pairing.added:
            yield where.change(WIDENED, f"may now also be {each.describe(json_type)}")
        for before, after in pairing.pairs:
            for effect, message in constraints.compare(before, after, json_type):
                yield where.change(effect, message)
            if json_type == "object":
                yield from self._compare_fields(before, after, where)
                yield from self._compare_other_keys(before, after, where)
            elif json_type == "array":
                items = where.child("[]")
                self.enqueue(before.nodes("items"), after.nodes("items"), items)

    def _compare_fields(self, old: Branch, new: Branch, owner: Location) -> _Changes:
        before, after = _sent_fields(old, owner.side), _sent_fields(new, owner.side)
        for key in after | before:
            python = self._names.of_field(new.parts, key)
            where = owner.child(key).with_python_name(python)
            if key not in after:
                yield where.change(BREAKING, "the field is removed")
                continue
            old_schemas = before.get(key, []) + old.additional_properties(key)
            new_schemas = after[key] + new.additional_properties(key)
            required = key in new.required
            if key in before:
                if required != (key in old.required):
                    yield where.requirement_change("field", required=required)
                for flag in _HIDING_FLAGS.values() if where.side == Side.BOTH else ():
                    if _has_flag(old_schemas, flag) != _has_flag(after[key], flag):
                        yield where.change(BREAKING, f"{flag!r} changes")
                self.enqueue(old_schemas, new_schemas, where)
            elif _allow_nothing(old_schemas):
                effect = changes.effect_of(narrowed=required, widened=True)
                what = "a required field" if required else "an optional field"
                yield where.change(effect, f"{what} joins a closed object")
            else:
                yield where.addition("field", required=required)
                if identity(
                    old_schemas
                ):  # The old schema for other keys applied to it.
                    self.enqueue(old_schemas, new_schemas, where)

    def _compare_other_keys(
        self, old: Branch, new: Branch, where: Location
    ) -> _Changes:
        before, after = old.additional_properties(), new.additional_properties()
        if _allow_nothing(before) == _allow_nothing(after):
            self.enqueue(before, after, where.child("*"))
        elif _allow_nothing(after):
            yield where.change(NARROWED, "other fields are no longer allowed")
        else:
            yield where.change(WIDENED, "other fields are now allowed")


def _describe(types: set[str]) -> str:
    if types == analysis.ANY_TYPE:
        return "anything"
    return " or ".join(analysis.distinct_types(types)) or "nothing"


def _allow_nothing(schemas: Sequence[Node]) -> bool:
    return any(each.value is False for each in schemas)


def _has_flag(schemas: Sequence[Node], flag: str) -> bool:
    return any(part.get(flag) is True for part in analysis.all_of(*schemas))


def _sent_fields(branch: Branch, side: Side) -> dict[str, list[Node]]:
    """The schemas of each field that a side's messages may have."""
    flag = _HIDING_FLAGS.get(side)
    return {
        key: schemas
        for key, schemas in branch.properties.items()
        if flag is None or not _has_flag(schemas, flag)
    }
