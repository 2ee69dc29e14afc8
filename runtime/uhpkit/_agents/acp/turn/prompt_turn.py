"""One prompt to an open session, from sending it to the way that it ends."""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable, Collection, Iterator

from acp import RequestError, schema

from uhpkit._agents import failures
from uhpkit._agents.acp.connection import AgentMessage, PermissionRequest, error_text
from uhpkit._agents.acp.messages import Notification, dig
from uhpkit._agents.acp.presets import DEFAULT_MODEL, Preset
from uhpkit._agents.acp.session.opening import ReadySession
from uhpkit._agents.acp.turn.asking import ASK_USER, ASKED, Asking
from uhpkit._agents.acp.turn.translation import UpdateTranslator
from uhpkit._agents.acp.usage import TurnSummary, parse_usage
from uhpkit._harness_api.task import Task, TaskFailed, control_of, output_limit
from uhpkit._harness_api.updates import (
    Incomplete,
    ModelChosen,
    Notice,
    ToolCall,
    ToolResult,
    Update,
)
from uhpkit._sandbox.limits import LimitExceeded
from uhpkit._util.redaction import Redactor

_BUDGETS = {"max_tokens": "max_output_tokens", "max_turn_requests": "max_steps"}
_TRUNCATED = Incomplete("max_output_tokens")
_TRUNCATION_ERRORS = (
    "Incomplete response returned, reason: max_output_tokens",  # Codex
    "'errorKind': 'max_output_tokens'",  # Claude
)
# An agent's own words for "whichever I choose".
_UNNAMED_MODELS = ("", DEFAULT_MODEL, "auto")
_MAX_MODEL_LENGTH = 200
# After a question, how long an agent has to end its turn, and then to heed a cancel.
_LAST_WORDS_SECONDS = 30.0
_CANCEL_SECONDS = 5.0
_ARGUMENTS_SECONDS = 10.0
_MAX_EARLY_REQUESTS = 64
_CANNOT_APPROVE = Notice(
    "A tool call was refused, as the agent offers no way to allow it just once.",
    code="uhpkit_agent_notice",
)


class PromptTurn:
    """ACP's prompt turn, as the updates of a harness."""

    def __init__(
        self,
        session: ReadySession,
        task: Task,
        preset: Preset,
        redactor: Redactor,
        *,
        asking: Asking,
        ask_user_names: Collection[str],
    ) -> None:
        self.is_whole = True
        """False if the turn was cut short for a question, so the agent may lack some of it."""
        self.has_compacted = False
        """Whether the agent has put a summary in place of what it was told."""
        self.usage_counter = preset.usage_counter(task, session.state.tokens)
        self._connection = session.connection
        self._session_id = session.state.session
        self._session = session
        self._task = task
        self._preset = preset
        self._translator = UpdateTranslator(preset, redactor, task.disabled_tools)
        self._is_model_known = task.model != DEFAULT_MODEL
        self._has_streamed_usage = False
        self._is_stopping = False
        self._redactor = redactor
        self._asking = asking
        self._ask_user_names = ask_user_names
        self._has_reported_question = False
        self._early_requests: list[PermissionRequest] = []
        """Those that wait for their calls' arguments."""
        self._is_over = False
        self._timers: list[asyncio.TimerHandle] = []

    async def updates(self) -> AsyncGenerator[Update, None]:
        """Send the prompt, and yield the turn's updates. Raises if the turn fails."""
        for update in self._first_updates():
            yield update
        params = {"sessionId": self._session_id, "prompt": self._session.prompt}
        call = self._connection.call("session/prompt", params)
        control_of(self._task).ask_to_stop = self._ask_to_stop
        question = self._asking.question
        question.add_done_callback(self._limit_last_words)
        try:
            async for message in self._connection.messages_until(call):
                for update in self._receive(message):
                    self._watch_calls(update)
                    yield update
                if self._translator.held_bytes > output_limit(self._task):
                    raise LimitExceeded("max_output_bytes")
            self._stop_timers()
            error = call.exception()
            for update in self._translator.finish(has_failed=error is not None):
                self._watch_calls(update)
                yield update
            if error and not (isinstance(error, RequestError) or question.done()):
                raise asyncio.CancelledError if self._is_stopping else error
            answer = None if error else call.result()
            summary = await self.usage_counter.summarise(answer)
            for update in self._last_updates(answer, summary):
                yield update
        finally:
            control_of(self._task).ask_to_stop = None
            self._stop_timers()
        if self._is_stopping:  # As any harness learns that its task was stopped.
            raise asyncio.CancelledError
        if question.done():  # It stands, however the rest of the turn went.
            self.is_whole = self.is_whole and error is None
            for update in self._unreported_question():
                yield update
        elif isinstance(error, RequestError):
            yield _ending_after_error(error, summary)
        else:
            incomplete = self._ending(answer, summary)
            if incomplete:
                yield incomplete

    def _ask_to_stop(self) -> None:
        self._is_stopping = True
        if self._preset.counts_cancelled_turns:
            self._connection.notify("session/cancel", {"sessionId": self._session_id})
        else:  # Given the time, opencode would take further steps.
            self._connection.kill()

    def _first_updates(self) -> Iterator[Update]:
        for earlier in self._connection.take_notifications():
            yield from self._translator.notices(earlier)
        yield from self._name_model(self._session.model)

    def _receive(self, message: AgentMessage) -> Iterator[Update]:
        if not isinstance(message, PermissionRequest):
            yield from self._translate(message)
        elif self._asking.approves and self._preset.requests_before_arguments:
            self._await_arguments(message)
        else:
            yield from self._answer_request(message)
        for request in list(self._early_requests):
            if self._translator.has_begun(request.params) and self._take_early(request):
                yield from self._answer_request(request)

    def _await_arguments(self, request: PermissionRequest) -> None:
        """Hold a request back, since nobody can approve a call without its arguments."""
        request.params.tool_call.raw_input = None  # It is at best a part of them.
        self._early_requests.append(request)
        if len(self._early_requests) > _MAX_EARLY_REQUESTS:
            self._refuse_early(request)
        else:
            self._start_timer(_ARGUMENTS_SECONDS, lambda: self._refuse_early(request))

    def _take_early(self, request: PermissionRequest) -> bool:
        is_waiting = request in self._early_requests
        if is_waiting:
            self._early_requests.remove(request)
        return is_waiting

    def _refuse_early(self, request: PermissionRequest) -> None:
        if self._take_early(request):
            self._connection.answer(request, None)

    def _answer_request(self, request: PermissionRequest) -> Iterator[Update]:
        # TASK-10: a step too many stops the task here, with no permission given.
        yield from self._translator.announce_request(request.params, request.size)
        option = self._translator.choose_option(request.params)
        kinds = {each.option_id: each.kind for each in request.params.options}
        kind = kinds.get(option) if option is not None else None
        call, asking = self._translator.call_of(request.params), self._asking
        needs_approval = asking.approves and call.name not in self._ask_user_names
        if self._is_stopping:
            option = None
        elif asking.question.done():
            option = None
            self._cancel_for_question()
        elif needs_approval and kind == "allow_always":
            option = None
            yield _CANNOT_APPROVE
        elif needs_approval and kind == "allow_once":
            is_approved = asking.allow_or_ask(call, self._redactor)
            if not is_approved:
                option = None
                self._cancel_for_question()
        self._connection.answer(request, option)

    def _watch_calls(self, update: Update) -> None:
        """Cancel the turn of an agent that goes on working after its question."""
        if not isinstance(update, ToolCall):
            return
        if update.name in self._ask_user_names:
            self._has_reported_question = True
        elif self._asking.question.done():
            self._cancel_for_question()

    def _unreported_question(self) -> Iterator[Update]:
        """Record the call to `ask_user`, if the agent did not report it by that name."""
        arguments = self._asking.arguments
        if arguments is not None and not self._has_reported_question:
            text = self._redactor.redact(json.dumps(arguments, ensure_ascii=False))
            yield ToolCall(ASK_USER, text, call_id=ASK_USER)
            yield ToolResult(ASKED, call_id=ASK_USER)

    def _limit_last_words(self, _: object) -> None:
        # A turn that ends by itself has exact usage, and leaves the agent's session tidy.
        self._start_timer(_LAST_WORDS_SECONDS, self._cancel_for_question)

    def _cancel_for_question(self) -> None:
        if self.is_whole and not self._is_over:
            self.is_whole = False
            self._connection.notify("session/cancel", {"sessionId": self._session_id})
            self._start_timer(_CANCEL_SECONDS, self._connection.kill)

    def _start_timer(self, seconds: float, action: Callable[[], None]) -> None:
        if not self._is_over:
            self._timers.append(asyncio.get_running_loop().call_later(seconds, action))

    def _stop_timers(self) -> None:
        self._is_over = True
        for timer in self._timers:
            timer.cancel()

    def _translate(self, notification: Notification) -> Iterator[Update]:
        self.usage_counter.observe(notification)
        update = dig(notification.params, "update")
        yield from self._name_model(dig(update, "_meta", "_claude/model"))
        if dig(update, "sessionUpdate") == "compaction_update":
            self.has_compacted |= update.get("status") == "completed"
        if dig(update, "sessionUpdate") == "token_usage":  # That of one model call.
            yield from self._name_model(update.get("model"))
            usage = parse_usage(update.get("usage"))
            if usage:
                self._has_streamed_usage = True
                yield usage
        yield from self._translator.updates(notification)

    def _last_updates(self, answer: object, summary: TurnSummary) -> Iterator[Update]:
        by_model = dig(answer, "_meta", "quota", "model_usage")
        for row in by_model if isinstance(by_model, list) else ():
            yield from self._name_model(dig(row, "model"))
        if summary.usage and not self._has_streamed_usage:
            yield summary.usage

    def _name_model(self, name: object) -> Iterator[Update]:
        """Report the first model that the agent names as the one that ran (TASK-4)."""
        is_name = isinstance(name, str) and name not in _UNNAMED_MODELS
        if is_name and not self._is_model_known:
            self._is_model_known = True
            yield ModelChosen(name=str(name)[:_MAX_MODEL_LENGTH])

    def _ending(self, answer: object, summary: TurnSummary) -> Incomplete | None:
        """Return why the turn is incomplete, if it is. Raises if it failed."""
        stop_reason = schema.PromptResponse.model_validate(answer).stop_reason
        if self._translator.error_text is not None:
            text = "".join(self._translator.error_text)
            if _is_truncation(text):
                return _TRUNCATED
            failures.log(self._task, "the agent's model failed", text)
            message = f"The agent's model failed; {failures.SEE_LOG}"
            raise failures.recognise(text) or TaskFailed(message, code="provider_error")
        if stop_reason == "refusal":
            raise TaskFailed("The model refused to go on.", code="provider_error")
        if stop_reason == "cancelled":
            raise TaskFailed("The agent gave up its turn.")
        if stop_reason in _BUDGETS:
            return Incomplete(_BUDGETS[stop_reason])
        return _TRUNCATED if summary.is_truncated else None


def _ending_after_error(error: RequestError, summary: TurnSummary) -> Incomplete:
    """Raise the agent's error, unless that only tells of a reply's token limit."""
    if _is_truncation(error_text(error)):
        return _TRUNCATED
    if summary.http_status:
        message = f"HTTP {summary.http_status} {error}"
        raise RequestError(error.code, message, error.data)
    raise error


def _is_truncation(text: str) -> bool:
    return any(each in text for each in _TRUNCATION_ERRORS)
