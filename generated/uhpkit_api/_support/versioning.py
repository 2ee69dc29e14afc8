# uhpkit generated this versioning.py. Do not edit it.
"""Chooses the protocol version of a request."""

import string
from functools import lru_cache
from urllib.parse import quote

from starlette.requests import Request

from .api import ApiDescription
from .decoding import first_header
from .failures import InvalidRequestError


def choose_version(api: ApiDescription, request: Request, default: str) -> str:
    """The version that a request names, or the default. Any other is refused."""
    if not api.negotiates_version:
        return default
    version = first_header(request, b"uhp-version", default)
    if version not in api.versions:
        raise InvalidRequestError(
            "This server does not speak the requested protocol version.",
            code="unsupported_protocol_version",
            detail={"supported": list(api.versions)},
        )
    return version


@lru_cache(maxsize=64)
def version_header(version: str) -> str:
    """A version as a reply names it. One that is not negotiated may be any text."""
    return quote(version, safe=string.punctuation + " ")
