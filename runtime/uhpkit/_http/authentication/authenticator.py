"""Finds the principal of a bearer token, and lets its request in."""

import hmac

from uhpkit._http.authentication import callers
from uhpkit._http.context import AppContext
from uhpkit._store import principals
from uhpkit._telemetry import logs
from uhpkit._util import threads
from uhpkit_api import errors

DEFAULT_PRINCIPAL = "default"


class Authenticator:
    """Accepts the setting `api_key`, as the default principal, and the store's tokens."""

    def __init__(self, context: AppContext) -> None:
        self._context = context
        api_key = context.settings.api_key
        self._api_key_digest = principals.digest(api_key) if api_key else ""

    async def authenticate(self, token: str) -> str | None:
        """Return a token's principal, or None. Raise if it is over its rate limit."""
        components, digest = self._context.require_started(), principals.digest(token)
        principal: str | None = DEFAULT_PRINCIPAL
        if not hmac.compare_digest(digest, self._api_key_digest):
            # AUTH-3: never cached, so that revoking takes effect at once.
            database = components.resources.database
            principal = await database.read(principals.of_token, digest)
        if principal is None:
            return None
        callers.admit(callers.Caller(principal))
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
