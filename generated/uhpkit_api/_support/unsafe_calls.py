# uhpkit generated this unsafe_calls.py. Do not edit it.
"""Keeps a request that changes something from being lost when its reply is ignored.

A stream or a download is a context manager, which by itself sends nothing until it is
entered. That is harmless only for GET and HEAD.
"""

from collections.abc import Coroutine, Generator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from types import CoroutineType, TracebackType
from typing import Any, TypeVar, cast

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


class AwaitableCall(AbstractAsyncContextManager[T_co], Coroutine[Any, Any, None]):
    """A call to enter with `async with` for its reply, or to await if that is not wanted."""

    def __init__(self, call: AbstractAsyncContextManager[T_co], name: str) -> None:
        self._call = call
        # Python warns of this coroutine, by this name, unless it is awaited or closed.
        self._sending = cast("CoroutineType[Any, Any, None]", _send_only(call))
        self._sending.__qualname__ = name

    async def __aenter__(self) -> T_co:
        self._sending.close()
        return await self._call.__aenter__()

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool | None:
        return await self._call.__aexit__(kind, error, traceback)

    def __await__(self) -> Generator[Any, None, None]:
        return self._sending.__await__()

    def send(self, value: Any, /) -> Any:
        """Resume the call, as a task does."""
        return self._sending.send(value)

    def throw(self, *exception: Any) -> Any:
        """Raise an exception in the call, as a task does."""
        return self._sending.throw(*exception)

    def close(self) -> None:
        """Give up a call that is not to be awaited."""
        self._sending.close()


async def _send_only(call: AbstractAsyncContextManager[object]) -> None:
    async with call:
        pass
