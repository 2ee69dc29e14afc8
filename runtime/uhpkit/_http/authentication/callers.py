"""The caller of the current request, for handlers that need more than its principal."""

from contextvars import ContextVar
from typing import Any, NamedTuple

from uhpkit._telemetry import logs
from uhpkit_api import errors
from uhpkit_api._support.api import Operation

# These use POST for the size of their question. Any other that is no GET is a write.
_READS_BY_POST = {
    "recallMemory",
    "graphMemory",
    "runMemoryQuery",
    "freeMemoryQuery",
    "uhpkit.renderMarkdown",
}


class Caller(NamedTuple):
    """A principal, and what its token may do."""

    principal: str
    token_id: str | None = None
    """Set for a token that is in the store."""
    is_read_only: bool = False
    is_operator: bool = False


_current: ContextVar[Caller] = ContextVar("caller")


def admit(caller: Caller) -> None:
    """Note who sent the current request."""
    _current.set(caller)


def current() -> Caller:
    """Return who sent the current request. A public operation has no caller."""
    return _current.get()


def authorize(operation: Operation[Any]) -> None:
    """Refuse the current request if it is a write, and its token is read-only."""
    is_read = operation.method == "GET" or operation.id in _READS_BY_POST
    if not is_read and current().is_read_only:
        raise errors.InsufficientScopeError("This token is read-only.")


def act_as_operator(action: str, **fields: object) -> None:
    """Log what an operator is about to do, or refuse a caller that is none."""
    caller = current()
    if not caller.is_operator:
        raise errors.InsufficientScopeError("This needs an operator's token.")
    logs.audit("operator", action=action, token_id=caller.token_id, **fields)


def whose_usage(asked_for: str | None) -> str | None:
    """Return the principal whose usage the caller is to read, or None for everyone's."""
    caller = current()
    if not caller.is_operator and asked_for in (None, caller.principal):
        return caller.principal
    act_as_operator("read_usage", subject=asked_for)
    return asked_for
