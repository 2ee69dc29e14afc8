"""Starts a task exactly once, however often its request has to be sent."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

from uhpkit._client import failures, steps
from uhpkit._client.failures import BrokenStream
from uhpkit._client.flows import answering, branching, requests
from uhpkit._client.flows.following import KeyedRequest, TaskFollower, wait
from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.retries import MAX_RETRY_AFTER_SECONDS
from uhpkit._client.steps import Flow
from uhpkit_api import errors, models
from uhpkit_api._operations import CREATE_RESPONSE, GET_SESSION_TURNS

_Post: TypeAlias = Callable[[KeyedRequest], Flow[models.Response | None]]


class TaskSubmission:
    """Sends one new task, and hands it to its `follower` once it has an id.

    `on_id` is called with that id as soon as it is known.
    """

    def __init__(
        self,
        server: RemoteServer,
        prompt: requests.Prompt,
        options: requests.TaskOptions,
        on_id: Callable[[str], None] | None = None,
    ) -> None:
        requests.check(options)
        self.follower = TaskFollower(server)
        self._server = server
        self._prompt = prompt
        self._options = options
        self._on_id = on_id
        self._first_events: list[models.StreamEvent] = []

    def start(self) -> Flow[models.Response]:
        """Start the task in the background, and return the server's first answer."""
        response = yield from self._submit(self._post, background=True)
        assert response
        return response

    def run(self) -> Flow[models.Response]:
        """Run the task to its end, and return the final response."""
        # A stream gives the id at once, where a blocking call gives it at the end.
        if (yield from self._server.supports("streaming")):
            yield from self.stream()
        else:
            response = yield from self._submit(self._post)
            yield from self.follower.poll(response)
        assert self.follower.progress.final
        return self.follower.progress.final

    def stream(self) -> Flow[None]:
        """Start the task, emit None once its id is known, and then emit its events."""
        response = yield from self._submit(self._post_for_stream)
        yield steps.Emit(None)
        for event in self._first_events:
            yield steps.Emit(event)
        if response:  # The server answered with JSON, and not with a stream.
            yield from self.follower.poll(response)
        else:
            yield from self.follower.read_to_end(is_open=bool(self._first_events))

    def _post(self, request: KeyedRequest) -> Flow[models.Response | None]:
        return (yield from steps.send(CREATE_RESPONSE, request.arguments()))

    def _post_for_stream(self, request: KeyedRequest) -> Flow[models.Response | None]:
        """Open the task's stream, and read it as far as the response's id."""
        progress = self.follower.progress
        opening = steps.OpenStream(CREATE_RESPONSE, request.arguments())
        response: models.Response | None = yield opening
        try:
            while not (response or progress.response_id):
                event = yield steps.ReadEvent()
                if event is None:
                    raise BrokenStream("the stream ended before it named its response")
                if progress.accept(event):
                    self._first_events.append(event)
        except BrokenStream:
            if not progress.response_id:
                raise
            yield steps.CloseStream()
        return response

    def _submit(self, post: _Post, **fixed: bool) -> Flow[models.Response | None]:
        """Build the request, post it until the server takes it, and note the id."""
        yield from self._server.negotiate()
        body = yield from requests.build(
            self._server, self._prompt, self._options, fixed
        )
        key = self._options.get("idempotency_key") or uuid.uuid4().hex
        request = KeyedRequest(body, key)
        self.follower.request = request
        source = self._options.get("branch_from") or body.previous_response_id
        source_session = None
        if body.branch and source:
            source_session = yield from branching.source_session(self._server, source)
        response = yield from self._post_with_retries(post, request)
        progress = self.follower.progress
        if response:
            progress.response_id = response.id
        if body.branch:
            started = response or progress.first
            assert started
            yield from branching.verify(
                self._server, started, body.previous_response_id, source_session
            )
        if self._on_id and progress.response_id:
            self._on_id(progress.response_id)
        return response

    def _post_with_retries(
        self, post: _Post, request: KeyedRequest
    ) -> Flow[models.Response | None]:
        """Resend a request that may have arrived only where its key counts (ERR-5)."""
        retries = 0
        may_be_running = False
        while True:
            try:
                return (yield from post(request))
            except errors.UHPError as error:
                answering.explain(error, request.body)
                may_be_running = may_be_running or not failures.had_no_effect(error)
                delay = None
                if not may_be_running or (yield from self._server_honours_keys()):
                    delay = yield from self._delay(error, retries, request.body)
                if delay is None:
                    if may_be_running and not isinstance(error, failures.WrongVersion):
                        raise self.follower.recovery_error(error) from error
                    raise
            retries += 1
            yield steps.Sleep(delay)

    def _server_honours_keys(self) -> Flow[bool]:
        # A failure here must not hide that the task may be running.
        with suppress(errors.UHPError):
            return (yield from self._server.supports("idempotency"))
        return False

    def _delay(
        self, error: errors.UHPError, retries: int, body: models.CreateResponseRequest
    ) -> Flow[float | None]:
        """The seconds until the next try, or None to give up."""
        policy = self._server.retry_policy
        if not isinstance(error, errors.SessionBusyError):
            return policy.delay(error, retries)
        if retries >= policy.max_retries:
            return None
        asked = min(failures.retry_after(error), MAX_RETRY_AFTER_SECONDS)
        retry_at = time.monotonic() + asked
        if body.previous_response_id:
            yield from _wait_for_session(self._server, body.previous_response_id)
            asked = retry_at - time.monotonic()
        return max(asked, policy.backoff_delay(retries))


def _wait_for_session(server: RemoteServer, previous_id: str) -> Flow[None]:
    """Wait for the task that keeps a session busy, if the server lets us find it."""
    with suppress(errors.UHPError):
        previous = yield from wait(server, previous_id)
        session_id = previous.metadata.session_id if previous.metadata else None
        if session_id and server.has("session_listing"):
            listing = yield from server.call(GET_SESSION_TURNS, session_id=session_id)
            for turn in listing.turns or ():
                if turn.status == "in_progress":
                    yield from wait(server, turn.id)
