"""Finds the principal of a bearer token, and lets its request in."""

import hmac
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from uhpkit._http.authentication import app_function, callers
from uhpkit._http.authentication.callers import Caller
from uhpkit._http.authentication.names import DEFAULT_PRINCIPAL
from uhpkit._http.authentication.stored import StoredTokens
from uhpkit._http.context import AppContext
from uhpkit._store import tokens
from uhpkit._tasks.resources import Resources
from uhpkit._telemetry import logs
from uhpkit._util import threads
from uhpkit_api import errors

if TYPE_CHECKING:
    from uhpkit._http.authentication.oidc import Issuer


class Authenticator:
    """Tries the setting `api_key`, the store, the issuer and the app's function, in turn.

    The first that knows a token decides, so none can let in what an earlier one refused.
    """

    def __init__(
        self, context: AppContext, function: app_function.Authenticate | None
    ) -> None:
        settings = context.settings
        if settings.oidc_issuer and not all(map(find_spec, ("jwt", "cryptography"))):
            raise errors.ArgumentError(
                'oidc_issuer needs an extra: in uhpkit, pip install ".[oidc]"'
            )
        if function is not None and not callable(function):
            raise errors.ArgumentError("authenticate must be an async function")
        self._context = context
        self._function = function
        api_key = settings.api_key
        self._api_key_digest = tokens.digest(api_key) if api_key else ""
        self._stored = StoredTokens()
        self._issuer: tuple[Resources, Issuer] | None = None
        if settings.oidc_issuer:
            # Now, as importing it for a request would stall the others.
            from uhpkit._http.authentication import oidc

            self._new_issuer = partial(oidc.Issuer, settings.oidc_issuer, settings)

    async def authenticate(self, token: str) -> str | None:
        """Return a token's principal, or None. Raise if it is over its rate limit."""
        components = self._context.require_started()
        caller = await self._caller_of(token, components.resources)
        if caller is None:
            return None
        principal = caller.principal
        callers.admit(caller)
        logs.add_context(principal=principal)
        threads.work_for(principal)
        per_minute = self._context.settings.limits_of(principal).max_requests_per_minute
        if per_minute:
            wait = await components.rate_limiter.spend(principal, per_minute)
            if wait:
                message = f"The limit is {per_minute} requests a minute."
                raise errors.RateLimitedError(message, retry_after=wait)
        await components.harnesses.ensure_defaults(principal)
        return principal

    async def _caller_of(self, token: str, resources: Resources) -> Caller | None:
        digest = tokens.digest(token)
        if hmac.compare_digest(digest, self._api_key_digest):
            return Caller(DEFAULT_PRINCIPAL)
        if tokens.may_be_stored(token):
            # AUTH-3: never cached, so that revoking takes effect at once.
            stored = await resources.database.read(tokens.find, digest)
            if stored:
                return self._stored.caller_of(stored, resources)
        principal = await self._outside_principal(token, resources)
        return None if principal is None else Caller(principal)

    async def _outside_principal(self, token: str, resources: Resources) -> str | None:
        settings = self._context.settings
        if settings.oidc_issuer:
            issuer = self._issuer_for(resources)
            header = issuer.header_if_ours(token)
            if header is not None:
                return await issuer.principal_of(token, header)
        if self._function is None:
            return None
        seconds = settings.max_authentication_seconds
        return await app_function.principal_of(self._function, token, seconds)

    def _issuer_for(self, resources: Resources) -> "Issuer":
        """Return this lifespan's issuer, as the last one may have run on another loop."""
        if not self._issuer or self._issuer[0] is not resources:
            self._issuer = resources, self._new_issuer(resources.background)
        return self._issuer[1]
