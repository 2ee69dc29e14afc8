"""Follows a task to its end: by its stream, by a new stream, or else by polling."""

import math
import time
from typing import NamedTuple

from uhpkit._client import failures
from uhpkit._client.failures import BrokenStream, RecoveryError
from uhpkit._client.flows.progress import StreamProgress
from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.retries import MAX_RETRY_AFTER_SECONDS
from uhpkit._client.steps import CloseStream, Emit, Flow, OpenStream, ReadEvent, Sleep
from uhpkit_api import errors, models
from uhpkit_api._operations import CREATE_RESPONSE, GET_RESPONSE

_FIRST_POLL_SECONDS = 0.05
_MAX_POLL_SECONDS = 2


class KeyedRequest(NamedTuple):
    """The request for a task, with the key that makes it safe to send again."""

    body: models.CreateResponseRequest
    idempotency_key: str

    def arguments(self, last_event_id: int | None = None) -> dict[str, object]:
        """The arguments of the operation that creates a response."""
        return self._asdict() | {"last_event_id": last_event_id}


def wait(
    server: RemoteServer, response_id: str, timeout: float | None = None
) -> Flow[models.Response]:
    """Poll until a task has ended or the time is up, and return its response."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    pause = _FIRST_POLL_SECONDS
    while True:
        found = yield from server.call(GET_RESPONSE, response_id=response_id)
        seconds_left = deadline - time.monotonic()
        if found.status != "in_progress" or seconds_left <= 0:
            return found
        yield Sleep(min(pause, seconds_left))
        pause = min(pause * 1.5, _MAX_POLL_SECONDS)


class TaskFollower:
    """Emits each event of one task once and in order, whatever the network does."""

    def __init__(self, server: RemoteServer, response_id: str | None = None) -> None:
        self.progress = StreamProgress(response_id)
        self.request: KeyedRequest | None = None
        """What started the task, if this client did."""
        self.server = server

    def stream(self) -> Flow[None]:
        """Check that the task exists, emit None, and then emit its events."""
        response_id = self.progress.response_id
        yield from self.server.call(GET_RESPONSE, response_id=response_id)
        yield Emit(None)
        yield from self.read_to_end(is_open=False)

    def read_to_end(self, *, is_open: bool) -> Flow[None]:
        """Emit the remaining events, reopening the stream for as long as that helps."""
        retries = 0
        while not self.progress.final:
            count_before = self.progress.count
            try:
                response = None if is_open else (yield self._reopen())
                if response:  # The server cannot replay events.
                    yield from self.poll(response)
                else:
                    yield from self._read_stream()
            except errors.UHPError as error:
                yield CloseStream()
                is_open = False
                self.progress.expect_new_stream()
                if self.progress.count > count_before:
                    retries = 0
                delay = self.server.retry_policy.delay(error, retries)
                # A server that twice replays nothing usable will not do better.
                if delay is None or (isinstance(error, BrokenStream) and retries > 1):
                    yield from self._poll_after(error)
                elif retries or isinstance(error, errors.APIError):
                    yield Sleep(delay)
                retries += 1

    def _reopen(self) -> OpenStream:
        last = self.progress.count - 1 if self.progress.count else None
        request = self.request
        if request and not request.body.store and self.server.has("idempotency"):
            # An unstored response has no address, but its key still leads to it.
            return OpenStream(CREATE_RESPONSE, request.arguments(last))
        arguments = {
            "response_id": self.progress.response_id,
            "starting_after": None,
            "last_event_id": last,
        }
        return OpenStream(GET_RESPONSE, arguments)

    def _read_stream(self) -> Flow[None]:
        while not self.progress.final:
            event = yield ReadEvent()
            if event is None:
                raise BrokenStream("the stream ended before its task did")
            if self.progress.accept(event):
                yield Emit(event)

    def _poll_after(self, error: errors.UHPError) -> Flow[None]:
        # A server that asked for a pause meant it for polls too.
        asked = failures.retry_after(error)
        if asked and failures.is_transient(error):
            if asked > MAX_RETRY_AFTER_SECONDS:
                raise self.recovery_error(error) from error
            yield Sleep(asked)
        yield from self.poll(None)

    def poll(self, latest: models.Response | None) -> Flow[None]:
        """Wait for the final response, and emit events for what was missed of it."""
        assert self.progress.response_id
        if not latest or latest.status == "in_progress":
            try:
                latest = yield from wait(self.server, self.progress.response_id)
            except errors.UHPError as error:
                raise self.recovery_error(error) from error
        for event in self.progress.catch_up(latest):
            yield Emit(event)

    def recovery_error(self, cause: Exception) -> RecoveryError:
        """The error that tells a caller how to find the task again."""
        message = "No response came back, so the task may be running"
        if self.progress.response_id:
            message = f"Lost {self.progress.response_id}, which may be running"
        return RecoveryError(
            message,
            response_id=self.progress.response_id,
            idempotency_key=self.request.idempotency_key if self.request else None,
            cause=cause,
        )
