"""Tells a caller who the server takes it for."""

from uhpkit._http.authentication import callers
from uhpkit_api.server import Call
from uhpkit_management import models


async def get_identity(call: Call) -> models.Identity:
    """Return the caller's principal, and what its token may do."""
    caller = callers.current()
    return models.Identity(
        principal=caller.principal,
        read_only=caller.is_read_only,
        operator=caller.is_operator,
    )
