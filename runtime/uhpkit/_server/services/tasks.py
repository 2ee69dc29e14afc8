import time
from collections.abc import AsyncIterator

from uhpkit._engine.transcript import Transcript
from uhpkit._json import loads
from uhpkit._server.context import Service
from uhpkit._store import responses
from uhpkit._telemetry import logs
from uhpkit_api import models
from uhpkit_api.server import Call, RecordedEvents, RecordedJson, TasksApi


class Tasks(Service, TasksApi):
    async def create_response(
        self,
        call: Call,
        *,
        body: models.CreateResponseRequest,
        idempotency_key: str | None = None,
        last_event_id: int | None = None,
    ) -> AsyncIterator[RecordedEvents] | RecordedJson:
        engine, key = self._engine, idempotency_key or None
        # TASK-13: a repeat gets the first result, even if the request could not run now.
        answer: Transcript | str | None = key and await engine.database.read(
            responses.for_key, call.principal, key, time.time()
        )
        if not answer:
            order = await self._context.running.orders.place(call, body, key)
            owner = order.brief.owner
            logs.tag(response_id=owner.response_id, session_id=owner.session_id)
            answer = await engine.submit(order)
        first = 0
        if isinstance(answer, str):
            first = 0 if last_event_id is None else last_event_id + 1
            answer = await self._find(call, answer, by_key=True)
        if body.stream:
            return self._events(answer, first)
        return await self._response(answer, wait=not body.background)

    async def get_response(
        self,
        call: Call,
        *,
        response_id: str,
        stream: bool | None = None,
        starting_after: int | None = None,
        last_event_id: int | None = None,
    ) -> AsyncIterator[RecordedEvents] | RecordedJson:
        found = await self._find(call, response_id)
        after = starting_after if last_event_id is None else last_event_id
        if stream or (stream is None and after is not None):
            return self._events(found, 0 if after is None else after + 1)
        return await self._response(found, wait=False)

    async def _find(
        self, call: Call, response_id: str, *, by_key: bool = False
    ) -> Transcript | str:
        """A response's transcript while its task runs, and otherwise its id."""
        engine = self._engine
        row = await engine.database.read(
            responses.get, call.principal, response_id, engine.cutoff, by_key=by_key
        )
        logs.tag(response_id=row.id, session_id=row.session.id)
        return await engine.live(row.id, row.status) or row.id

    async def _response(self, source: Transcript | str, *, wait: bool) -> RecordedJson:
        if isinstance(source, str):
            return RecordedJson(await self._database.read(responses.body, source))
        return RecordedJson(await (source.result() if wait else source.current()))

    async def _events(
        self, source: Transcript | str, number: int
    ) -> AsyncIterator[RecordedEvents]:
        if isinstance(source, Transcript):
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
        cutoff = self._engine.cutoff
        await self._database.read(responses.get, call.principal, response_id, cutoff)
        given = loads(await self._database.read(responses.request_input, response_id))
        if isinstance(given, str):
            text = {"type": "input_text", "text": given}
            given = [{"type": "message", "role": "user", "content": [text]}]
        return models.InputItemList(object="list", data=given)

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
