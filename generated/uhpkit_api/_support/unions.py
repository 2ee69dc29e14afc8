# uhpkit generated this unions.py. Do not edit it.
"""The annotations that choose a union's member by its tag."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import BaseModel, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from .wire import literals, wire_key

_ABSENT = object()
_WHOLE_UNION = "<any member>"


@dataclass(frozen=True)
class Tagged:
    """Picks a union's member by one key, or the member that stands for all others."""

    key: str

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        names = {member: member.__name__ for member in get_args(source)}
        by_tag: dict[object, str] = {}
        unknown = None
        for member, name in names.items():
            tags = self._tags_of(member)
            by_tag |= dict.fromkeys(tags, name)
            if not tags:
                unknown = name

        def choose_by_base(value: object) -> str | None:
            return next(
                (names[base] for base in type(value).__mro__ if base in names), None
            )

        def choose(value: object) -> str | None:
            if not isinstance(value, dict):
                return names.get(type(value)) or choose_by_base(value)
            tag = value.get(self.key, _ABSENT)
            is_tag = tag is _ABSENT or type(tag) is str
            return by_tag.get(tag, unknown) if is_tag else None

        return core_schema.tagged_union_schema(
            {name: handler.generate_schema(member) for member, name in names.items()},
            choose,
            custom_error_type="tag",
            custom_error_message=f"Input should be an object with a valid {self.key!r}",
            custom_error_context={"key": self.key},
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        # Pydantic describes the unknown member's tag as any string, so members overlap.
        described = handler(schema)
        union = handler.resolve_ref_schema(described)
        if "oneOf" in union:
            union["anyOf"] = union.pop("oneOf")
        return described

    def _tags_of(self, member: type[BaseModel]) -> tuple[object, ...]:
        """The values of the key that choose a member. The unknown member has none."""
        fields = member.model_fields.items()
        field = next(f for name, f in fields if wire_key(name, f) == self.key)
        if field.is_required():
            return literals(field.annotation)
        # With no default of its own, the field may also be None.
        tags = literals(field.annotation) or literals(get_args(field.annotation)[0])
        return (_ABSENT, *tags)


@dataclass(frozen=True)
class Discriminated:
    """Narrows a union by its discriminator. A rule beside it makes the union exact."""

    key: str
    by_tag: Callable[[], Mapping[str | None, Any]]
    """The type for each tag, and under None that for an object with no tag."""

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        by_tag = self.by_tag()
        # Errors name the choice, so a label must not look like a key of the data.
        labels = {tag: f"{self.key}={tag!r}" for tag in by_tag}
        choices = {labels[tag]: handler.generate_schema(by_tag[tag]) for tag in by_tag}

        def choose(value: object) -> str:
            if not isinstance(value, dict):
                return _WHOLE_UNION
            tag = value.get(self.key)
            is_tag = tag is None or type(tag) is str
            return labels.get(tag, _WHOLE_UNION) if is_tag else _WHOLE_UNION

        return core_schema.tagged_union_schema(
            {**choices, _WHOLE_UNION: handler(source)},
            choose,
            serialization=core_schema.simple_ser_schema("any"),
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        described = handler(schema)
        if "oneOf" in described:  # The choices overlap, as one is the whole union.
            described["anyOf"] = described.pop("oneOf")
        return described
