# uhpkit generated this errors.py. Do not edit it.
"""Everything that this package raises, with a class for each error code."""

from ._support.failures import (
    APIError,
    ArgumentError,
    AuthenticationError,
    InvalidRequestError,
    PermissionDeniedError,
    ProtocolError,
    RateLimitError,
    ServerError,
    TransportError,
    UHPError,
)

__all__ = [
    "APIError",
    "ArgumentError",
    "AuthenticationError",
    "BranchUnavailableError",
    "EnvironmentBusyError",
    "EnvironmentExistsError",
    "EnvironmentInvalidError",
    "EnvironmentNotFoundError",
    "EnvironmentNotReadyError",
    "EnvironmentUnavailableError",
    "FileNotFoundError",
    "FileTooLargeError",
    "HarnessBusyError",
    "HarnessMismatchError",
    "HarnessNotFoundError",
    "HarnessUnavailableError",
    "IdempotencyKeyReusedError",
    "InputNotPendingError",
    "InputRequestExpiredError",
    "InputResponseInvalidError",
    "InsufficientScopeError",
    "InvalidCredentialError",
    "InvalidInputError",
    "InvalidRequestError",
    "MemoriesNotAttachedError",
    "MemoryBusyError",
    "MemoryForbiddenError",
    "MemoryInvalidError",
    "MemoryNotFoundError",
    "MemoryRecordNotFoundError",
    "MemoryUnavailableError",
    "MemoryUnsupportedError",
    "MissingCredentialError",
    "ModelNotAvailableError",
    "ModelUnavailableError",
    "PermissionDeniedError",
    "PluginConflictError",
    "PluginInvalidError",
    "PluginNotFoundError",
    "PreconditionFailedError",
    "PreviewFailedError",
    "PreviewUnavailableError",
    "ProtocolError",
    "QuotaExhaustedError",
    "RateLimitError",
    "RateLimitedError",
    "ResponseNotFoundError",
    "ResumeNotPendingError",
    "ServerError",
    "SessionBusyError",
    "SessionExpiredError",
    "SessionNotFoundError",
    "TransportError",
    "UHPError",
    "UnsupportedBaseError",
    "UnsupportedPluginSchemaError",
    "UnsupportedProtocolVersionError",
    "UnsupportedTransportError",
]


class UnsupportedProtocolVersionError(InvalidRequestError):
    """The server lacks that version; `detail` lists the ones it has."""

    code = "unsupported_protocol_version"
    status = 400
    retry = "never"


class InvalidInputError(InvalidRequestError):
    """The request is malformed; `param` says where."""

    code = "invalid_input"
    status = 400
    retry = "never"


class HarnessNotFoundError(InvalidRequestError):
    """The caller has no harness with that id."""

    code = "harness_not_found"
    status = 404
    retry = "never"


class ResponseNotFoundError(InvalidRequestError):
    """The caller has no response with that id."""

    code = "response_not_found"
    status = 404
    retry = "never"


class SessionNotFoundError(InvalidRequestError):
    """The caller has no session with that id."""

    code = "session_not_found"
    status = 404
    retry = "never"


class SessionExpiredError(InvalidRequestError):
    """The session is too old to continue."""

    code = "session_expired"
    status = 404
    retry = "never"


class FileNotFoundError(InvalidRequestError):
    """The caller has no file with that id."""

    code = "file_not_found"
    status = 404
    retry = "never"


class HarnessMismatchError(InvalidRequestError):
    """The session belongs to another harness."""

    code = "harness_mismatch"
    status = 409
    retry = "never"


class SessionBusyError(InvalidRequestError):
    """Another task holds the session."""

    code = "session_busy"
    status = 409
    retry = "idle"


class FileTooLargeError(InvalidRequestError):
    """The body is over the limit that `detail` gives as `max_bytes`."""

    code = "file_too_large"
    status = 413
    retry = "never"


class ModelUnavailableError(InvalidRequestError):
    """The harness cannot run that model."""

    code = "model_unavailable"
    status = 422
    retry = "never"


class UnsupportedBaseError(InvalidRequestError):
    """The server lacks that base; `detail` lists the ones it has."""

    code = "unsupported_base"
    status = 422
    retry = "never"


class MissingCredentialError(AuthenticationError):
    """The request has no token."""

    code = "missing_credential"
    status = 401
    retry = "never"


class InvalidCredentialError(AuthenticationError):
    """The token is not accepted."""

    code = "invalid_credential"
    status = 401
    retry = "never"


class InsufficientScopeError(PermissionDeniedError):
    """The token does not allow this."""

    code = "insufficient_scope"
    status = 403
    retry = "never"


class RateLimitedError(RateLimitError):
    """Requests are coming too fast."""

    code = "rate_limited"
    status = 429
    retry = "after"


class QuotaExhaustedError(RateLimitError):
    """An allowance is used up."""

    code = "quota_exhausted"
    status = 429
    retry = "never"


class PreviewUnavailableError(ServerError):
    """The server makes no previews."""

    code = "preview_unavailable"
    status = 501
    retry = "never"


class PreviewFailedError(ServerError):
    """This file did not convert."""

    code = "preview_failed"
    status = 502
    retry = "backoff"


class HarnessUnavailableError(ServerError):
    """Nothing can take the task at the moment."""

    code = "harness_unavailable"
    status = 503
    retry = "backoff"


class PluginNotFoundError(InvalidRequestError):
    """The harness has no plugin of that name."""

    code = "plugin_not_found"
    status = 404
    retry = "never"


class PluginConflictError(InvalidRequestError):
    """Two sources offer a component of the same name."""

    code = "plugin_conflict"
    status = 409
    retry = "never"


class PluginInvalidError(InvalidRequestError):
    """The package does not load; `detail` has the path and the reason."""

    code = "plugin_invalid"
    status = 422
    retry = "never"


class UnsupportedPluginSchemaError(InvalidRequestError):
    """The manifest is for a version that the server lacks."""

    code = "unsupported_plugin_schema"
    status = 422
    retry = "never"


class UnsupportedTransportError(InvalidRequestError):
    """The base cannot use an MCP server of that kind."""

    code = "unsupported_transport"
    status = 422
    retry = "never"


class EnvironmentNotFoundError(InvalidRequestError):
    """The caller has no environment with that id."""

    code = "environment_not_found"
    status = 404
    retry = "never"


class EnvironmentExistsError(InvalidRequestError):
    """Another environment has that slug."""

    code = "environment_exists"
    status = 409
    retry = "never"


class EnvironmentNotReadyError(InvalidRequestError):
    """That version has not been built."""

    code = "environment_not_ready"
    status = 409
    retry = "never"


class EnvironmentBusyError(InvalidRequestError):
    """A build is running."""

    code = "environment_busy"
    status = 409
    retry = "idle"


class EnvironmentInvalidError(InvalidRequestError):
    """The name, path or package cannot be used."""

    code = "environment_invalid"
    status = 422
    retry = "never"


class EnvironmentUnavailableError(ServerError):
    """Environments are out of service at the moment."""

    code = "environment_unavailable"
    status = 503
    retry = "backoff"


class MemoryNotFoundError(InvalidRequestError):
    """The caller can read no memory with that id."""

    code = "memory_not_found"
    status = 404
    retry = "never"


class MemoryRecordNotFoundError(InvalidRequestError):
    """The memory has no record with that id."""

    code = "memory_record_not_found"
    status = 404
    retry = "never"


class MemoriesNotAttachedError(InvalidRequestError):
    """The harness reaches no memory."""

    code = "memories_not_attached"
    status = 404
    retry = "never"


class MemoryForbiddenError(PermissionDeniedError):
    """The caller lacks that privilege in the memory."""

    code = "memory_forbidden"
    status = 403
    retry = "never"


class MemoryBusyError(InvalidRequestError):
    """A consolidation is running."""

    code = "memory_busy"
    status = 409
    retry = "idle"


class MemoryInvalidError(InvalidRequestError):
    """The memory, record or query cannot be used."""

    code = "memory_invalid"
    status = 422
    retry = "never"


class MemoryUnsupportedError(InvalidRequestError):
    """The memory's provider cannot do that."""

    code = "memory_unsupported"
    status = 422
    retry = "never"


class MemoryUnavailableError(ServerError):
    """The provider is out of service at the moment."""

    code = "memory_unavailable"
    status = 503
    retry = "backoff"


class HarnessBusyError(InvalidRequestError):
    """The harness has a running task."""

    code = "harness_busy"
    status = 409
    retry = "idle"


class IdempotencyKeyReusedError(InvalidRequestError):
    """That key came with another body before."""

    code = "idempotency_key_reused"
    status = 409
    retry = "never"


class InputNotPendingError(InvalidRequestError):
    """That question is unknown, or has been answered."""

    code = "input_not_pending"
    status = 409
    retry = "never"


class BranchUnavailableError(InvalidRequestError):
    """That response is running, or its files are gone."""

    code = "branch_unavailable"
    status = 409
    retry = "never"


class ResumeNotPendingError(InvalidRequestError):
    """That response was not interrupted, or has been continued."""

    code = "resume_not_pending"
    status = 409
    retry = "never"


class InputRequestExpiredError(InvalidRequestError):
    """The answer came too late."""

    code = "input_request_expired"
    status = 410
    retry = "never"


class PreconditionFailedError(InvalidRequestError):
    """The harness has changed since it was read."""

    code = "precondition_failed"
    status = 412
    retry = "never"


class ModelNotAvailableError(InvalidRequestError):
    """The base cannot run that default model."""

    code = "model_not_available"
    status = 422
    retry = "never"


class InputResponseInvalidError(InvalidRequestError):
    """The answer does not fit the question, which stays open."""

    code = "input_response_invalid"
    status = 422
    retry = "never"
