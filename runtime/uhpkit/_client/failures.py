"""The client's own errors, and what can be told from the others."""

import httpx2

from uhpkit_api import errors


class RecoveryError(errors.UHPError):
    """The client lost track of a task that may be running. `__cause__` says how.

    `code`, `param` and `detail` are those of the server's last refusal, if it gave one.
    """

    def __init__(
        self,
        message: str,
        *,
        response_id: str | None = None,
        idempotency_key: str | None = None,
        cause: Exception | None = None,
    ) -> None:
        super().__init__(f"{message}: {cause}" if cause else message)
        self.response_id = response_id
        self.idempotency_key = idempotency_key
        refusal = cause if isinstance(cause, errors.APIError) else None
        self.code = refusal.code if refusal else None
        self.param = refusal.param if refusal else None
        self.detail = refusal.detail if refusal else None


class WrongVersion(errors.ProtocolError):
    """The answer names another version than the request did."""


class BrokenStream(errors.TransportError):
    """A stream ended early, or skipped an event."""


def never_connected(error: Exception) -> bool:
    kinds = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
    return isinstance(error.__cause__, kinds)


def had_no_effect(error: Exception) -> bool:
    """Whether the server surely did not act. A 5xx may be a proxy's, given too late."""
    if isinstance(error, errors.APIError):
        return error.status < 500 or error.status == 501 or _is_own_refusal(error)
    return isinstance(error, errors.ArgumentError) or never_connected(error)


def _is_own_refusal(error: errors.APIError) -> bool:
    return error.code in ("harness_unavailable", "environment_unavailable")
