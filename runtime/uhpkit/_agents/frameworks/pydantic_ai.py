"""Runs a pydantic-ai agent for a task."""

import base64
from collections.abc import AsyncIterable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pydantic_ai
from pydantic import ValidationError
from pydantic_ai import RunContext, RunUsage, UsageLimits, exceptions, messages
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability, ReinjectSystemPrompt
from pydantic_ai.messages import PartDeltaEvent, PartEndEvent, PartStartEvent
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_core import to_json

from uhpkit._agents import failures
from uhpkit._agents.frameworks import mcp_servers
from uhpkit._agents.frameworks.history import MessageHistory, user_message
from uhpkit._agents.frameworks.reporting import Reporter
from uhpkit._agents.frameworks.tools import NOT_AN_OBJECT, TaskTool
from uhpkit._harness_api.task import Task, TaskFailed, Turn
from uhpkit._harness_api.updates import Incomplete, Reasoning, Text
from uhpkit_api.errors import ArgumentError

_PROVIDER_FAILURES = {
    exceptions.ModelAuthenticationError: failures.REFUSED_KEY,
    exceptions.ModelContextWindowExceededError: failures.FULL_CONTEXT,
    exceptions.ModelQuotaExceededError: failures.SPENT_QUOTA,
    exceptions.ModelRateLimitError: failures.RATE_LIMIT,
}


@dataclass
class PydanticAiAdapter:
    """A pydantic-ai agent, with the options for its runs."""

    agent: AbstractAgent[Any, Any]
    models: Mapping[str, Model | str]
    deps: Callable[[Task], object] | None
    usage_limits: UsageLimits | None

    def __post_init__(self) -> None:
        if not isinstance(self.agent, AbstractAgent):
            raise ArgumentError(f"expected a pydantic_ai.Agent, not {type(self.agent)}")
        self.model_names = list(self.models) or [_model_name(self.agent.model)]

    async def run(self, task: Task, reporter: Reporter) -> None:
        """Run the agent for one task, and report what it does."""
        history = MessageHistory(task, "pydantic-ai")
        capability = _ReportingCapability(task, reporter, history, RunUsage())
        try:
            async with mcp_servers.connect_tools(task, reporter) as tools:
                result = await self._run_agent(task, tools, capability)
                await capability.finish(result)
        except Exception as error:
            await capability.count_usage()
            if isinstance(error, exceptions.UsageLimitExceeded):
                await reporter.send(Incomplete("usage_limits"))
            elif isinstance(error, exceptions.OutputTokenLimitExceeded):
                await reporter.send(Incomplete("max_output_tokens"))
            elif failure := _provider_failure(error):
                failures.log(task, "the model's provider refused", repr(error))
                raise failure from None
            else:
                raise

    async def _run_agent(
        self, task: Task, tools: Sequence[TaskTool], capability: "_ReportingCapability"
    ) -> pydantic_ai.AgentRunResult[Any]:
        limits = self.usage_limits
        if limits is None and task.max_step is not None:
            limits = UsageLimits(request_limit=None)  # TASK-10: it may allow over 50.
        earlier = [
            message
            for turn in task.history
            for message in _messages_of(turn, capability.history.messages_of(turn))
        ]
        return await self.agent.run(
            user_message(task),
            message_history=earlier,
            instructions=task.instructions or None,
            model=self.models.get(task.model),
            deps=self.deps(task) if self.deps else task,
            usage=capability.usage,
            usage_limits=limits,
            toolsets=[pydantic_ai.FunctionToolset([_as_tool(each) for each in tools])],
            # The framework expects a system prompt to be in the history already.
            capabilities=[ReinjectSystemPrompt(id="uhpkit_system_prompt"), capability],
        )


@dataclass
class _ReportingCapability(AbstractCapability[Any]):
    """Reports one run as it goes, and hides the tools that its task disables."""

    task: Task
    reporter: Reporter
    history: MessageHistory
    usage: RunUsage
    _message_count: int = 0
    _is_output_from_tool: bool = False

    async def prepare_tools(
        self, ctx: RunContext[Any], tool_defs: list[pydantic_ai.ToolDefinition]
    ) -> list[pydantic_ai.ToolDefinition]:
        return [each for each in tool_defs if each.name not in self.task.disabled_tools]

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, args: Any, **_: Any
    ) -> Any:
        # The framework checks nothing for a tool that is made from a schema.
        if not isinstance(args, dict):
            raise exceptions.ToolFailed(NOT_AN_OBJECT.text)
        return args

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        # After each step, so that the next turn knows of it however this one ends.
        new = [each for each in ctx.messages if each.run_id == ctx.run_id]
        if len(new) > 1:
            await self._save(new)
        return request_context

    async def wrap_run_event_stream(
        self, ctx: RunContext[Any], *, stream: AsyncIterable[messages.AgentStreamEvent]
    ) -> AsyncIterable[messages.AgentStreamEvent]:
        self._message_count += 1
        async for event in stream:
            await self._report(event)
            yield event

    async def count_usage(self) -> None:
        """Report the tokens used since the last count."""
        usage = self.usage
        await self.reporter.report_total_usage(
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_read_tokens,
            usage.cache_write_tokens,
        )

    async def finish(self, result: pydantic_ai.AgentRunResult[Any]) -> None:
        """Report how the run ended, and save its messages."""
        await self.count_usage()
        output = result.output
        if isinstance(output, pydantic_ai.DeferredToolRequests):
            raise TaskFailed(
                "The agent called a tool that needs approval or an outside result, "
                "which this harness cannot give."
            )
        await self._save(result.new_messages())
        if self._is_output_from_tool:
            text = output if isinstance(output, str) else to_json(output).decode()
            await self.reporter.send(Text(text, message_id="output"))
        if result.response.finish_reason == "length":
            await self.reporter.send(Incomplete("max_output_tokens"))

    async def _save(self, new: list[messages.ModelMessage]) -> None:
        text = messages.ModelMessagesTypeAdapter.dump_json(new).decode()
        await self.reporter.send(self.history.with_this_turn(text))

    async def _report(self, event: messages.AgentStreamEvent) -> None:
        reporter = self.reporter
        await self.count_usage()
        match event:
            case PartStartEvent(part=messages.TextPart(content=text)) | PartDeltaEvent(
                delta=messages.TextPartDelta(content_delta=text)
            ):
                await reporter.send(Text(text, message_id=str(self._message_count)))
            case PartStartEvent(
                part=messages.ThinkingPart(content=text)
            ) | PartDeltaEvent(
                delta=messages.ThinkingPartDelta(content_delta=str(text))
            ):
                await reporter.send(Reasoning(text))
            case messages.FunctionToolCallEvent(part=call) | PartEndEvent(
                part=messages.NativeToolCallPart() as call
            ):
                await reporter.report_call(call.tool_call_id, call.tool_name, call.args)
            case messages.FunctionToolResultEvent(part=answer) | PartStartEvent(
                part=messages.NativeToolReturnPart() as answer
            ):
                await reporter.report_result(
                    answer.tool_call_id,
                    answer.model_response_str(wrap_if_error=False),
                    is_error=answer.outcome != "success",
                )
            case messages.FinalResultEvent():
                self._is_output_from_tool = event.tool_name is not None


def _provider_failure(error: Exception) -> TaskFailed | None:
    """Return the error for the caller, if this is one that they can act on."""
    if isinstance(error, exceptions.FallbackExceptionGroup):
        return _provider_failure(error.exceptions[-1])
    for kind, failure in _PROVIDER_FAILURES.items():
        if isinstance(error, kind):
            return failure.error()
    return None


def _model_name(model: Model | str | None) -> str:
    return model.model_name if isinstance(model, Model) else model or "default"


def _messages_of(turn: Turn, saved: str | None) -> list[messages.ModelMessage]:
    if saved:
        # Another version of the framework may have written them.
        with suppress(ValidationError):
            return messages.ModelMessagesTypeAdapter.validate_json(saved)
    asked = messages.ModelRequest([messages.UserPromptPart(turn.prompt)])
    answered = messages.ModelResponse([messages.TextPart(turn.output_text)])
    return [asked, answered] if turn.output_text else [asked]


def _as_tool(tool: TaskTool) -> pydantic_ai.Tool[Any]:
    async def call(**arguments: Any) -> object:
        output = await tool.call(arguments)
        if output.is_error:
            raise exceptions.ToolFailed(output.text)
        images = [
            messages.BinaryContent(base64.b64decode(data), media_type=media_type)
            for media_type, data in output.images
        ]
        return [output.text, *images] if images else output.text

    return pydantic_ai.Tool.from_schema(call, tool.name, tool.description, tool.schema)
