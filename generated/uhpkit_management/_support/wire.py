# uhpkit generated this wire.py. Do not edit it.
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
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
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
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import (
    CoreSchema,
    PydanticCustomError,
    core_schema,
    to_jsonable_python,
)

from .building import model_schema
from .rules import Fault, Rule, first_fault

T = TypeVar("T")

CONFIG = ConfigDict(strict=True, regex_engine="python-re")

# On our strict numbers, pydantic writes a limit under its own name for it.
_LIMIT_KEYWORDS = {
    "ge": "minimum",
    "le": "maximum",
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
}

FIXED: Any = ...
"""Marks a constant field: required on the wire, and filled in by the constructor."""


@dataclass(slots=True)
class Sending:
    """The context of a dump that is sent, and so has the tags that its models lack."""

    is_reply: bool
    has_doubtful_tag: bool = False
    """Whether the dump met a model with a tag that may choose another class."""


def _without_null(source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    schema = handler(source)
    inner = schema["schema"] if schema["type"] == "nullable" else schema
    # The attribute can still hold None, so the dump goes by the value, not the hint.
    by_value = core_schema.simple_ser_schema("any")
    return core_schema.chain_schema([inner], serialization=by_value)


_NEVER_NULL = GetPydanticSchema(_without_null)

Omittable: TypeAlias = Annotated[T | None, _NEVER_NULL]
"""May be absent, and then reads as None, but is never null on the wire."""


_NONE_IS_ABSENT = object()


def JsonDefault(value: object, *, nullable: bool = False) -> Any:
    """A list or an object as a field's default. Each model validates a copy of its own."""
    field: Any = Field(default=value, validate_default=True)
    if not nullable:
        field.metadata.append(_NONE_IS_ABSENT)
    return field


def whole_number_as_int(value: object) -> object:
    """Turn a float such as 1.0 into an integer, which it is in JSON Schema."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _integer(source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    exact = core_schema.int_schema(strict=True)
    return core_schema.union_schema(
        [
            exact,
            core_schema.no_info_before_validator_function(whole_number_as_int, exact),
        ],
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


def fault_error(fault: Fault) -> PydanticCustomError:
    """A rule's fault, as one of pydantic's errors."""
    where = fault.pointer or "Input"
    context = {"at": f"{where} ", "path": fault.path, "reason": fault.message}
    return PydanticCustomError("schema", "{at}{reason}", context)


@dataclass(frozen=True)
class Checked:
    """Adds the part of a schema that no type hint can state."""

    rule: Rule

    def __call__(self, value: T) -> T:
        fault = first_fault(
            self.rule, to_jsonable_python(value, serialize_unknown=True)
        )
        if fault:
            raise fault_error(fault)
        return value

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self, handler(source))


class _FieldTable(NamedTuple):
    """What constructing and dumping a model need to know of its fields."""

    keys: dict[str, str]
    """The wire key of each attribute."""
    optional: dict[str, str]
    """The wire key of each attribute that may be absent."""
    omittable: set[str]
    """The attributes for which None means absent."""
    fixed: dict[str, object]
    """The required constants and the tags, by wire key."""
    tags: Mapping[str, object]
    mutable_defaults: dict[str, object]
    """The JSON of each default that is a list or an object, by attribute."""
    differs_when_sent: bool


def wire_key(name: str, field: FieldInfo) -> str:
    """An attribute's key on the wire, which may be empty."""
    return name if field.alias is None else field.alias


@cache
def _field_table(model: type["WireModel"]) -> _FieldTable:
    model.model_rebuild()
    table = _FieldTable(
        keys={},
        optional={},
        omittable=set(),
        fixed={},
        tags=model.__tags__,
        mutable_defaults={},
        differs_when_sent=bool(
            model.__tags__ or model.__chosen_by__ or model.__write_only__
        ),
    )
    for name, field in model.model_fields.items():
        key = table.keys[name] = wire_key(name, field)
        values = literals(field.annotation)
        if not field.is_required():
            table.optional[name] = key
            if _NEVER_NULL in field.metadata or _NONE_IS_ABSENT in field.metadata:
                table.omittable.add(name)
            if isinstance(field.default, list | dict):
                table.mutable_defaults[name] = field.default
        elif len(values) == 1:
            table.fixed[key] = values[0]
    table.fixed.update(table.tags)
    return table


def wire_data(model: type["WireModel"], attributes: dict[str, Any]) -> dict[str, Any]:
    """A constructor's arguments as JSON, with the constants and tags that they lack."""
    table = _field_table(model)
    data = dict(table.fixed)
    for name, value in attributes.items():
        if value is not None or name not in table.omittable:
            data[table.keys.get(name, name)] = value
    return data


def literals(annotation: object) -> tuple[object, ...]:
    """The values of a `Literal`. Any other annotation has none."""
    return get_args(annotation) if get_origin(annotation) is Literal else ()


class _BuiltWhenUsed(BaseModel):
    """Defers the building of each subclass, and not that of a `TypeAdapter` for it.

    FastAPI makes one for each body, and warns of a misplaced alias if it is built late.
    """

    model_config = ConfigDict(defer_build=True)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.model_config["defer_build"] = True

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        cls.model_config["defer_build"] = False


class WireModel(_BuiltWhenUsed):
    """A JSON object. Validation and dumps use wire keys; Python uses attributes."""

    model_config = ConfigDict(
        **CONFIG, extra="allow", serialize_by_alias=True, protected_namespaces=()
    )
    __tags__: ClassVar[Mapping[str, object]] = {}
    """By wire key, the values that say what it is, and are sent even if not given."""
    __chosen_by__: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """By wire key, the tags that choose this class, where its fields allow others too."""
    __write_only__: ClassVar[tuple[str, ...]] = ()
    """The wire keys that no reply holds, whichever schema the model is sent under."""

    if not TYPE_CHECKING:

        def __init__(self, /, **attributes: Any) -> None:
            data = wire_data(type(self), attributes)
            self.__pydantic_validator__.validate_python(data, self_instance=self)

        # Without this mark, pydantic would send wire data through the constructor.
        __init__.__pydantic_base_init__ = True

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return model_schema(source, handler)

    @model_serializer(mode="wrap")
    def _omit_absent(  # type: ignore[no-untyped-def]  # A hint would hide the schema.
        self, dump: SerializerFunctionWrapHandler, info: SerializationInfo
    ):
        data = dump(self)
        present = self.__pydantic_fields_set__
        unknown = self.__pydantic_extra__ or ()
        table = _field_table(type(self))
        values = self.__dict__
        for name, default in table.mutable_defaults.items():
            # A default that was changed in place counts as set.
            if name not in present and to_jsonable_python(values[name]) != default:
                present = present | {name}
        for name, key in table.optional.items():
            if key in unknown:
                continue  # It was read under a version that does not have this field.
            if name not in present or (
                name in table.omittable and values[name] is None
            ):
                data.pop(name if info.by_alias is False else key, None)
        if table.differs_when_sent and isinstance(info.context, Sending):
            return self._as_sent(data, info.context)
        return data

    def _as_sent(self, dumped: dict[str, Any], sending: Sending) -> dict[str, Any]:
        data = {**self.__tags__, **dumped}
        if any(data.get(key) not in tags for key, tags in self.__chosen_by__.items()):
            sending.has_doubtful_tag = True
        for key in self.__write_only__ if sending.is_reply else ():
            data.pop(key, None)
        return data

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        """Correct pydantic's description of the fields, which FastAPI publishes."""
        described = handler(schema)
        properties = handler.resolve_ref_schema(described).get("properties", {})
        table = _field_table(cls)
        for name, key in table.keys.items():
            field = properties.get(key, {})
            if name in table.omittable and field.get("default") is None:
                field.pop("default", None)
            for part in (field, *field.get("anyOf", ())):
                for limit in _LIMIT_KEYWORDS.keys() & part.keys():
                    part[_LIMIT_KEYWORDS[limit]] = part.pop(limit)
        return described

    def _joined_text(self, steps: tuple[str, ...]) -> str:
        """Join the pieces of text that lie at the end of some steps.

        Steps name a list and the `type` to keep of it, by turns, and then a text.
        """
        found: list[Any] = [self]
        for attribute, kind in zip(steps[:-1:2], steps[1::2], strict=False):
            members = (m for each in found for m in getattr(each, attribute) or ())
            found = [each for each in members if each.type == kind]
        return "".join(getattr(each, steps[-1]) or "" for each in found)


class GuardedModel(WireModel):
    """A model whose validation does more than check its fields' types.

    It has a rule beyond its hints, keys unlike its attributes, or later fields.
    """

    _rule: ClassVar[Checked | None] = None
    __since__: ClassVar[Mapping[str, str]] = {}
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
            for name, key in _field_table(cls).keys.items():
                if key not in data:
                    model.__pydantic_fields_set__.discard(name)
        return model


def later_keys(model: type[WireModel], version: str) -> set[str]:
    """The wire keys of a model that came after a version."""
    since = model.__since__ if issubclass(model, GuardedModel) else {}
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


def check_classes(sent: object, read: object) -> None:
    """Refuse a value if a tag makes the receiver read one of its models as another."""
    if isinstance(sent, WireModel) and isinstance(read, WireModel):
        # A user's subclass stands for the generated class that it extends.
        module = type(read).__module__
        own = next((c for c in type(sent).__mro__ if c.__module__ == module), object)
        if sent.__chosen_by__ and not isinstance(read, own):
            raise ValueError(
                f"this {own.__name__} would be read as {type(read).__name__}; "
                + " and ".join(
                    f"its {key!r} must be one of {list(tags)}"
                    for key, tags in sent.__chosen_by__.items()
                )
            )
    if isinstance(sent, BaseModel) and isinstance(read, BaseModel):
        check_classes(dict(sent), dict(read))
    elif isinstance(sent, dict) and isinstance(read, dict):
        for key in sent.keys() & read.keys():
            check_classes(sent[key], read[key])
    elif isinstance(sent, list) and isinstance(read, list):
        for pair in zip(sent, read, strict=False):
            check_classes(*pair)


class WireValue(RootModel[T], _BuiltWhenUsed):
    """The model of a schema that is not an object; `root` holds the value."""

    model_config = CONFIG
