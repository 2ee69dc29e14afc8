"""The states that stored tasks and sessions can be in."""

from typing import Literal, TypeAlias

from uhpkit_api import typed_dicts

Status: TypeAlias = typed_dicts.ResponseStatus
"""A response's status. A session has that of its newest response."""

SessionPhase: TypeAlias = Literal["live", "deleting", "expiring", "expired"]
"""How far a session's removal has come. Of an `expired` one, only the ids remain."""

Visibility: TypeAlias = Literal["kept", "unstored", "passing", "deleted"]
"""Who can read a response once its task has ended.

`kept`: its owner. `unstored`: only a request that repeats its idempotency key.
`passing`: no one. `deleted`: no one, and not even while its task is still running.
"""
