"""Asks the function that was given to `create_app` whose a token is."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from uhpkit._http.authentication import names
from uhpkit._http.authentication.unavailable import AuthenticationUnavailable
from uhpkit._telemetry import logs
from uhpkit_api import errors

log = logging.getLogger("uhpkit")

Authenticate: TypeAlias = Callable[[str], Awaitable[str | None]]
"""Gives the name of a token's principal, or None to refuse the token."""


async def principal_of(
    function: Authenticate, token: str, seconds: float
) -> str | None:
    """Return the function's answer, once it is known to be a name that may be used."""
    try:
        async with asyncio.timeout(seconds):
            name: object = await function(token)
        if name is not None and not isinstance(name, str):
            raise TypeError(f"it returned a {type(name).__name__}, not a name or None")
    except errors.APIError:
        raise
    except Exception as error:
        # AUTH-3: an exception's text may well quote the token.
        shown = logs.masked_exception(error, lambda text: text.replace(token, "***"))
        log.error("The authenticate function failed", exc_info=shown)
        raise AuthenticationUnavailable from None
    if name is None:
        return None
    if fault := names.fault_in(name):
        log.warning("A name from the authenticate function %s", fault)
        return None
    return name
