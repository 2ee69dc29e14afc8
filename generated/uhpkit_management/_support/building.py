# uhpkit generated this building.py. Do not edit it.
"""Lets pydantic build a model that reaches a long chain of others.

pydantic follows references by recursion, and so runs out of stack after some fifty
models. Large APIs have longer paths than that. Where the stack runs low, we link to the
next model instead, and that one is built when a value first needs it.
"""

import sys
import traceback
from contextvars import ContextVar
from typing import Any

from pydantic import BaseModel, GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

_SPARE_FRAMES = 300  # Enough for the lists and unions between one model and the next.
_is_nested = ContextVar("is_nested", default=False)


def model_schema(model: type[BaseModel], handler: GetCoreSchemaHandler) -> CoreSchema:
    """A model's core schema, or a link to it if there is no room to build it here."""
    if _is_nested.get() and _is_stack_low():
        return _link(model)
    token = _is_nested.set(True)
    try:
        return handler(model)
    finally:
        _is_nested.reset(token)


def validate_as(model: type[BaseModel], value: object, context: Any) -> Any:
    """Validate a part of a value as a model, in the way that the whole is validated."""
    if isinstance(context, dict) and "validator_for" in context:
        return context["validator_for"](model).validate_python(value, context=context)
    return model.model_validate(value, context=context)


def _is_stack_low() -> bool:
    depth = sum(1 for _ in traceback.walk_stack(None))
    return depth + _SPARE_FRAMES > sys.getrecursionlimit()


def _link(model: type[BaseModel]) -> CoreSchema:
    def validate(value: object, info: core_schema.ValidationInfo) -> Any:
        return validate_as(model, value, info.context)

    by_value = core_schema.any_schema()
    return core_schema.with_info_before_validator_function(validate, by_value)
