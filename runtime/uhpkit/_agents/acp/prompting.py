"""One prompt to an open session, from sending it to the way that it ends."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Iterator
from typing import Any

from acp import RequestError, schema

from uhpkit._agents import failures, logs
from uhpkit._agents.acp import errors, meters
from uhpkit._agents.acp.link import Event, Link, Question
from uhpkit._agents.acp.messages import Notification, dig
from uhpkit._agents.acp.meters import Reading
from uhpkit._agents.acp.opening import Opened
from uhpkit._agents.acp.presets import DEFAULT_MODEL, Preset
from uhpkit._agents.acp.translation import Translation
from uhpkit._harness_api.task import Task, TaskFailed, control_of
from uhpkit._harness_api.updates import Incomplete, ModelChosen, Update

_BUDGETS = {"max_tokens": "max_output_tokens", "max_turn_requests": "max_steps"}
_CUT_REPLY = Incomplete("max_output_tokens")
# An agent's own words for "whichever I choose".
_NO_MODELS = (DEFAULT_MODEL, "auto")
_MAX_MODEL_LENGTH = 200


class Prompting:
    def __init__(
        self,
        link: Link,
        opened: Opened,
        task: Task,
        preset: Preset,
        secrets: Collection[str],
    ) -> None:
        self.meter = preset.meter(task, opened.memory.tokens)
        self._link, self._opened, self._task = link, opened, task
        self._preset = preset
        self._translation = Translation(preset, secrets, task.disabled_tools)
        self._is_model_known = task.model != DEFAULT_MODEL
        self._has_streamed_usage = False
        self._is_stopping = False

    async def updates(self) -> AsyncGenerator[Update, None]:
        for update in self._opening():
            yield update
        params = {
            "sessionId": self._opened.memory.session,
            "prompt": self._opened.prompt,
        }
        call = self._link.call("session/prompt", params)
        control_of(self._task).ask_to_stop = self._ask_to_stop
        try:
            async for event in self._link.events_until(call):
                for update in self._take(event):
                    yield update
            error = call.exception()
            for update in self._translation.rest(has_failed=error is not None):
                yield update
            if error and not isinstance(error, RequestError):
                raise asyncio.CancelledError if self._is_stopping else error
            answer = None if error else call.result()
            reading = await self.meter.read(answer)
            for update in self._closing(answer, reading):
                yield update
        finally:
            control_of(self._task).ask_to_stop = None
        if self._is_stopping:  # As any harness learns that its task was stopped.
            raise asyncio.CancelledError
        if isinstance(error, RequestError):
            yield _after_error(error, reading)
        elif incomplete := self._ending(answer, reading):
            yield incomplete

    def _ask_to_stop(self) -> None:
        self._is_stopping = True
        if self._preset.counts_cancelled_turns:
            session = self._opened.memory.session
            self._link.notify("session/cancel", {"sessionId": session})
        else:  # Given the time, opencode would take further steps.
            self._link.kill()

    def _opening(self) -> Iterator[Update]:
        for earlier in self._link.backlog():
            yield from self._translation.notices(earlier)
        yield from self._name_model(self._opened.model)

    def _take(self, event: Event) -> Iterator[Update]:
        if isinstance(event, Question):
            # TASK-10: a step too many stops the task here, with no permission given.
            yield from self._translation.asking(event.request)
            choice = (
                None if self._is_stopping else self._translation.choose(event.request)
            )
            self._link.answer(event, choice)
        else:
            self.meter.observe(event)
            yield from self._usage_and_model(event)
            yield from self._translation.updates(event)

    def _usage_and_model(self, notification: Notification) -> Iterator[Update]:
        update = dig(notification.params, "update")
        yield from self._name_model(dig(update, "_meta", "_claude/model"))
        if dig(update, "sessionUpdate") == "token_usage":  # That of one model call.
            yield from self._name_model(update.get("model"))
            if usage := meters.usage_of(update.get("usage")):
                self._has_streamed_usage = True
                yield usage

    def _closing(self, answer: object, reading: Reading) -> Iterator[Update]:
        by_model = dig(answer, "_meta", "quota", "model_usage")
        for row in by_model if isinstance(by_model, list) else ():
            yield from self._name_model(dig(row, "model"))
        if reading.usage and not self._has_streamed_usage:
            yield reading.usage

    def _name_model(self, name: object) -> Iterator[Update]:
        """TASK-4: a response names the model that ran. The first that is named stands."""
        if (
            not self._is_model_known
            and isinstance(name, str)
            and name not in ("", *_NO_MODELS)
        ):
            self._is_model_known = True
            yield ModelChosen(name=name[:_MAX_MODEL_LENGTH])

    def _ending(self, answer: Any, reading: Reading) -> Incomplete | None:
        """Raises if the turn failed, and gives None if it is complete."""
        stop_reason = schema.PromptResponse.model_validate(answer).stop_reason
        if self._translation.failure is not None:
            words = "".join(self._translation.failure)
            if errors.is_cut_reply(words):
                return _CUT_REPLY
            logs.record(self._task, "the agent's model failed", words)
            message = f"The agent's model failed; {errors.SEE_LOG}"
            raise failures.recognised(words) or TaskFailed(
                message, code="provider_error"
            )
        if stop_reason == "refusal":
            raise TaskFailed("The model refused to go on.", code="provider_error")
        if stop_reason == "cancelled":
            raise TaskFailed("The agent gave up its turn.")
        if stop_reason in _BUDGETS:
            return Incomplete(_BUDGETS[stop_reason])
        return _CUT_REPLY if reading.is_cut else None


def _after_error(error: RequestError, reading: Reading) -> Incomplete:
    """Raises the agent's error, unless that only tells of a reply's token limit."""
    if errors.is_cut_reply(errors.words_of(error)):
        return _CUT_REPLY
    if reading.http_status:
        raise RequestError(
            error.code, f"HTTP {reading.http_status} {error}", error.data
        )
    raise error
