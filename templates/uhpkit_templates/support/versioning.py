"""Chooses the protocol version of a request."""

from collections.abc import Collection

from starlette.requests import Request

from .decoding import first_header
from .failures import InvalidRequestError


def choose_version(request: Request, versions: Collection[str], default: str) -> str:
    """The version that a request names, or the default. Any other is refused."""
    version = first_header(request, b"uhp-version", default)
    if version not in versions:
        raise InvalidRequestError(
            "This server does not speak the requested protocol version.",
            code="unsupported_protocol_version",
            detail={"supported": list(versions)},
        )
    return version
