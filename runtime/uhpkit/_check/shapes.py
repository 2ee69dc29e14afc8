"""Assertions about the fields of a JSON object."""

from typing import Any

from pydantic import BaseModel, ValidationError

from uhpkit._check.assertions import Failed, expect

_YEAR_2001_IN_MILLISECONDS = 10**12


def expect_keys(value: dict[str, Any], names: str, subject: str) -> None:
    """Fail unless an object has each of the space-separated `names`."""
    missing = [name for name in names.split() if name not in value]
    expect(not missing, f"{subject} lacks {', '.join(missing)}")


def expect_shape(value: object, model: type[BaseModel], subject: str) -> None:
    """Fail unless a value fits a generated model."""
    try:
        model.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top"
        raise Failed(
            f"{subject} is no valid {model.__name__}: at {place}, {first['msg']}"
        ) from None


def expect_milliseconds(created_at: float) -> None:
    """Fail if a `createdAt` is too small to be in milliseconds."""
    is_recent = created_at >= _YEAR_2001_IN_MILLISECONDS
    expect(is_recent, f"createdAt {created_at} is not in milliseconds")
