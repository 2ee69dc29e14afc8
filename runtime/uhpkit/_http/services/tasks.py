"""The Tasks chapter: starting, reading, following and deleting responses."""

import time
from collections.abc import AsyncIterator, Awaitable

from uhpkit._http import capabilities, json_lists, recorded
from uhpkit._http.context import Service
from uhpkit._store import idempotency_keys, responses
from uhpkit._tasks import branching, deletion, large_inputs
from uhpkit._tasks.request import inputs
from uhpkit._tasks.response import reading
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.response.feeds import FeedBatch, FeedKey
from uhpkit._tasks.response.reading import MemoryReader, OutputReader, ResponseSource
from uhpkit._tasks.spec import PendingTask
from uhpkit._telemetry import logs
from uhpkit._util import long_json, threads
from uhpkit_api import errors, models
from uhpkit_api.server import Call, RecordedEvents, RecordedJson, TasksApi


class TasksService(Service, TasksApi):
    """Answers for responses. `/openai/v1` uses its other public methods too."""

    async def create_response(
        self,
        call: Call,
        *,
        body: models.CreateResponseRequest,
        idempotency_key: str | None = None,
        last_event_id: int | None = None,
    ) -> AsyncIterator[RecordedEvents] | RecordedJson:
        if body.stream or not body.background:
            self._context.readers.admit(call)
        source = await self.started_with(call, idempotency_key)
        is_repeat = True
        if not source:
            source, is_repeat = await self.start(call, body, idempotency_key)
        if not body.stream:
            result = self.skeleton(source, wait=not body.background)
            skeleton = await self._context.readers.while_connected(call, result)
            return recorded.body(skeleton, self.reader(source))
        if is_repeat and last_event_id is not None:
            return self.events(source, last_event_id + 1)
        return self.events(source, 0)

    async def started_with(self, call: Call, key: str | None) -> ResponseSource | None:
        """Return the task that an idempotency key has started, if any.

        TASK-13: a repeat gets the first result, even if the request could not run now.
        """
        if not key:
            return None
        response_id = await self._database.read(
            idempotency_keys.find, call.principal, key, time.time()
        )
        return await self.find(call, response_id, by_key=True) if response_id else None

    async def start(
        self, call: Call, body: models.CreateResponseRequest, key: str | None
    ) -> tuple[ResponseSource, bool]:
        """Start a task, and say whether a request with the same key got there first."""
        components = self._components
        try:
            task = await components.resolver.resolve(
                call, body, key or None, capabilities.of_call(call)
            )
        except (errors.InputNotPendingError, errors.ResumeNotPendingError):
            # RESUME-9: what closed it just now may be a request with the same key.
            if first := await self.started_with(call, key):
                return first, True
            raise
        # A blocking request would keep its items, at many times the size of their text.
        body.input = ""
        ref = task.spec.ref
        logs.add_context(response_id=ref.response_id, session_id=ref.session_id)
        if task.source:
            answer = await branching.submit(
                self._resources, components.remover, task, self._submit
            )
        else:
            answer = await self._submit(task)
        if isinstance(answer, str):
            return await self.find(call, answer, by_key=True), True
        return answer, False

    def _submit(self, task: PendingTask) -> Awaitable[EventLog | str]:
        dispatcher = self._components.dispatcher
        if large_inputs.is_large(task):
            return large_inputs.submit(self._resources, dispatcher, task)
        return dispatcher.submit(task)

    async def get_response(
        self,
        call: Call,
        *,
        response_id: str,
        stream: bool | None = None,
        starting_after: int | None = None,
        last_event_id: int | None = None,
    ) -> AsyncIterator[RecordedEvents] | RecordedJson:
        found = await self.find(call, response_id)
        after = starting_after if last_event_id is None else last_event_id
        if stream or (stream is None and after is not None):
            self._context.readers.admit(call)
            return self.events(found, 0 if after is None else after + 1)
        return recorded.body(await self.skeleton(found, wait=False), self.reader(found))

    async def find(
        self, call: Call, response_id: str, *, by_key: bool = False
    ) -> ResponseSource:
        """Return where to read one of the caller's responses."""
        row = await self._database.read(
            responses.get,
            call.principal,
            response_id,
            self._resources.expiry_cutoff,
            by_key=by_key,
        )
        logs.add_context(response_id=row.id, session_id=row.session.id)
        if row.status != "in_progress":
            return row.id
        return await self._components.dispatcher.follow(row.id) or row.id

    def reader(self, source: ResponseSource) -> OutputReader:
        """Return a reader for what a response's skeletons refer to."""
        return reading.reader(self._database, source)

    async def skeleton(self, source: ResponseSource, *, wait: bool) -> bytes:
        """Return a response's body as it stands or, with `wait`, once its task has ended."""
        if isinstance(source, str):
            return await self._database.read(responses.skeleton, source)
        return await (source.result() if wait else source.current())

    async def events(
        self, source: ResponseSource, number: int
    ) -> AsyncIterator[RecordedEvents]:
        """Yield a response's events from a sequence number on, until its task ends."""
        reader = self.reader(source)
        async for first, batch in reading.batches(self._database, source, number):
            if isinstance(source, EventLog) and not source.is_large:
                yield RecordedEvents(batch, first)
            else:
                async for each in recorded.events(batch, first, reader):
                    yield each

    async def get_response_input_items(
        self, call: Call, *, response_id: str
    ) -> json_lists.Reply:
        stored = await self.stored_input(call, response_id)
        given = await threads.compute(len(stored), long_json.loads, stored)
        empty = models.InputItemList(object="list", data=[])
        return await json_lists.of_rows(
            empty, "data", inputs.as_items(given), dict, size=len(stored)
        )

    async def stored_input(self, call: Call, response_id: str) -> bytes:
        """Return the JSON of a response's `input`, as it was sent."""
        cutoff = self._resources.expiry_cutoff
        await self._database.read(responses.get, call.principal, response_id, cutoff)
        return await self._database.read_large(responses.request_input, response_id)

    async def delete_response(
        self, call: Call, *, response_id: str
    ) -> models.ResponseDeleted:
        await deletion.delete_response(self._resources, call.principal, response_id)
        return models.ResponseDeleted(id=response_id, deleted=True)

    async def follow_harness_events(
        self, call: Call, *, harness_id: str
    ) -> AsyncIterator[RecordedEvents]:
        harness = await self._harnesses.get(call.principal, harness_id)
        self._context.readers.admit(call)
        key = FeedKey(call.principal, harness.row.id)
        return _feed(await self._components.dispatcher.listen(key))


async def _feed(batches: AsyncIterator[FeedBatch]) -> AsyncIterator[RecordedEvents]:
    async for events, shared in batches:
        async for each in recorded.events(events, None, MemoryReader(shared)):
            yield each
