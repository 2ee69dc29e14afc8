"""Runs tasks for OpenAI's clients, through the same service as UHP's."""

from collections.abc import AsyncIterator
from typing import Any, cast

from uhpkit._http import json_lists, recorded
from uhpkit._http.context import AppContext, Service
from uhpkit._http.openai import large, replies
from uhpkit._http.openai.answers import PlainReply
from uhpkit._http.openai.events import EventTranslator
from uhpkit._http.openai.model_names import BYTES_PER_NAME, ModelNames
from uhpkit._http.services.sessions import SessionsService
from uhpkit._http.services.tasks import TasksService
from uhpkit._store import skeletons
from uhpkit._tasks.request import references
from uhpkit._tasks.response import reading
from uhpkit._tasks.response.reading import ResponseSource
from uhpkit._util import threads
from uhpkit._util.json import dumps, loads
from uhpkit._util.pacing import take_turn
from uhpkit_api import errors
from uhpkit_api import models as uhp
from uhpkit_api import typed_dicts as uhp_dicts
from uhpkit_api._support.replying import ChunkedEvent, ChunkedJson, PendingJson
from uhpkit_api.server import Call, RecordedEvents, RecordedJson
from uhpkit_openai import models, typed_dicts

_EVENTS_PER_TURN = 256
_UNANSWERABLE = (
    errors.InputNotPendingError,
    errors.InputRequestExpiredError,
    errors.InputResponseInvalidError,
)


class OpenAITasks(Service):
    """Answers the routes for responses and models."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._tasks = TasksService(context)
        self._sessions = SessionsService(context)

    async def create_response(
        self,
        call: Call,
        *,
        body: uhp.CreateResponseRequest,
        idempotency_key: str | None,
        last_event_id: int | None,
    ) -> AsyncIterator[RecordedEvents] | RecordedJson | PendingJson:
        """Start a task, or rejoin the one that has this idempotency key."""
        if body.stream or not body.background:
            self._context.readers.admit(call)
        source = await self._tasks.started_with(call, idempotency_key)
        after = last_event_id if source else None
        if not source:
            await self._choose_harness(call, body)
            source = await self._start(call, body, idempotency_key)
        if not idempotency_key:
            call.reply_headers["x-should-retry"] = "false"
        if body.stream:
            return self._events(source, after)
        if body.background or isinstance(source, str):
            return await self._body(source, wait=False)
        # The headers go at once: a client that timed out with none would send it again.
        return PendingJson(lambda: self._body(source, wait=True))

    async def _start(
        self, call: Call, body: uhp.CreateResponseRequest, key: str | None
    ) -> ResponseSource:
        """Start a task, as the answer to a question if its message is one."""
        reply = PlainReply(body)
        question = None
        if body.previous_response_id and reply.text.strip():
            question = await self._question(call, body.previous_response_id)
        answer = reply.as_answer(question) if question else None
        if question and answer:
            try:
                source, _ = await self._tasks.start(call, answer, key)
                return source
            except _UNANSWERABLE:
                # These clients can only go on from this response, so it must not fail.
                if question["kind"] == "secret":
                    body = reply.without_secret()
        source, _ = await self._tasks.start(call, body, key)
        return source

    async def _question(
        self, call: Call, response_id: str
    ) -> uhp_dicts.InputRequestItem | None:
        """The question with which a response ended, if any."""
        try:
            source = await self._tasks.find(call, response_id)
            skeleton = await self._tasks.skeleton(source, wait=False)
        except errors.ResponseNotFoundError:
            return None  # Starting the task gives the right refusal, if it is one.
        if b'"input_required"' not in skeleton:  # Most are spared the parsing.
            return None
        stored = skeletons.decode(skeleton)
        if stored["status"] != "incomplete":
            return None
        output = await self._large_output(source, stored)
        return output.question if output else replies.question_among(stored["output"])

    async def _choose_harness(
        self, call: Call, body: uhp.CreateResponseRequest
    ) -> None:
        """Move a harness that `model` names to where UHP has it."""
        if not body.model:
            return
        names = await self._model_names(call)
        harness, body.model = names.resolve(body.model)
        if not harness:
            return
        body.metadata = body.metadata or uhp.RequestMetadata()
        named = body.metadata.harness_id
        published = self._harnesses.published.find(call.principal, named or "")
        if (published.row.id if published else named) not in (None, harness.id):
            raise errors.InvalidInputError(
                "'model' and 'metadata.harness_id' name different harnesses.",
                param="model",
            )
        body.metadata.harness_id = harness.id

    async def get_response(
        self,
        call: Call,
        *,
        response_id: str,
        stream: bool | None,
        starting_after: int | None,
        last_event_id: int | None,
    ) -> AsyncIterator[RecordedEvents] | RecordedJson:
        """Return a response as it stands, or stream its events."""
        source = await self._tasks.find(call, response_id)
        if stream:
            self._context.readers.admit(call)
            after = starting_after if last_event_id is None else last_event_id
            return self._events(source, after)
        return await self._body(source, wait=False)

    async def cancel_response(self, call: Call, *, response_id: str) -> RecordedJson:
        """Stop a task, and return its response."""
        return await self._translated(*await self._sessions.cancel(call, response_id))

    async def delete_response(
        self, call: Call, *, response_id: str
    ) -> models.ResponseDeleted:
        """Delete a stored response."""
        await self._tasks.delete_response(call, response_id=response_id)
        return models.ResponseDeleted(id=response_id, deleted=True)

    async def list_input_items(
        self, call: Call, *, response_id: str, order: str
    ) -> json_lists.Reply:
        """Return a task's input as one page, last item first unless `order` is `asc`."""
        stored = await self._tasks.stored_input(call, response_id)
        items = await threads.compute(
            len(stored), references.stored_input, response_id, stored
        )
        if order != "asc":
            items.reverse()
        page = models.InputItemList(
            data=[],
            first_id=items[0]["id"] if items else None,
            last_id=items[-1]["id"] if items else None,
            has_more=False,
        )
        return await json_lists.of_rows(
            page, "data", items, _input_item, size=len(stored)
        )

    async def list_models(self, call: Call) -> json_lists.Reply:
        """List the values of `model` that name the caller's harnesses."""
        names = await self._model_names(call)
        return await json_lists.of_model(
            names.size, lambda: models.ModelList(data=names.list_models())
        )

    async def get_model(self, call: Call, *, model: str) -> models.Model:
        """Describe one value of `model`."""
        return (await self._model_names(call)).get_model(model)

    async def refuse_chat_completions(self, call: Call) -> None:
        """Point to the Responses API. LangChain and others choose this route by default."""
        raise errors.InvalidRequestError(
            "This server has no Chat Completions; set your client to the Responses API.",
            code="uhpkit_no_such_route",
            status=404,
        )

    async def _model_names(self, call: Call) -> ModelNames:
        names = await self._harnesses.names(call.principal)
        size = len(names) * BYTES_PER_NAME
        bases = self._harnesses.bases
        default = self._harnesses.published_default(call.principal)
        row = default.row if default else None
        return await threads.compute(size, ModelNames, names, bases, row)

    async def _body(self, source: ResponseSource, *, wait: bool) -> RecordedJson:
        skeleton = await self._tasks.skeleton(source, wait=wait)
        return await self._translated(source, skeleton)

    async def _translated(
        self, source: ResponseSource, skeleton: bytes
    ) -> RecordedJson:
        """The reply for a response's body in OpenAI's form."""
        if skeletons.is_whole(skeleton):
            return RecordedJson(await _response_body(skeleton))
        stored, reader = skeletons.decode(skeleton), self._tasks.reader(source)
        output = await self._large_output(source, stored)
        if output:
            return ChunkedJson(chunks=output.chunks(output.response(), reader))
        return recorded.body(skeletons.encode(replies.response(stored)), reader)

    async def _large_output(
        self, source: ResponseSource, stored: uhp_dicts.Response
    ) -> large.TranslatedOutput | None:
        """The translated items of a response, unless it holds its items itself."""
        if not reading.items_reference(stored):
            return None
        output = large.TranslatedOutput(stored)
        items = reading.items(self._database, source, stored)
        await output.read(items, self._tasks.reader(source))
        return output

    async def _events(
        self, source: ResponseSource, after: int | None
    ) -> AsyncIterator[RecordedEvents]:
        """The events after a sequence number. Earlier ones are translated to count them."""
        translator, reader = EventTranslator(), self._tasks.reader(source)
        number = 0 if after is None else after + 1
        async for _, batch in reading.batches(self._database, source, 0):
            ready: list[bytes] = []
            ending = None
            for skeleton in batch:
                given = await large.decode_event(skeleton, reader)
                stored = cast(uhp_dicts.Event, given).get("response")
                output = await self._large_output(source, stored) if stored else None
                response = output.response() if output else None
                for event in translator.translate(given, response):
                    if event.sequence_number % _EVENTS_PER_TURN == _EVENTS_PER_TURN - 1:
                        await take_turn()
                    if event.sequence_number < number:
                        continue
                    if output and isinstance(event, models.ResponseEvent):
                        ending = output.chunks(event, reader)
                    else:
                        ready.append(skeletons.encode(event))
            async for each in recorded.events(ready, number, reader):
                yield each
            number += len(ready)
            if ending:
                yield ChunkedEvent(first_id=number, chunks=ending)


async def _response_body(stored: bytes) -> bytes:
    """The JSON of a stored response in OpenAI's form."""
    return await threads.compute(
        len(stored), lambda: dumps(replies.response(loads(stored)))
    )


def _input_item(item: dict[str, Any]) -> models.InputItem:
    """An item as it was sent, with the type, status and list of parts that clients expect."""
    if item.get("type") in ("input_response", "resume"):  # These clients know neither.
        text = item.get("answer") or item.get("note") or ""
        item = {"id": item["id"], "role": "user", "content": text, "type": "message"}
    if isinstance(item.get("content"), str):
        part = {"type": "input_text", "text": item["content"]}
        if item.get("role") == "assistant":
            part |= {"type": "output_text", "annotations": []}
        item = item | {"content": [part]}
    required = typed_dicts.InputItem(id=item["id"], type=item.get("type", "message"))
    return models.InputItem.model_validate({"status": "completed", **item, **required})
