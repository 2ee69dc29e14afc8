"""The client's own errors, and what an error tells about the request that met it."""

import httpx2
from pydantic import ValidationError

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


def invalid_argument(error: ValidationError) -> errors.ArgumentError:
    """The error for options that a request model refused, naming the first fault."""
    fault = error.errors()[0]
    field = fault["loc"][0] if fault["loc"] else "the request"
    return errors.ArgumentError(f"{field}: {fault['msg']}")


def never_connected(error: Exception) -> bool:
    """Whether a request failed before it had a connection."""
    kinds = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
    return isinstance(error.__cause__, kinds)


def had_no_effect(error: Exception) -> bool:
    """Whether the server surely did not act. A 5xx may be a proxy's, given too late."""
    if isinstance(error, errors.APIError):
        is_refusal = error.code in ("harness_unavailable", "environment_unavailable")
        return error.status < 500 or error.status == 501 or is_refusal
    return isinstance(error, errors.ArgumentError) or never_connected(error)


def is_transient(error: Exception) -> bool:
    """Whether the same request may succeed later."""
    if isinstance(error, errors.APIError):
        is_final = error.status in (400, 401, 403, 501)
        return error.retry in ("backoff", "after") and not is_final
    return isinstance(error, errors.TransportError)


def retry_after(error: Exception) -> float:
    """The seconds that the server wants to pass before the next request, or 0."""
    if not isinstance(error, errors.APIError):
        return 0
    hint = (error.detail or {}).get("retry_after_ms")
    if error.retry_after is None and isinstance(hint, int) and 0 < hint < 2**53:
        return hint / 1000
    return error.retry_after or 0
