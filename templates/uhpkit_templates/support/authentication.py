"""Finds a request's credentials, and asks the application whose they are."""

import base64
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from starlette.requests import Request

from .api import ApiDescription, Operation, SecurityScheme
from .decoding import first_header
from .failures import ArgumentError, AuthenticationError, PermissionDeniedError


@dataclass(frozen=True)
class Grant:
    """A principal and the scopes of its token, which the server then enforces."""

    principal: str
    scopes: Collection[str]


Authenticate: TypeAlias = Callable[[str], Awaitable[str | Grant | None]]
"""Gives the principal that a token, a key or `user:password` belongs to, or None."""

_BEARER = SecurityScheme("bearer")


class Authenticator:
    """Lets a request in if it meets one of its operation's security requirements."""

    def __init__(
        self,
        api: ApiDescription,
        authenticate: Authenticate | Mapping[str, Authenticate] | None,
    ) -> None:
        self._schemes = api.security_schemes or {"bearer": _BEARER}
        self._functions: Mapping[str, Authenticate] = {}
        if isinstance(authenticate, Mapping):
            if authenticate.keys() - self._schemes.keys():
                known = sorted(self._schemes)
                raise ArgumentError(f"the keys of authenticate must be among {known}")
            self._functions = authenticate
        elif authenticate:
            self._functions = dict.fromkeys(self._schemes, authenticate)

    async def principal(
        self, request: Request, operation: Operation[Any], headers: dict[str, str]
    ) -> str:
        """Who sent a request, or an empty text for nobody. A refusal adds to `headers`."""
        if operation.public and not (operation.security and self._functions):
            return ""
        if operation.security:
            return await self._meet(
                request, operation.security, operation.public, headers
            )
        # UHP's own case is spared the search among alternatives.
        name = next(iter(self._schemes))
        verdict = await self._verdict(name, _find_secret(request, _BEARER) or "")
        if verdict is None:
            raise _refusal(request, self._schemes, {})
        return _name_of(verdict)

    async def _meet(
        self,
        request: Request,
        alternatives: Sequence[Mapping[str, Collection[str]]],
        is_optional: bool,
        headers: dict[str, str],
    ) -> str:
        """The principal for the first alternative that a request meets."""
        verdicts: dict[str, str | Grant | None] = {}
        lacking: list[str] = []
        for requirement in alternatives:
            for name in requirement:
                if name not in verdicts:
                    secret = _find_secret(request, self._schemes[name])
                    if secret is not None:
                        verdicts[name] = await self._verdict(name, secret)
            found = [verdicts.get(name) for name in requirement]
            if found and None not in found:
                lacking = _lacking_scopes(requirement, verdicts)
                if not lacking:
                    return _name_of(found[0] or "")
        if lacking:
            raise PermissionDeniedError(f"This needs the scope {lacking[0]!r}.")
        if is_optional and None not in verdicts.values():
            return ""
        schemes = {n: self._schemes[n] for each in alternatives for n in each}
        headers["www-authenticate"] = _challenges(schemes.values())
        raise _refusal(request, schemes, verdicts)

    async def _verdict(self, name: str, secret: str) -> str | Grant | None:
        function = self._functions.get(name)
        return await function(secret) if function and secret else None


def _name_of(verdict: str | Grant) -> str:
    return verdict.principal if isinstance(verdict, Grant) else verdict


def _find_secret(request: Request, scheme: SecurityScheme) -> str | None:
    """The secret that a request has for a scheme. It is empty if it is malformed."""
    if scheme.kind == "query":
        return request.query_params.get(scheme.name)
    if scheme.kind == "cookie":
        return request.cookies.get(scheme.name)
    if scheme.kind == "header":
        return first_header(request, scheme.name.lower().encode()) or None
    kind, _, secret = first_header(request, b"authorization").partition(" ")
    if kind.lower() != scheme.kind:
        return None
    if scheme.kind == "bearer":
        return secret.strip()
    try:
        text = base64.b64decode(secret.strip(), validate=True).decode()
    except ValueError:
        return ""
    return text if ":" in text else ""


def _lacking_scopes(
    requirement: Mapping[str, Collection[str]], verdicts: Mapping[str, object]
) -> list[str]:
    lacking = []
    for name, scopes in requirement.items():
        verdict = verdicts[name]
        if isinstance(verdict, Grant):
            granted = verdict.scopes
            # In a text, as OAuth writes scopes, `in` would find a part of a longer scope.
            granted = granted.split() if isinstance(granted, str) else granted
            lacking += [each for each in scopes if each not in granted]
    return lacking


def _challenges(schemes: Collection[SecurityScheme]) -> str:
    by_kind = {"bearer": "Bearer", "basic": 'Basic realm="api", charset="UTF-8"'}
    # A 401 must have a challenge, though none is registered for keys.
    return ", ".join(dict.fromkeys(by_kind.get(e.kind, "APIKey") for e in schemes))


def _refusal(
    request: Request,
    schemes: Mapping[str, SecurityScheme],
    verdicts: Mapping[str, object],
) -> AuthenticationError:
    kinds = {each.kind for each in schemes.values()}
    if kinds == {"bearer"} and first_header(request, b"authorization"):
        return AuthenticationError("The bearer token is not valid.")
    if None in verdicts.values():
        return AuthenticationError("The credential is not valid.")
    wanted = dict.fromkeys(_wording(s) for n, s in schemes.items() if n not in verdicts)
    return AuthenticationError(
        f"Send {' or '.join(wanted)}.", code="missing_credential"
    )


def _wording(scheme: SecurityScheme) -> str:
    return {
        "bearer": "a bearer token in the Authorization header",
        "basic": "a user's name and password in the Authorization header",
        "header": f"a key in the {scheme.name} header",
        "query": f"a key in the query parameter {scheme.name}",
        "cookie": f"a key in the cookie {scheme.name}",
    }[scheme.kind]
