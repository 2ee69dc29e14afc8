"""The caller of the current request, for handlers that need more than its principal."""

from contextvars import ContextVar
from typing import NamedTuple

from uhpkit._telemetry import logs
from uhpkit_api import errors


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


def act_as_operator(action: str, **fields: object) -> None:
    """Log what an operator is about to do, or refuse a caller that is none."""
    caller = current()
    if not caller.is_operator:
        raise errors.InsufficientScopeError("This needs an operator's token.")
    logs.info("operator", action=action, token_id=caller.token_id, **fields)


def whose_usage(asked_for: str | None) -> str | None:
    """Return the principal whose usage the caller is to read, or None for everyone's."""
    caller = current()
    if not caller.is_operator and asked_for in (None, caller.principal):
        return caller.principal
    act_as_operator("read_usage", subject=asked_for)
    return asked_for
