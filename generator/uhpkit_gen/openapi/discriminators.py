"""Reads `discriminator`: which values of a tag choose which schemas.

The keyword has two uses. Beside `oneOf` or `anyOf` it chooses among the union's members.
Elsewhere it marks a parent, and chooses among the schemas that extend it with `allOf`.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from uhpkit_gen.openapi import analysis, keywords, structure
from uhpkit_gen.openapi.documents import Document, Node, NodePath


@dataclass(frozen=True)
class MemberTags:
    """The values of a key that choose each member of a union."""

    key: str
    values: tuple[tuple[str, ...] | None, ...]
    """For each member. None is for one that any value may choose."""
    default: int | None
    """The index of the member for an object with no tag, if `defaultMapping` names one."""


@dataclass(frozen=True)
class Subtypes:
    """The schemas that extend a parent, by the values of a key that choose them."""

    key: str
    by_tag: Mapping[str, Node]


class _Member(NamedTuple):
    """What a union says of one member's tag."""

    mapped: list[str]
    """The values that the mapping gives it, or else its name."""
    is_explicit: bool
    allowed: list[str] | None
    """The values that its own schema lists."""


class Discriminators:
    """Answers questions about the discriminators of one document."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._named = structure.named_schemas(document)
        self._names = {schema.path: name for name, schema in self._named.items()}

    def member_tags(self, union: Node, members: Sequence[Node]) -> MemberTags | None:
        """Read a union's discriminator, or else that of its members' common parent."""
        discriminator = _declared(union) or self._inherited(members)
        if discriminator is None:
            return None
        key = discriminator.get("propertyName")
        mapping = self._mapping(discriminator)
        default = self._target(discriminator / "defaultMapping")
        described = [self._describe(each, key, mapping) for each in members]
        values = _assign_values(described)
        is_default = [default in _paths(_wrapped(each)) for each in members]
        for index, member in enumerate(members):
            is_open = not described[index].is_explicit and _is_open(member, key)
            if is_default[index] or (is_open and described[index].allowed is None):
                values[index] = None
        index_of_default = is_default.index(True) if any(is_default) else None
        return MemberTags(key, tuple(values), index_of_default)

    def parent_of(self, schema: Node) -> Node | None:
        """The schema that a named one extends, if a discriminator is somewhere above it."""
        return self._parents.get(schema.path)

    def subtypes_of(self, schema: Node) -> Subtypes | None:
        """The schemas that a tag may choose where this one is referred to."""
        return self._subtypes.get(schema.path)

    def is_extension(self, reference: Node) -> bool:
        """Whether a `$ref` is one by which a named schema extends another."""
        path = reference.path
        while path[-2:-1] == ("allOf",) and path not in self._names:
            path = path[:-2]
        return path in self._parents

    @cached_property
    def tag_keys(self) -> set[str]:
        """The keys that any of the discriminators reads."""
        declared = map(_declared, structure.schemas(self._document))
        return {each.get("propertyName") for each in declared if each}

    def warn_of_flaws(self) -> None:
        """Warn of each discriminator, and each entry of a mapping, that has no effect."""
        for schema in structure.schemas(self._document):
            if "discriminator" not in schema:
                continue
            discriminator = schema / "discriminator"
            candidates = self._candidates(schema) if _declared(schema) else []
            if not candidates:
                discriminator.warn(
                    "this discriminator has no effect; it needs a propertyName, and "
                    "a oneOf or anyOf beside it or schemas that extend this one"
                )
                continue
            key = discriminator.get("propertyName")
            by_path = {path: c for c in candidates for path in _paths(_wrapped(c))}
            for value, entry in (discriminator / "mapping").members():
                if isinstance(entry.value, dict):
                    continue  # pydantic repeats a nested union, whose members have tags.
                target = self._target(entry)
                if target is None or target not in by_path:
                    entry.warn(f"{value!r} is mapped to no member, and is ignored")
                    continue
                allowed = analysis.property_values(by_path[target], key)
                # A mapping's keys are text even where the tags are numbers.
                if allowed and value not in allowed:
                    entry.warn(
                        f"{value!r} is mapped to a schema that does not allow it"
                    )

    def _candidates(self, schema: Node) -> list[Node]:
        """The schemas among which a schema's discriminator may choose."""
        members = [m for k in keywords.UNIONS for m in (schema / k).elements()]
        path = schema.path
        while path[-2:-1] == ("allOf",):
            path = path[:-2]
        descendants = self._descendants.get(path)
        return members or (
            [self._document.at(path), *descendants] if descendants else []
        )

    def _target(self, entry: Node) -> NodePath | None:
        """The schema that an entry of a mapping gives, by its name or by a reference."""
        if not isinstance(entry.value, str):
            return None
        if entry.value in self._named:
            return self._named[entry.value].path
        try:
            return self._document.resolve(entry.value).path
        except LookupError:
            return None

    def _mapping(self, discriminator: Node) -> dict[NodePath | None, list[str]]:
        """The values that a mapping gives to each schema."""
        mapping: dict[NodePath | None, list[str]] = {}
        for value, entry in (discriminator / "mapping").members():
            mapping.setdefault(self._target(entry), []).append(value)
        return mapping

    def _describe(
        self, member: Node, key: str, mapping: Mapping[NodePath | None, list[str]]
    ) -> _Member:
        paths = _paths(_wrapped(member))
        allowed = analysis.property_values(member, key)
        explicit = [value for path in paths for value in mapping.get(path, ())]
        names = [self._names[path] for path in paths if path in self._names]
        taken = {value for values in mapping.values() for value in values}
        mapped = explicit or [name for name in names[:1] if name not in taken]
        mapped = [value for value in mapped if allowed is None or value in allowed]
        return _Member(mapped, bool(explicit and mapped), allowed)

    def _inherited(self, members: Sequence[Node]) -> Node | None:
        """The discriminator of a parent that every object among the members extends."""
        if not self._parents:
            return None
        inherited = []
        for member in members:
            if "object" in analysis.possible_types(member):
                children = [s for s in _wrapped(member) if s.path in self._parents]
                if not children:
                    return None
                inherited.append(self._nearest_discriminator(children[0]))
        return inherited[0] if len(set(_paths(inherited))) == 1 else None

    def _nearest_discriminator(self, schema: Node) -> Node:
        """The discriminator of a parent or a child, or else of its nearest ancestor."""
        return _parent_discriminator(schema) or self._nearest_discriminator(
            self._parents[schema.path]
        )

    @cached_property
    def _parents(self) -> dict[NodePath, Node]:
        """The parent of each named schema that descends from one with a discriminator."""
        roots = {s.path for s in self._named.values() if _parent_discriminator(s)}
        parents = {}
        for schema in self._named.values() if roots else ():
            bases = [
                base
                for base in _bases(schema)
                if base.path in self._names
                and roots.intersection(_paths(analysis.all_of(base)))
            ]
            if bases and analysis.is_object(schema):
                # A schema may list both its parent and that one's own.
                parents[schema.path] = max(bases, key=lambda b: len(analysis.all_of(b)))
        return {
            path: parent
            for path, parent in parents.items()
            if _has_root(path, parents, roots)
        }

    @cached_property
    def _descendants(self) -> dict[NodePath, list[Node]]:
        """The schemas below each parent, nearest first."""
        found: dict[NodePath, list[tuple[int, Node]]] = {}
        for schema in self._named.values():
            path, distance = schema.path, 0
            while path in self._parents:
                path, distance = self._parents[path].path, distance + 1
                found.setdefault(path, []).append((distance, schema))
        return {
            path: [schema for _, schema in sorted(below, key=lambda each: each[0])]
            for path, below in found.items()
        }

    @cached_property
    def _subtypes(self) -> dict[NodePath, Subtypes]:
        found = {}
        for path, descendants in self._descendants.items():
            parent = self._document.at(path)
            discriminator = self._nearest_discriminator(parent)
            key = discriminator.get("propertyName")
            mapping = self._mapping(discriminator)
            mapped = {value for values in mapping.values() for value in values}
            by_tag: dict[str, Node] = {}
            for schema in descendants:
                member = self._describe(schema, key, mapping)
                inherited = analysis.property_values(self._parents[schema.path], key)
                narrowed = [] if member.allowed == inherited else member.allowed or []
                for value in member.mapped + [v for v in narrowed if v not in mapped]:
                    by_tag.setdefault(value, schema)
            found[path] = Subtypes(key, by_tag)
        return found


def _declared(schema: Node) -> Node | None:
    """A schema's own discriminator, if it is well formed."""
    if "discriminator" not in schema:
        return None
    discriminator = schema / "discriminator"
    return discriminator if isinstance(discriminator.get("propertyName"), str) else None


def _inline_parts(schema: Node) -> Iterator[Node]:
    """A schema, and the members of its `allOf` as they are written."""
    yield schema
    for member in (schema / "allOf").elements():
        yield from _inline_parts(member)


def _parent_discriminator(schema: Node) -> Node | None:
    """The discriminator by which an object that is no union is a parent."""
    for part in _inline_parts(schema):
        discriminator = _declared(part)
        if discriminator and not _is_union(part) and analysis.is_object(schema):
            return discriminator
    return None


def _has_root(
    path: NodePath, parents: Mapping[NodePath, Node], roots: set[NodePath]
) -> bool:
    """Whether an unbroken line of parents leads from a schema to a discriminator."""
    while path in parents:
        path = parents[path].path
        if path in roots:
            return True
    return False


def _bases(schema: Node) -> list[Node]:
    return [part.target() for part in _inline_parts(schema) if "$ref" in part]


def _wrapped(schema: Node) -> list[Node]:
    """A schema, and those for which it is only another spelling."""
    bases = _bases(schema)
    if len(bases) != 1 or any("properties" in each for each in _inline_parts(schema)):
        return [schema]
    # With `allOf`, a union's member adds a description, but a named schema is a subtype.
    is_member = any(isinstance(step, int) for step in schema.path[-1:])
    if "allOf" in schema and not is_member:
        return [schema]
    return [schema, *_wrapped(bases[0])]


def _paths(schemas: Sequence[Node]) -> list[NodePath]:
    return [schema.path for schema in schemas]


def _is_union(schema: Node) -> bool:
    return any(keyword in schema for keyword in keywords.UNIONS)


def _is_open(member: Node, key: str) -> bool:
    """Whether a member is plainly not meant to have its own name as its only tag."""
    tags = [each for name, each in analysis.property_schemas(member) if name == key]
    return (
        not tags
        or any("discriminator" in each for each in _wrapped(member))
        or any(
            each.get("x-uhp-unknown") or each.get("x-uhp-open") or "not" in each
            for each in analysis.all_of(*tags)
        )
    )


def _assign_values(members: Sequence[_Member]) -> list[tuple[str, ...] | None]:
    """Share out a tag's values. A mapping comes first, and then the members' own lists."""
    claimed = {value for member in members for value in member.mapped}
    listings = Counter(value for member in members for value in member.allowed or ())
    # Where members' own constants are the tags, a schema's name is no tag.
    uses_names = not any(member.allowed and not member.mapped for member in members)
    values: list[tuple[str, ...] | None] = []
    for member in members:
        unclaimed = [value for value in member.allowed or () if value not in claimed]
        if member.allowed is None:
            is_mapped = member.is_explicit or (member.mapped and uses_names)
            values.append(tuple(member.mapped) if is_mapped else None)
        elif member.mapped:
            values.append((*member.mapped, *(v for v in unclaimed if listings[v] == 1)))
        else:
            values.append(tuple(unclaimed or member.allowed))
    return values
