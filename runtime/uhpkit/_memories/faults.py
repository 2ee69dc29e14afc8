"""The errors that several parts of Memories raise."""

import math

from uhpkit._util import errors as field_errors
from uhpkit_api import errors


def invalid(param: str, problem: str) -> errors.APIError:
    """Return the error for a field that cannot be used (GAP-16)."""
    return field_errors.invalid(param, problem, error=errors.MemoryInvalidError)


def check_text(param: str, text: str, max_length: int, *, is_name: bool = True) -> str:
    """Return a field's text if it is short enough. A name is also one line, and not blank."""
    if len(text) > max_length:
        raise invalid(param, f"may have {max_length} characters")
    if is_name and (not text.strip() or min(text) < " "):
        raise invalid(param, "must be one line of text that is not blank")
    return text


def check_finite(param: str, value: object) -> None:
    """Refuse a number such as 1e999, which is parsed as infinity and has no JSON then."""
    if isinstance(value, float) and not math.isfinite(value):
        raise invalid(param, "has a number that is too large")


def no_such_record(param: str | None = None) -> errors.APIError:
    """Return the error for a record that is unknown, or is in another memory (MEM-32)."""
    return errors.MemoryRecordNotFoundError(
        "The memory has no such record.", param=param
    )


def no_such(what: str, param: str) -> errors.APIError:
    """Return the error for an unknown grant, job, query or run (GAP-32)."""
    return errors.MemoryNotFoundError(f"The memory has no such {what}.", param=param)
