"""The base of a model whose discriminator chooses among its subclasses."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import (
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationInfo,
    model_validator,
)

from .building import validate_as
from .wire import GuardedModel, wire_data


class Subtypes(NamedTuple):
    """The models that extend one, by the values of a key that choose them."""

    key: str
    by_tag: Callable[[], Mapping[str, type["PolymorphicModel"]]]
    """A function, as they are declared after their parent."""


class PolymorphicModel(GuardedModel):
    """A parent with a discriminator. Validation gives the subclass that the tag names."""

    model_config = ConfigDict(polymorphic_serialization=True)
    __subtypes__: ClassVar[Subtypes]

    if not TYPE_CHECKING:

        def __init__(self, /, **attributes: Any) -> None:
            data = wire_data(type(self), attributes)
            subtype = self._subtype_for(data)
            if subtype:
                subtype.model_validate(data)
            # A constructor cannot change its class, so the context stops the choice.
            context = {"constructing": data}
            validator = self.__pydantic_validator__
            validator.validate_python(data, self_instance=self, context=context)

        __init__.__pydantic_base_init__ = True

    @classmethod
    def _subtype_for(cls, data: object) -> type[Self] | None:
        key, by_tag = cls.__subtypes__
        tag = data.get(key) if isinstance(data, dict) else None
        chosen = by_tag().get(tag) if isinstance(tag, str) else None
        return (
            chosen if chosen and chosen is not cls and issubclass(chosen, cls) else None
        )

    @model_validator(mode="wrap")
    @classmethod
    def _choose_subtype(
        cls, data: Any, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        subtype = cls._subtype_for(data)
        context = info.context if isinstance(info.context, Mapping) else {}
        if subtype is None or context.get("constructing") is data:
            return validate(data)
        chosen: Self = validate_as(subtype, data, info.context)
        return chosen
