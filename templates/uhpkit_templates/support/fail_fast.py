"""Validators for requests, whose work on a bad body does not grow with its faults.

A model's own validator builds an error for every bad item of a list, at some 600 bytes
each. These are made from the same schema, and stop at the first.
"""

from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any, TypeAlias

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import SchemaValidator, core_schema

Retry: TypeAlias = Callable[[Any, Callable[[Any], Any]], Any]
"""Is given a part of a body and its validation, which it may mend and try again."""

_Schema: TypeAlias = Any

_CONFIG = core_schema.CoreConfig(strict=True, regex_engine="python-re")
_MAX_UNKNOWN_KEYS = 16
_SCALARS = ("any", "bool", "float", "int", "literal", "none", "str")
_ONE_CHILD = ("schema", "items_schema", "values_schema", "python_schema")
_SEVERAL_CHILDREN = ("choices", "definitions", "fields", "steps")


@cache
def validator_for(
    model: type[BaseModel], retry: Retry | None = None
) -> SchemaValidator:
    """A model's validator that fails fast, with any `retry` around each member.

    With `retry`, a map also loses its nulls if its members cannot be null.
    """
    adapter = TypeAdapter(model)
    adapter.rebuild()
    schema = _rewritten(adapter.core_schema, retry)
    # Or pydantic would take each model's own validator, in place of ours.
    return SchemaValidator(schema, _CONFIG, _use_prebuilt=False)


def _rewritten(original: _Schema, retry: Retry | None) -> _Schema:
    if isinstance(original, tuple):  # A union's member, with its label.
        return (_rewritten(original[0], retry), *original[1:])
    schema = dict(original)
    for key in schema.keys() & _ONE_CHILD:
        schema[key] = _rewritten(schema[key], retry)
    for key in schema.keys() & _SEVERAL_CHILDREN:
        children = schema[key]
        if isinstance(children, dict):
            schema[key] = {k: _rewritten(v, retry) for k, v in children.items()}
        else:
            schema[key] = [_rewritten(each, retry) for each in children]
    match schema["type"]:
        case "list":
            return _collection(schema, "items_schema", retry)
        case "dict":
            schema = _collection(schema, "values_schema", retry)
            return _without_null_members(schema) if retry else schema
        case "model" if _is_closed(schema):
            schema["schema"] = _with_few_unknown_keys(schema["cls"], schema["schema"])
    return schema


def _collection(schema: _Schema, key: str, retry: Retry | None) -> _Schema:
    schema["fail_fast"] = True
    if key in schema and schema[key]["type"] not in _SCALARS:
        if retry:
            schema[key] = core_schema.no_info_wrap_validator_function(
                retry, schema[key]
            )
        else:
            schema[key] = core_schema.no_info_before_validator_function(
                _let_threads_switch, schema[key]
            )
    return schema


def _let_threads_switch(member: object) -> object:
    """Python gives up the interpreter lock only in Python code, such as this."""
    return member


def _without_null_members(schema: _Schema) -> _Schema:
    def validate(data: Any, load: Callable[[Any], Any]) -> Any:
        items = data.items() if isinstance(data, dict) else ()
        nulls = [key for key, value in items if value is None]
        try:
            if nulls:
                load({nulls[0]: None})  # All members have one schema.
        except ValidationError as error:
            is_refused = any(each["loc"][:1] == (nulls[0],) for each in error.errors())
            for key in nulls if is_refused else ():
                del data[key]
        return load(data)

    ref = schema.pop("ref", None)
    return core_schema.no_info_wrap_validator_function(validate, schema, ref=ref)


def _is_closed(schema: _Schema) -> bool:
    return bool(schema.get("config", {}).get("extra_fields_behavior") == "forbid")


def _with_few_unknown_keys(model: type[BaseModel], fields: _Schema) -> _Schema:
    """Each unknown key of a closed object is a fault, and a few are enough to refuse it."""
    known = {
        name if field.alias is None else field.alias
        for name, field in model.model_fields.items()
    }

    def trim(data: object) -> object:
        if not isinstance(data, dict) or len(data) <= len(known) + _MAX_UNKNOWN_KEYS:
            return data
        unknown = islice((key for key in data if key not in known), _MAX_UNKNOWN_KEYS)
        return {key: data[key] for key in (*known, *unknown) if key in data}

    return core_schema.no_info_before_validator_function(trim, fields)
