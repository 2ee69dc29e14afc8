"""Starts a task exactly once, and follows it to its end whatever the network does."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from uhpkit._client import requests, retries
from uhpkit._client.failures import (
    BrokenStream,
    RecoveryError,
    WrongVersion,
    had_no_effect,
)
from uhpkit._client.link import Link
from uhpkit._client.progress import Progress
from uhpkit._client.steps import Attach, Call, Detach, Emit, Flow, Receive, Sleep
from uhpkit_api import _operations, errors, models

_FIRST_POLL_SECONDS = 0.05
_LAST_POLL_SECONDS = 2
_RECEIVE = Receive()


def wait(
    link: Link, response_id: str, timeout: float | None = None
) -> Flow[models.Response]:
    """Poll until the task has ended, or the time is up."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    pause = _FIRST_POLL_SECONDS
    while True:
        found = yield from link.call(_operations.GET_RESPONSE, response_id=response_id)
        left = deadline - time.monotonic()
        if found.status != "in_progress" or left <= 0:
            return found
        yield Sleep(min(pause, left))
        pause = min(pause * 1.5, _LAST_POLL_SECONDS)


def _await_idle(link: Link, previous_id: str) -> Flow[None]:
    """Wait for the task that keeps a session busy, if the server lets us find it."""
    with suppress(errors.UHPError):
        previous = yield from wait(link, previous_id)
        session_id = previous.metadata and previous.metadata.session_id
        if session_id and link.has("session_listing"):
            listing = _operations.GET_SESSION_TURNS
            turns = (yield from link.call(listing, session_id=session_id)).turns or ()
            for turn in turns:
                if turn.status == "in_progress":
                    yield from wait(link, turn.id)


class Tracker:
    """One task. `on_id` hears its response's id as soon as that is known."""

    def __init__(
        self,
        link: Link,
        response_id: str | None = None,
        on_id: Callable[[str], None] | None = None,
    ) -> None:
        self.progress = Progress(response_id)
        self._link = link
        self._on_id = on_id
        self._request: dict[str, Any] = {}

    def start(
        self, prompt: requests.Prompt, options: requests.TaskOptions
    ) -> Flow[models.Response]:
        yield from self._prepare(prompt, options, background=True)
        answer = yield from self._submit(self._post)
        assert answer is not None
        return answer

    def run(self, prompt: requests.Prompt, options: requests.TaskOptions) -> Flow[None]:
        """A stream gives the id at once, where a blocking call gives it at the end."""
        yield from self._link.negotiate(again=True)
        if self._link.has("streaming"):
            yield from self.stream(prompt, options)
        else:
            yield from self._prepare(prompt, options)
            yield from self._poll((yield from self._submit(self._post)))

    def stream(
        self, prompt: requests.Prompt, options: requests.TaskOptions
    ) -> Flow[None]:
        """Emits None once the id is known, and then each event."""
        yield from self._prepare(prompt, options)
        held: list[models.StreamEvent] = []
        answer = yield from self._submit(lambda: self._post_for_stream(held))
        yield Emit(None)
        for event in held:
            yield Emit(event)
        if answer:
            yield from self._poll(answer)
        else:
            yield from self._follow(is_attached=bool(held))

    def resume(self) -> Flow[None]:
        """As `stream`, for a task that is there already."""
        response_id = self.progress.response_id
        yield from self._link.call(_operations.GET_RESPONSE, response_id=response_id)
        yield Emit(None)
        yield from self._follow(is_attached=False)

    def _prepare(
        self, prompt: requests.Prompt, options: requests.TaskOptions, **fixed: bool
    ) -> Flow[None]:
        yield from self._link.negotiate()
        self._request = {
            "body": (yield from requests.build(self._link, prompt, options, **fixed)),
            "idempotency_key": options.get("idempotency_key") or uuid.uuid4().hex,
            "last_event_id": None,
        }

    def _post(self) -> Flow[models.Response | None]:
        answer: models.Response = yield Call(_operations.CREATE_RESPONSE, self._request)
        return answer

    def _post_for_stream(
        self, held: list[models.StreamEvent]
    ) -> Flow[models.Response | None]:
        """Read as far as the id. The events up to there are put in `held`."""
        attaching = Attach(_operations.CREATE_RESPONSE, self._request)
        answer: models.Response | None = yield attaching
        try:
            while not (answer or self.progress.response_id):
                if (event := (yield _RECEIVE)) is None:
                    raise BrokenStream("the stream ended before it named its response")
                if self.progress.accept(event):
                    held.append(event)
        except BrokenStream:
            if not self.progress.response_id:
                raise
            yield Detach()
        return answer

    def _submit(
        self, send: Callable[[], Flow[models.Response | None]]
    ) -> Flow[models.Response | None]:
        """ERR-5: a request that may have arrived is resent only where its key counts."""
        attempt, may_be_running = 0, False
        answer: models.Response | None
        while True:
            try:
                answer = yield from send()
                break
            except errors.UHPError as error:
                may_be_running = may_be_running or not had_no_effect(error)
                is_safe = not may_be_running or (yield from self._is_keyed())
                delay = (yield from self._delay(error, attempt)) if is_safe else None
                if delay is None:
                    if may_be_running and not isinstance(error, WrongVersion):
                        raise self._lost(error) from error
                    raise
            attempt += 1
            yield Sleep(delay)
        if answer:
            self.progress.response_id = answer.id
        if self._on_id and self.progress.response_id:
            self._on_id(self.progress.response_id)
        return answer

    def _is_keyed(self) -> Flow[bool]:
        # A failure here must not hide that the task may be running.
        with suppress(errors.UHPError):
            return (yield from self._link.supports("idempotency"))
        return False

    def _delay(self, error: errors.UHPError, attempt: int) -> Flow[float | None]:
        policy, previous_id = self._link.policy, self._body.previous_response_id
        if not isinstance(error, errors.SessionBusyError):
            return policy.delay(error, attempt)
        if attempt >= policy.max_retries:
            return None
        asked = min(retries.asked_wait(error), retries.LONGEST_WAIT)
        if previous_id:
            since = time.monotonic()
            yield from _await_idle(self._link, previous_id)
            asked -= time.monotonic() - since
        return max(asked, policy.pause(attempt))

    @property
    def _body(self) -> models.CreateResponseRequest:
        body: models.CreateResponseRequest = self._request["body"]
        return body

    def _follow(self, *, is_attached: bool) -> Flow[None]:
        """Read on, attaching again after each break for as long as that helps."""
        progress, attempt = self.progress, 0
        while not progress.final:
            before = progress.count
            try:
                answer = None if is_attached else (yield self._reattachment())
                if answer:  # It has no replay.
                    return (yield from self._poll(answer))
                yield from self._relay()
            except errors.UHPError as error:
                yield Detach()
                progress.expect_new_stream()
                attempt = 0 if progress.count > before else attempt
                delay = self._link.policy.delay(error, attempt)
                # A server that twice replays nothing usable will not do better.
                if delay is None or (isinstance(error, BrokenStream) and attempt > 1):
                    return (yield from self._poll_after(error))
                if attempt or isinstance(error, errors.APIError):
                    yield Sleep(delay)
                is_attached, attempt = False, attempt + 1

    def _reattachment(self) -> Attach:
        last = self.progress.count - 1 if self.progress.count else None
        if self._request and not self._body.store and self._link.has("idempotency"):
            # An unstored response has no address, but its key still leads to it.
            arguments = self._request | {"last_event_id": last}
            return Attach(_operations.CREATE_RESPONSE, arguments)
        return Attach(
            _operations.GET_RESPONSE,
            {
                "response_id": self.progress.response_id,
                "starting_after": None,
                "last_event_id": last,
            },
        )

    def _relay(self) -> Flow[None]:
        progress = self.progress
        while not progress.final:
            if (event := (yield _RECEIVE)) is None:
                raise BrokenStream("the stream ended before its task did")
            if progress.accept(event):
                yield Emit(event)

    def _poll_after(self, error: errors.UHPError) -> Flow[None]:
        """A server that asked for a pause meant it for polls too."""
        if retries.is_transient(error) and (asked := retries.asked_wait(error)):
            if asked > retries.LONGEST_WAIT:
                raise self._lost(error) from error
            yield Sleep(asked)
        yield from self._poll(None)

    def _poll(self, known: models.Response | None) -> Flow[None]:
        assert self.progress.response_id
        if not known or known.status == "in_progress":
            try:
                known = yield from wait(self._link, self.progress.response_id)
            except errors.UHPError as error:
                raise self._lost(error) from error
        for event in self.progress.catch_up(known):
            yield Emit(event)

    def _lost(self, cause: Exception) -> RecoveryError:
        message = "No response came back, so the task may be running"
        if self.progress.response_id:
            message = f"Lost {self.progress.response_id}, which may be running"
        return RecoveryError(
            message,
            response_id=self.progress.response_id,
            idempotency_key=self._request.get("idempotency_key"),
            cause=cause,
        )
