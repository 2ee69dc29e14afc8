"""Accepts the JWTs of one OpenID Connect issuer. It needs the `oidc` extra."""

import time
from collections.abc import Sequence
from typing import Any

import jwt

from uhpkit._http.authentication import names
from uhpkit._http.authentication.issuer_keys import IssuerKeys
from uhpkit._settings import Settings
from uhpkit._telemetry import logs
from uhpkit._util.background import BackgroundTasks

_MAX_TOKEN_LENGTH = 32 * 1024
# How far the issuer's clock may be ahead. An expiry gets no such allowance.
_CLOCK_SKEW_SECONDS = 60


class _Refused(Exception):
    """A JWT is not accepted. The message is for the log, and quotes nothing of it."""


class Issuer:
    """Finds the principals of the JWTs that the setting `oidc_issuer` has signed."""

    def __init__(
        self, url: str, settings: Settings, background: BackgroundTasks
    ) -> None:
        self._url = url
        self._settings = settings
        self._keys = IssuerKeys(url, settings, background)

    def header_if_ours(self, token: str) -> dict[str, Any] | None:
        """Return the header of a JWT that says it is this issuer's. Nothing is verified."""
        if len(token) > _MAX_TOKEN_LENGTH or token.count(".") != 2:
            return None
        try:
            parts = jwt.decode_complete(token, options={"verify_signature": False})
        except (jwt.PyJWTError, ValueError, RecursionError):
            return None
        return parts["header"] if parts["payload"].get("iss") == self._url else None

    async def principal_of(self, token: str, header: dict[str, Any]) -> str | None:
        """Return a JWT's principal, or log why it has none. Raise if the issuer is down."""
        try:
            return self._name_in(await self._verified_claims(token, header))
        except _Refused as refusal:
            reason = str(refusal)
        except jwt.PyJWTError as error:
            reason = type(error).__name__
        logs.info("JWT refused", reason=reason)
        return None

    async def _verified_claims(
        self, token: str, header: dict[str, Any]
    ) -> dict[str, Any]:
        if header.get("alg") not in self._settings.oidc_algorithms:
            raise _Refused("its algorithm is not among oidc_algorithms")
        held = self._keys.held()
        claims = self._decode(token, header, held)
        # Without a key id, only newer keys can tell a rotation from a forgery.
        key_id = header.get("kid")
        is_known = key_id is not None and any(key.key_id == key_id for key in held)
        if claims is None and not is_known:
            claims = self._decode(token, header, await self._keys.newest())
        if claims is None:
            raise _Refused("no key of the issuer's has signed it")
        if int(claims["exp"]) <= time.time():
            raise jwt.ExpiredSignatureError
        return claims

    def _decode(
        self, token: str, header: dict[str, Any], keys: Sequence[jwt.PyJWK]
    ) -> dict[str, Any] | None:
        """Return the checked claims of a JWT, or None if none of these keys signed it."""
        for key in keys:
            is_named = header.get("kid") in (None, key.key_id)
            if not is_named or key.algorithm_name != header["alg"]:
                continue
            try:
                return jwt.decode(
                    token,
                    key,
                    algorithms=[key.algorithm_name],
                    issuer=self._url,
                    audience=self._settings.oidc_audience,
                    leeway=_CLOCK_SKEW_SECONDS,
                    options={"require": ["exp"], "enforce_minimum_key_length": True},
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
                continue
        return None

    def _name_in(self, claims: dict[str, Any]) -> str:
        claim = self._settings.oidc_principal_claim
        value = claims.get(claim)
        if not isinstance(value, str) or not value or value != value.strip():
            raise _Refused(f"its claim {claim} is missing, or is no name")
        is_verified = claims.get("email_verified", True) in (True, "true")
        if claim == "email" and not is_verified:
            raise _Refused("its email is not verified")
        name = self._settings.oidc_principal_prefix + value
        if name == names.DEFAULT_PRINCIPAL:
            raise _Refused("it names the default principal")
        if fault := names.fault_in(name):
            raise _Refused(f"its principal's name {fault}")
        return name
