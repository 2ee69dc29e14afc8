"""The error for a field of a request that cannot be used."""

from uhpkit_api.errors import APIError, InvalidInputError


def invalid(
    param: str,
    problem: str,
    *,
    status: int | None = None,
    error: type[APIError] = InvalidInputError,
) -> APIError:
    """Return an error whose message names the field, as in "'name' must be text."."""
    return error(f"'{param}' {problem}.", param=param, status=status)
