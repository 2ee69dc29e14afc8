"""Compares schemas by the values that they allow, nearest uses first."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TypeAlias

from uhpkit_gen import analysis
from uhpkit_gen.diff import constraints, forms
from uhpkit_gen.diff.changes import (
    BREAKING,
    EITHER,
    HARMLESS,
    NARROWED,
    WIDENED,
    Change,
    Place,
    Side,
)
from uhpkit_gen.diff.forms import Branch
from uhpkit_gen.diff.naming import Names
from uhpkit_gen.documents import Node, Steps

_Findings: TypeAlias = Iterator[tuple[Place, Side, str]]
_Pair: TypeAlias = tuple[tuple[Steps, ...], tuple[Steps, ...]]

_HIDDEN = {Side.REQUEST: "readOnly", Side.REPLY: "writeOnly"}


class Schemas:
    def __init__(self, names: Names) -> None:
        self.places: dict[Steps, Place] = {}
        """Where each schema of the new document was first met."""
        self.changes: dict[object, Change] = {}
        self._names = names
        self._waiting: deque[tuple[Sequence[Node], Sequence[Node], Place]] = deque()
        self._seen: dict[_Pair, Side] = {}

    def add(self, old: Sequence[Node], new: Sequence[Node], place: Place) -> None:
        self._waiting.append((old, new, place))

    def run(self) -> None:
        while self._waiting:
            old, new, place = self._waiting.popleft()
            self._meet(analysis.conjuncts(*new), place)
            pair = forms.identity(old), forms.identity(new)
            # A side that is only a guess must not overrule one that is known.
            if (done := self._seen.get(pair, HARMLESS)) & place.side:
                continue
            self._seen[pair] = done | place.side
            for where, effect, message in self._compare(old, new, place):
                # A shared schema's change is listed once, where it does most harm.
                key = pair, where.steps.removeprefix(place.steps).lstrip("."), message
                change = where.change(effect, message)
                if self.changes.setdefault(key, change).severity != "breaking" and (
                    change.severity == "breaking"
                ):
                    self.changes[key] = change

    def _meet(self, parts: Sequence[Node], place: Place) -> None:
        for part in parts:
            named = place.named(self._names.of_schema([part]))
            self.places.setdefault(part.path, named)

    def _compare(
        self, old: Sequence[Node], new: Sequence[Node], place: Place
    ) -> _Findings:
        before, after = forms.branches(old), forms.branches(new)
        if before is None or after is None:
            if len(old) != len(new) or not all(map(forms.same, old, new)):
                yield place, BREAKING, "changes, and has too many forms to compare"
            return
        for branch in after:
            self._meet(branch.parts, place)
        was, now = (_by_kind(each) for each in (before, after))
        if was.keys() != now.keys():
            effect = NARROWED if was.keys() - now.keys() else HARMLESS
            effect |= WIDENED if now.keys() - was.keys() else HARMLESS
            yield place, effect, f"the type changes from {_type(was)} to {_type(now)}"
        for kind in [each for each in now if each in was]:
            yield from self._alternatives(was[kind], now[kind], kind, place)

    def _alternatives(
        self, old: list[Branch], new: list[Branch], kind: str, place: Place
    ) -> _Findings:
        listed = [_listed(each, kind) for each in (old, new)]
        for effect, message in constraints.values(*listed):
            yield place, effect, message
        if len(old) + len(new) > 2 and listed != [None, None]:
            # The values stand for the members, so only what all of them share is left.
            shared = _shared(old), _shared(new)
            for effect, message in constraints.compare(*shared, kind):
                yield place, effect, message
            return
        if min(len(old), len(new)) > 1 and _is_exclusive(old) != _is_exclusive(new):
            effect = NARROWED if _is_exclusive(new) else WIDENED
            yield place, effect, "oneOf and anyOf are swapped, and forms may overlap"
        pairs, lost, gained = _matched(old, new)
        for branch in lost:
            yield place, NARROWED, f"can no longer be {self._label(branch, kind)}"
        for branch in gained:
            yield place, WIDENED, f"may now also be {self._label(branch, kind)}"
        for before, after in pairs:
            for effect, message in constraints.compare(before, after, kind):
                yield place, effect, message
            if kind == "object":
                yield from self._fields(before, after, place)
                yield from self._others(before.others(), after.others(), place)
            elif kind == "array":
                items = before.stated("items"), after.stated("items")
                self.add(*items, place.below("[]"))

    def _others(self, old: list[Node], new: list[Node], place: Place) -> _Findings:
        if _is_closed(old) == _is_closed(new):
            self.add(old, new, place.below("*"))
        elif _is_closed(new):
            yield place, NARROWED, "other fields are no longer allowed"
        else:
            yield place, WIDENED, "other fields are now allowed"

    def _label(self, branch: Branch, kind: str) -> str:
        named = [each.target().path[-1] for each in branch.members if "$ref" in each]
        tags = [f"{key} = {value}" for key, value in branch.tags.items()]
        return f"one form of {kind} ({(named or tags or ['unnamed'])[-1]})"

    def _fields(self, old: Branch, new: Branch, owner: Place) -> _Findings:
        before, after = (_sent(each, owner.side) for each in (old, new))
        for key in after | before:
            place = owner.below(key).named(self._names.of_field(new.parts, key))
            was_needed, is_needed = key in old.required, key in new.required
            if key not in after:
                yield place, BREAKING, "the field is removed"
                continue
            schemas = [*before.get(key, ()), *old.others(key)]
            if key not in before:
                effect = NARROWED if is_needed else HARMLESS
                note = "a required" if is_needed else "an optional"
                if _is_closed(schemas):
                    yield place, effect | WIDENED, f"{note} field joins a closed object"
                    continue
                yield place, effect, f"{note} field is added"
                if not forms.identity(schemas):
                    continue
            elif was_needed != is_needed:
                effect, when = (
                    (NARROWED, "now") if is_needed else (WIDENED, "no longer")
                )
                yield place, effect, f"the field is {when} required"
            if key in before and owner.side == EITHER:
                for flag in _HIDDEN.values():
                    if forms.has_flag(schemas, flag) != forms.has_flag(
                        after[key], flag
                    ):
                        yield place, BREAKING, f"{flag!r} changes"
            self.add(schemas, [*after[key], *new.others(key)], place)

    def guess(self, old: Node, new: Node, place: Place) -> None:
        """Compare a schema that no operation uses."""
        if new.path not in self.places:
            self.add([old], [new], replace(place, side=self._names.side(new) or EITHER))
            self.run()


def _by_kind(branches: list[Branch]) -> dict[str, list[Branch]]:
    kinds = [(each, each.kinds) for each in branches]
    found = {k: [each for each, own in kinds if k in own] for k in analysis.KINDS}
    return {kind: members for kind, members in found.items() if members}


def _type(kinds: dict[str, list[Branch]]) -> str:
    if kinds.keys() == analysis.ALL_KINDS:
        return "anything"
    shown = [k for k in kinds if k != "integer" or "number" not in kinds]
    return " or ".join(shown) or "nothing"


def _listed(branches: list[Branch], kind: str) -> frozenset[str] | None:
    lists = [each.values(kind) for each in branches]
    return None if None in lists else frozenset().union(*filter(None, lists))


def _shared(branches: list[Branch]) -> Branch:
    paths = set.intersection(*({part.path for part in b.parts} for b in branches))
    return Branch([part for part in branches[0].parts if part.path in paths], ())


def _is_closed(others: Sequence[Node]) -> bool:
    return any(each.value is False for each in others)


def _is_exclusive(branches: list[Branch]) -> bool:
    """Whether a value could be refused for fitting two of them."""
    tags = {forms.text(each.tags) if each.tags else "" for each in branches}
    are_apart = len(tags) == len(branches) and "" not in tags
    return not are_apart and any(b.members[-1].path[-2] == "oneOf" for b in branches)


def _sent(branch: Branch, side: Side) -> dict[str, list[Node]]:
    flag = _HIDDEN.get(side, "")
    found = branch.properties.items()
    return {key: schemas for key, schemas in found if not forms.has_flag(schemas, flag)}


def _references(branch: Branch) -> list[str]:
    """Empty unless they tell the branch from the others of an inner union."""
    found = [each.get("$ref") for each in branch.members if "$ref" in each]
    return found if "$ref" in branch.members[-1] else []


def _is_chosen_alike(old: Branch, new: Branch) -> bool:
    return len(old.members) == len(new.members) > 1 and all(
        any(forms.same(ours, theirs) for theirs in new.members) for ours in old.members
    )


# From the surest sign that two members of unions are the same one, to the weakest.
_LIKENESSES: Sequence[Callable[[Branch, Branch], object]] = (
    _is_chosen_alike,
    lambda a, b: _references(a) and _references(a) == _references(b),
    lambda a, b: forms.same(a.members[-1], b.members[-1]),
    lambda a, b: a.tags and a.tags == b.tags,
    lambda a, b: a.required and a.required == b.required and a.tags == b.tags,
)


def _matched(
    old: list[Branch], new: list[Branch]
) -> tuple[list[tuple[Branch, Branch]], list[Branch], list[Branch]]:
    """The pairs, then the old and the new branches that have no partner."""
    pairs, lost, gained = [], list(old), list(new)
    for alike in _LIKENESSES if len(old) + len(new) > 2 else ():
        for ours in [each for each in lost if each.members]:
            if theirs := next(
                (b for b in gained if b.members and alike(ours, b)), None
            ):
                pairs.append((ours, theirs))
                lost.remove(ours)
                gained.remove(theirs)
    if len(lost) == len(gained):
        return [*pairs, *zip(lost, gained, strict=True)], [], []
    if not pairs and 1 in (len(lost), len(gained)):
        # One form is split, or the reverse.
        return list(product(lost, gained)), [], []
    return pairs, lost, gained
