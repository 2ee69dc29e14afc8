"""The base of every model, and the annotations that make it exact on the wire."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Self,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
)

from pydantic import (
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    ModelWrapValidatorHandler,
    RootModel,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidationInfo,
    model_serializer,
    model_validator,
)
from pydantic.fields import FieldInfo
from pydantic_core import (
    CoreSchema,
    PydanticCustomError,
    core_schema,
    to_jsonable_python,
)

from .rules import Rule, check

T = TypeVar("T")

CONFIG = ConfigDict(strict=True, regex_engine="python-re", defer_build=True)

FIXED: Any = ...
"""Marks a constant field: required on the wire, and filled in by the constructor."""


def _without_null(source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    schema = handler(source)
    inner = schema["schema"] if schema["type"] == "nullable" else schema
    # The attribute can still hold None, so the dump goes by the value, not the hint.
    by_value = core_schema.simple_ser_schema("any")
    return core_schema.chain_schema([inner], serialization=by_value)


_NEVER_NULL = GetPydanticSchema(_without_null)

Omittable: TypeAlias = Annotated[T | None, _NEVER_NULL]
"""May be absent, and then reads as None, but is never null on the wire."""


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _integer(source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    exact = core_schema.int_schema(strict=True)
    return core_schema.union_schema(
        [exact, core_schema.no_info_before_validator_function(_whole, exact)],
        mode="left_to_right",
        custom_error_type="int_type",
    )


def _number(source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    return core_schema.union_schema(
        [
            core_schema.int_schema(strict=True),
            core_schema.float_schema(strict=True, allow_inf_nan=False),
        ],
        mode="left_to_right",
        custom_error_type="float_type",
    )


# Strict as JSON Schema is: 1.0 is an integer, true is not, and 1 stays 1 as a number.
StrictInt: TypeAlias = Annotated[int, GetPydanticSchema(_integer)]
StrictFloat: TypeAlias = Annotated[float, GetPydanticSchema(_number)]

if TYPE_CHECKING:
    # Were this `str`, no comparison could rule a union's unknown member out.
    UnknownTag: TypeAlias = Literal["<unknown>"]
else:
    UnknownTag = str


def _enforce(rule: Rule, value: object) -> None:
    for fault in check(rule, to_jsonable_python(value, serialize_unknown=True)):
        context = {"path": fault.path, "reason": fault.message}
        where = f"{fault.pointer} " if fault.path else "Input "
        raise PydanticCustomError("schema", "{at}{reason}", {"at": where, **context})


@dataclass(frozen=True)
class Checked:
    """Adds the part of a schema that no type hint can state."""

    rule: Rule

    def __call__(self, value: T) -> T:
        _enforce(self.rule, value)
        return value

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self, handler(source))


class _Layout(NamedTuple):
    keys: Mapping[str, str]
    """The wire key of each attribute."""
    optional: tuple[tuple[str, str, bool], ...]
    """Attribute, wire key, and whether None means absent."""
    fixed: Mapping[str, object]


def _key(name: str, field: FieldInfo) -> str:
    """An attribute's key on the wire, which may be empty."""
    return name if field.alias is None else field.alias


@cache
def _layout(model: type[BaseModel]) -> _Layout:
    model.model_rebuild()
    fields = model.model_fields
    keys = {name: _key(name, field) for name, field in fields.items()}
    optional = tuple(
        (name, keys[name], _NEVER_NULL in field.metadata)
        for name, field in fields.items()
        if not field.is_required()
    )
    fixed = {
        keys[name]: values[0]
        for name, field in fields.items()
        if field.is_required() and len(values := _literals(field.annotation)) == 1
    }
    return _Layout(keys, optional, fixed)


def _literals(annotation: object) -> tuple[object, ...]:
    return get_args(annotation) if get_origin(annotation) is Literal else ()


class WireModel(BaseModel):
    """A JSON object. Validation and dumps use wire keys; Python uses attributes."""

    model_config = ConfigDict(
        **CONFIG, extra="allow", serialize_by_alias=True, protected_namespaces=()
    )

    if not TYPE_CHECKING:

        def __init__(self, /, **attributes: Any) -> None:
            keys, optional, fixed = _layout(type(self))
            for name, _, never_null in optional:
                if never_null and attributes.get(name, ...) is None:
                    del attributes[name]
            data = {keys.get(name, name): value for name, value in attributes.items()}
            self.__pydantic_validator__.validate_python(
                {**fixed, **data}, self_instance=self
            )

        # Without this mark, pydantic would send wire data through the constructor.
        __init__.__pydantic_base_init__ = True

    @model_serializer(mode="wrap")
    def _omit_absent(  # type: ignore[no-untyped-def]  # A hint would hide the schema.
        self, dump: SerializerFunctionWrapHandler, info: SerializationInfo
    ):
        data = dump(self)
        present = self.__pydantic_fields_set__
        unknown = self.__pydantic_extra__ or ()
        for name, key, never_null in _layout(type(self)).optional:
            if key in unknown:
                continue  # It was read under a version that does not have this field.
            if name not in present or (never_null and self.__dict__[name] is None):
                data.pop(name if info.by_alias is False else key, None)
        return data

    def _joined_text(self, steps: tuple[str, ...]) -> str:
        """Steps name a list and the `type` to keep of it, by turns, and then a text."""
        found: list[Any] = [self]
        for attribute, kind in zip(steps[:-1:2], steps[1::2], strict=False):
            members = (m for each in found for m in getattr(each, attribute) or ())
            found = [each for each in members if each.type == kind]
        return "".join(getattr(each, steps[-1]) or "" for each in found)


class GuardedModel(WireModel):
    """A model with a rule beyond its hints, keys unlike its attributes, or later fields."""

    _rule: ClassVar[Checked | None] = None
    _since: ClassVar[Mapping[str, str]] = {}
    """The version that brought each field that came after the model itself."""

    @model_validator(mode="wrap")
    @classmethod
    def _guard(
        cls, data: Any, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        try:
            model = validate(data)
        except ValidationError as error:
            unknown = _unknown_to_version(cls, error, info.context)
            if not unknown:
                raise
            model = validate({k: v for k, v in data.items() if k not in unknown})
            assert model.__pydantic_extra__ is not None
            model.__pydantic_extra__ |= {key: data[key] for key in unknown}
        if cls._rule:
            cls._rule(data)
        if model.__pydantic_extra__ and isinstance(data, dict):
            # An unknown key that is spelled like an attribute does not set it.
            for name, key in _layout(cls).keys.items():
                if key not in data:
                    model.__pydantic_fields_set__.discard(name)
        return model


def later_keys(model: type[WireModel], version: str) -> set[str]:
    """The wire keys of a model that came after a version."""
    since = model._since if issubclass(model, GuardedModel) else {}
    return {key for key in since if since[key] > version}


def _unknown_to_version(
    model: type[WireModel], error: ValidationError, context: object
) -> set[str]:
    """The keys at fault to which the version in the context gives no meaning."""
    if not (isinstance(context, Mapping) and "version" in context):
        return set()
    later = later_keys(model, context["version"])
    if not later:
        return set()
    faults = error.errors(include_url=False, include_input=False, include_context=False)
    return later & {fault["loc"][0] for fault in faults if fault["loc"]}


class WireValue(RootModel[T]):
    """The model of a schema that is not an object; `root` holds the value."""

    model_config = CONFIG


@dataclass(frozen=True)
class Tagged:
    """Picks a union's member by one key, or the member that stands for all others."""

    key: str

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        key, members = self.key, get_args(source)
        names = {member: member.__name__ for member in members}
        by_tag: dict[object, str] = {}
        unknown = None
        for member, name in names.items():
            field = next(
                field
                for attribute, field in member.model_fields.items()
                if _key(attribute, field) == key
            )
            if field.is_required():
                tags = _literals(field.annotation)
            else:
                tags = (..., *_literals(get_args(field.annotation)[0]))
            by_tag.update(dict.fromkeys(tags, name))
            unknown = unknown if tags else name

        def choose(value: object) -> str | None:
            if not isinstance(value, dict):
                return names.get(type(value))
            tag = value.get(key, ...)
            return by_tag.get(tag, unknown) if tag is ... or type(tag) is str else None

        return core_schema.tagged_union_schema(
            {name: handler.generate_schema(member) for member, name in names.items()},
            choose,
            custom_error_type="tag",
            custom_error_message=f"Input should be an object with a valid {key!r}",
            custom_error_context={"key": key},
        )
