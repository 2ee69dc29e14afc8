"""The errors that do not depend on a document's table of codes."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

Retry: TypeAlias = Literal["never", "backoff", "after", "idle"]


class UHPError(Exception):
    """The base of every error that this package raises."""


class ArgumentError(UHPError, ValueError):
    """An argument cannot be used as it is. Nothing was sent."""


class TransportError(UHPError):
    """The server was not reached, or the connection broke."""


class ProtocolError(UHPError):
    """The server's answer is not what the protocol describes, or what the method returns.

    It holds the answer as an `APIError` does. Of a stream, `body` is the item at fault.
    """

    status: int | None = None
    headers: Mapping[str, str] | None = None
    body: Any = None
    model: Any = None


class APIError(UHPError):
    """A refused request: services raise it, and clients receive it."""

    status: int = 500
    type: str = "server_error"
    code: str = "uhpkit_error"
    retry: Retry = "never"
    """When to try again: with backoff, after `retry_after`, or once work is idle."""
    headers: Mapping[str, str] | None = None
    """The answer's headers, if a client received this error."""
    body: Any = None
    """As received: parsed JSON, or else text or bytes. A server sends it as JSON."""
    model: Any = None
    """The received body, as the type that the document declares for the status."""

    def __init__(
        self,
        message: str,
        *,
        code: str | None = None,
        status: int | None = None,
        param: str | None = None,
        detail: Mapping[str, Any] | None = None,
        retry_after: float | None = None,
        body: Any = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.status = status or self.status
        self.param = param
        self.detail = None if detail is None else dict(detail)
        self.retry_after = retry_after
        self.body = body

    def __str__(self) -> str:
        return f"{self.message} ({self.code}, HTTP {self.status})"


class InvalidRequestError(APIError):
    """The request is wrong as it stands."""

    status = 400
    type = "invalid_request_error"
    code = "invalid_input"


class AuthenticationError(APIError):
    """The token is missing or is not accepted."""

    status = 401
    type = "authentication_error"
    code = "invalid_credential"


class PermissionDeniedError(APIError):
    """The token is good, but not for this."""

    status = 403
    type = "permission_error"
    code = "insufficient_scope"


class RateLimitError(APIError):
    """A rate or an allowance was exceeded."""

    status = 429
    type = "rate_limit_error"
    code = "rate_limited"
    retry: Retry = "after"


class ServerError(APIError):
    """The server could not do its part."""

    code = "uhpkit_internal_error"
    retry: Retry = "backoff"


BY_TYPE: Mapping[str, type[APIError]] = {
    error.type: error
    for error in (
        InvalidRequestError,
        AuthenticationError,
        PermissionDeniedError,
        RateLimitError,
        ServerError,
    )
}


def invalid_request(problem: str, param: str = "") -> InvalidRequestError:
    """The 400 for a fault in one parameter or field, or else in the whole body."""
    subject = f"'{param}'" if param else "The request body"
    return InvalidRequestError(f"{subject} {problem}.", param=param or None)


def for_status(status: int) -> type[APIError]:
    """The error for an answer that does not name a known type."""
    by_status = {error.status: error for error in BY_TYPE.values()}
    if status < 400:
        return APIError
    return by_status.get(status, ServerError if status >= 500 else InvalidRequestError)
