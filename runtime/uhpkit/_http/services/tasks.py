import time
from collections.abc import AsyncIterator
from typing import TypeAlias

from uhpkit._http.context import Service
from uhpkit._store import responses
from uhpkit._tasks.request import inputs
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._telemetry import logs
from uhpkit._util.json import loads
from uhpkit_api import models
from uhpkit_api.server import Call, RecordedEvents, RecordedJson, TasksApi

Source: TypeAlias = EventLog | str
"""Where to read a response: its transcript while its task runs, and otherwise its id."""


class TasksService(Service, TasksApi):
    async def create_response(
        self,
        call: Call,
        *,
        body: models.CreateResponseRequest,
        idempotency_key: str | None = None,
        last_event_id: int | None = None,
    ) -> AsyncIterator[RecordedEvents] | RecordedJson:
        source, is_repeat = await self.started_with(call, idempotency_key), True
        if not source:
            source, is_repeat = await self.start(call, body, idempotency_key)
        if not body.stream:
            return RecordedJson(await self.body(source, wait=not body.background))
        if is_repeat and last_event_id is not None:
            return self.events(source, last_event_id + 1)
        return self.events(source, 0)

    async def started_with(self, call: Call, key: str | None) -> Source | None:
        """The task that an idempotency key has started, if any.

        TASK-13: a repeat gets the first result, even if the request could not run now.
        """
        if not key:
            return None
        response_id = await self._database.read(
            responses.for_key, call.principal, key, time.time()
        )
        return await self.find(call, response_id, by_key=True) if response_id else None

    async def start(
        self, call: Call, body: models.CreateResponseRequest, key: str | None
    ) -> tuple[Source, bool]:
        """Start a task, and say whether a request with the same key got there first."""
        order = await self._context.running.orders.place(call, body, key or None)
        owner = order.brief.owner
        logs.tag(response_id=owner.response_id, session_id=owner.session_id)
        answer = await self._engine.submit(order)
        if isinstance(answer, str):
            return await self.find(call, answer, by_key=True), True
        return answer, False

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
            return self.events(found, 0 if after is None else after + 1)
        return RecordedJson(await self.body(found, wait=False))

    async def find(
        self, call: Call, response_id: str, *, by_key: bool = False
    ) -> Source:
        engine = self._engine
        row = await engine.database.read(
            responses.get, call.principal, response_id, engine.cutoff, by_key=by_key
        )
        logs.tag(response_id=row.id, session_id=row.session.id)
        return await engine.live(row.id, row.status) or row.id

    async def body(self, source: Source, *, wait: bool) -> bytes:
        """A response's JSON as it stands or, with `wait`, once its task has ended."""
        if isinstance(source, str):
            return await self._database.read(responses.body, source)
        return await (source.result() if wait else source.current())

    async def events(
        self, source: Source, number: int
    ) -> AsyncIterator[RecordedEvents]:
        """A response's events from a sequence number on, until its task ends."""
        if isinstance(source, EventLog):
            async for first, payloads in source.follow(number):
                yield RecordedEvents(payloads, first)
            return
        number = min(number, 2**31)  # No stream is this long, and SQL has no larger.
        while payloads := await self._database.read(
            responses.events_from, source, number
        ):
            yield RecordedEvents(payloads, number)
            number += len(payloads)

    async def get_response_input_items(
        self, call: Call, *, response_id: str
    ) -> models.InputItemList:
        given = loads(await self.stored_input(call, response_id))
        return models.InputItemList(object="list", data=inputs.as_items(given))

    async def stored_input(self, call: Call, response_id: str) -> bytes:
        """The JSON of a response's `input`, as it was sent."""
        cutoff = self._engine.cutoff
        await self._database.read(responses.get, call.principal, response_id, cutoff)
        return await self._database.read(responses.request_input, response_id)

    async def delete_response(
        self, call: Call, *, response_id: str
    ) -> models.ResponseDeleted:
        cutoff = self._engine.cutoff
        await self._database.write(
            responses.delete, call.principal, response_id, cutoff
        )
        return models.ResponseDeleted(id=response_id, deleted=True)

    async def follow_harness_events(
        self, call: Call, *, harness_id: str
    ) -> AsyncIterator[RecordedEvents]:
        await self._catalogue.get(call.principal, harness_id)
        batches = await self._engine.listen(harness_id)
        return (RecordedEvents(batch) async for batch in batches)
