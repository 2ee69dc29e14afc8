"""Keeps a request that changes something from being lost when its reply is ignored.

A download is a context manager, which by itself sends nothing until it is entered. That
is harmless only for GET and HEAD.
"""

from contextlib import AbstractContextManager
from types import TracebackType
from typing import TypeVar

T_co = TypeVar("T_co", covariant=True)


class SentCall(AbstractContextManager[T_co]):
    """A call that is sent at once, and whose reply `with` gives."""

    def __init__(self, call: AbstractContextManager[T_co]) -> None:
        # The call is a suspended generator, so dropping it closes the connection.
        self._call = call
        self._reply = call.__enter__()

    def __enter__(self) -> T_co:
        return self._reply

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool | None:
        return self._call.__exit__(kind, error, traceback)
