"""Puts a client's credentials where an operation's security schemes say."""

import base64
import logging
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias
from urllib.parse import quote

import httpx2

from .api import ApiDescription, Operation, SecurityScheme
from .encoding import OutgoingRequest
from .failures import ArgumentError
from .serializing import Field

Secret: TypeAlias = str | tuple[str, str]
"""A token or a key, or for HTTP basic a user's name and password."""

_COOKIE_VALUE = re.compile(r"[!#-+\--:<-\[\]-~]+")  # RFC 6265, section 4.1.1
# `api_key` is for the first of these kinds that an API has, and for no other.
_KINDS_FOR_API_KEY = (("bearer",), ("header", "cookie", "query"), ("basic",))


class Credentials:
    """The secrets that a client was given. No message or log shows them."""

    def __init__(
        self, api: ApiDescription, api_key: str | None, by_scheme: Mapping[str, Secret]
    ) -> None:
        self._schemes = api.security_schemes
        unknown = sorted(by_scheme.keys() - self._schemes.keys())
        if unknown:
            known = sorted(self._schemes)
            raise ArgumentError(f"the keys of credentials must be among {known}")
        if isinstance(api_key, tuple | bytes):
            raise ArgumentError("api_key must be a str; a pair belongs in credentials")
        self._api_key = str(api_key) if api_key else None
        self._secrets = {
            name: _as_text(name, self._schemes[name], secret)
            for name, secret in by_scheme.items()
        }
        kinds = {each.kind for each in self._schemes.values()}
        self._api_key_kinds = next(
            (each for each in _KINDS_FOR_API_KEY if kinds.intersection(each)), ()
        )
        has_secrets = bool(self._api_key or self._secrets)
        self.may_follow_redirects = not (has_secrets and "header" in kinds)
        """The HTTP library would pass a key in a header on to any other host."""
        for each in self._schemes.values():
            if each.kind == "query":
                _hide_from_logs(each.name)

    def add_to(self, request: OutgoingRequest, operation: Operation[Any]) -> None:
        """Send the secrets of one alternative. With too few, the server gets none."""
        if operation.security is None:
            token = next(iter(self._secrets.values()), self._api_key)
            if token:
                request.headers["Authorization"] = f"Bearer {token}"
            return
        chosen = self._choose([list(each) for each in operation.security if each])
        for name in chosen:
            secret = self._secrets.get(name) or self._api_key or ""
            _place(request, name, self._schemes[name], secret)

    def _choose(self, alternatives: list[list[str]]) -> list[str]:
        """The first alternative whose secrets were named, or else one that `api_key` completes."""
        for names in alternatives:
            if all(name in self._secrets for name in names):
                return names
        for kind in self._api_key_kinds if self._api_key else ():
            for names in alternatives:
                lacking = {self._schemes[n] for n in names if n not in self._secrets}
                if [each.kind for each in lacking] == [kind]:
                    return names
        return []


def _as_text(name: str, scheme: SecurityScheme, secret: object) -> str:
    match secret:
        case (str(user), str(password)) if scheme.kind == "basic" and ":" not in user:
            return f"{user}:{password}"
        case str(text) if text:
            return text
    wanted = "a str that is not empty"
    if scheme.kind == "basic":
        wanted = "a user's name with no colon, and a password"
    raise ArgumentError(f"the credential for {name} must be {wanted}")


def _place(
    request: OutgoingRequest, name: str, scheme: SecurityScheme, secret: str
) -> None:
    """Add one secret, unless the caller has passed a parameter in its place."""
    if not secret.isprintable():
        raise ArgumentError(f"the credential for {name} must be printable")
    match scheme.kind:
        case "bearer":
            request.headers["Authorization"] = f"Bearer {secret}"
        case "basic":
            if ":" not in secret:
                raise ArgumentError(f"the credential for {name} must be user:password")
            encoded = base64.b64encode(secret.encode()).decode()
            request.headers["Authorization"] = f"Basic {encoded}"
        case "header" if scheme.name.lower() not in map(str.lower, request.headers):
            request.headers[scheme.name] = secret
        case "query" if scheme.name not in dict(request.query):
            request.query.append(Field(scheme.name, quote(secret, safe="")))
        case "cookie" if scheme.name not in dict(request.cookies):
            if not _COOKIE_VALUE.fullmatch(secret):
                raise ArgumentError(f"the credential for {name} cannot be a cookie")
            request.cookies.append(Field(scheme.name, secret))


@cache
def _hide_from_logs(name: str) -> None:
    """Mask a query parameter in the URLs that the HTTP library logs."""

    def masked(argument: object) -> object:
        if isinstance(argument, httpx2.URL) and name in argument.params:
            return argument.copy_set_param(name, "hidden")
        return argument

    def mask(record: logging.LogRecord) -> bool:
        if isinstance(record.args, tuple):
            record.args = tuple(map(masked, record.args))
        return True

    logging.getLogger("httpx2").addFilter(mask)
