"""Compares what discriminators say: which values of a tag choose which schemas."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uhpkit_gen.diff import constraints
from uhpkit_gen.diff.branches import Branch
from uhpkit_gen.diff.changes import NARROWED, WIDENED, Effect
from uhpkit_gen.diff.equivalence import canonical_json
from uhpkit_gen.openapi import analysis, keywords
from uhpkit_gen.openapi.discriminators import Discriminators, MemberTags, Subtypes
from uhpkit_gen.openapi.documents import Document, Node, NodePath


class _Choice(NamedTuple):
    """What chooses one member of a union."""

    values: frozenset[str] | None
    is_default: bool


class TagComparer:
    """Reads the discriminators of two documents as the generator does."""

    def __init__(self, old: Document, new: Document) -> None:
        self._discriminators = {each: Discriminators(each) for each in (old, new)}
        self._by_union: dict[tuple[Document, NodePath], MemberTags | None] = {}

    def compare(self, old: Branch, new: Branch) -> Iterator[tuple[Effect, str]]:
        """Compare the tags that choose a branch, where they say more than its own fields."""
        before, after = self._choices(old), self._choices(new)
        for key in before | after:
            own_before, own_after = _own_choice(old, key), _own_choice(new, key)
            was, now = before.get(key, own_before), after.get(key, own_after)
            what = f"the {key} that chooses {new.describe('object')}"
            if (was.values, now.values) != (own_before.values, own_after.values):
                differences = constraints.compare_enumerations(was.values, now.values)
                yield from ((effect, f"{what} {text}") for effect, text in differences)
            if key not in old.required & new.required:
                if was.is_default and not now.is_default:
                    yield NARROWED, f"{what} must now be present"
                elif now.is_default and not was.is_default:
                    yield WIDENED, f"{what} may now be absent"

    def keys(self, branch: Branch) -> set[str]:
        """The keys whose values a discriminator reads to choose a branch."""
        declared = (part / "discriminator" for part in branch.parts)
        named = {
            each.get("propertyName") for each in declared if "propertyName" in each
        }
        return named | self._choices(branch).keys()

    def subtypes(self, branch: Branch) -> Subtypes | None:
        """The schemas that a tag may choose, if a branch only refers to their parent."""
        for part in branch.parts:
            found = self._discriminators[part.document].subtypes_of(part)
            if found or "properties" in part or len(part.get("allOf", ())) > 1:
                return found
        return None

    def _choices(self, branch: Branch) -> dict[str, _Choice]:
        choices = {}
        for member in branch.members:
            index = member.path[-1] if member.path else None
            if not isinstance(index, int) or member.path[-2] not in keywords.UNIONS:
                continue
            tags = self._member_tags(member.document, member.path[:-1])
            if tags:
                values = _as_json(tags.values[index])
                own = _own_choice(branch, tags.key)
                choices[tags.key] = _Choice(
                    own.values if values is None else values,
                    is_default=tags.default == index or own.is_default,
                )
        return choices

    def _member_tags(self, document: Document, union: NodePath) -> MemberTags | None:
        if (document, union) not in self._by_union:
            owner, members = document.at(union[:-1]), document.at(union).elements()
            tags = self._discriminators[document].member_tags(owner, members)
            self._by_union[document, union] = tags
        return self._by_union[document, union]


def _own_choice(branch: Branch, key: str) -> _Choice:
    """What chooses a branch without a discriminator."""
    lists = (_as_json(_values(part, key)) for part in branch.parts)
    limits = [each for each in lists if each is not None]
    values = frozenset.intersection(*limits) if limits else None
    return _Choice(values, is_default=key not in branch.required)


def _values(part: Node, key: str) -> Sequence[str] | None:
    return analysis.property_values(part, key) if key in part / "properties" else None


def _as_json(values: Sequence[str] | None) -> frozenset[str] | None:
    return None if values is None else frozenset(map(canonical_json, values))
