"""Runs an agent of the OpenAI Agents SDK for a task."""

import asyncio
import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any, cast

import agents
import openai
from agents.run import DEFAULT_MAX_TURNS, CallModelData, ModelInputData
from agents.tool_context import ToolContext

from uhpkit._agents import failures
from uhpkit._agents.frameworks import mcp_servers, openai_items
from uhpkit._agents.frameworks.history import MessageHistory, user_message
from uhpkit._agents.frameworks.reporting import Reporter
from uhpkit._agents.frameworks.tools import NOT_AN_OBJECT, TaskTool
from uhpkit._harness_api.task import Task, TaskFailed
from uhpkit._harness_api.updates import Incomplete, Reasoning, Text
from uhpkit_api.errors import ArgumentError

# The only sign that an agent which is used as a tool has failed.
_DEFAULT_TOOL_ERROR = agents.default_tool_error_function(
    agents.RunContextWrapper(None), Exception()
)
_GUARDRAIL_ERRORS = (
    agents.InputGuardrailTripwireTriggered,
    agents.OutputGuardrailTripwireTriggered,
    agents.ToolInputGuardrailTripwireTriggered,
    agents.ToolOutputGuardrailTripwireTriggered,
)


@dataclass
class OpenAIAgentsAdapter:
    """An agent of the OpenAI Agents SDK, with the options for its runs."""

    agent: agents.Agent[Any]
    models: Mapping[str, agents.Model | str]
    context: Callable[[Task], object] | None
    max_turns: int | None
    run_config: agents.RunConfig | None

    def __post_init__(self) -> None:
        if not isinstance(self.agent, agents.Agent):
            raise ArgumentError(f"expected an agents.Agent, not {type(self.agent)}")
        self._config = self.run_config or agents.RunConfig()
        if self.models and self._config.model:
            raise ArgumentError("give either models or a model in run_config, not both")
        own_model = self._config.model or self.agent.model
        self.model_names = list(self.models) or [_model_name(own_model)]

    async def run(self, task: Task, reporter: Reporter) -> None:
        """Run the agent for one task, and report what it does."""
        hooks = _ReportingHooks(task, reporter)
        max_turns = self.max_turns
        if max_turns is None and task.max_step is None:  # TASK-10: it may allow more.
            max_turns = DEFAULT_MAX_TURNS
        async with mcp_servers.connect_tools(task, reporter) as tools:
            added = [_as_tool(each, hooks.failed_calls) for each in tools]
            result = agents.Runner.run_streamed(
                self._agent_for(task, added),
                hooks.input(),
                context=self.context(task) if self.context else task,
                max_turns=max_turns,
                hooks=hooks,
                run_config=self._config_for(task, hooks.failed_calls),
            )
            try:
                await hooks.follow(result)
            except agents.MaxTurnsExceeded:
                await reporter.send(Incomplete("max_turns"))
            except openai.APIError as error:
                _raise_if_recognised(task, f"{error.code} {error}")
                raise
            except agents.ModelBehaviorError:
                _raise_if_recognised(task, hooks.provider_error)
                if not hooks.is_truncated:
                    raise
                await reporter.send(Incomplete("max_output_tokens"))
            except agents.ModelRefusalError as error:
                raise TaskFailed(f"The model refused: {error.refusal}") from None
            except _GUARDRAIL_ERRORS:
                raise TaskFailed("A guardrail of the agent stopped the task.") from None

    def _agent_for(
        self, task: Task, added: list[agents.FunctionTool]
    ) -> agents.Agent[Any]:
        """Return a copy of the agent with the task's tools and model."""
        disabled = task.disabled_tools
        own = [each for each in self.agent.tools if each.name not in disabled]
        taken = {each.name for each in own}
        tools = [*own, *(each for each in added if each.name not in taken)]
        if task.model in self.models:
            return self.agent.clone(tools=tools, model=self.models[task.model])
        return self.agent.clone(tools=tools)

    def _config_for(self, task: Task, failed_calls: set[str]) -> agents.RunConfig:
        """Return the author's configuration, with two of its callbacks extended."""
        own_filter = self._config.call_model_input_filter
        own_formatter = self._config.tool_error_formatter

        # Unlike a change to the agent's instructions, this holds after a handoff.
        async def add_instructions(data: CallModelData[Any]) -> ModelInputData:
            parts = filter(None, [data.model_data.instructions, task.instructions])
            extended = replace(data.model_data, instructions="\n\n".join(parts) or None)
            if not own_filter:
                return extended
            filtered = own_filter(replace(data, model_data=extended))
            return await filtered if inspect.isawaitable(filtered) else filtered

        # A failed tool's output looks like any other.
        def note_failure(failure: agents.ToolErrorFormatterArgs[Any]) -> Any:
            failed_calls.add(failure.call_id)
            return own_formatter(failure) if own_formatter else None

        return replace(
            self._config,
            call_model_input_filter=add_instructions,
            tool_error_formatter=note_failure,
        )


class _ReportingHooks(agents.RunHooks[Any]):
    """Reports one run as it goes."""

    def __init__(self, task: Task, reporter: Reporter) -> None:
        self.failed_calls: set[str] = set()
        self.provider_error = ""
        """What the provider said, if it ended its stream with an error."""
        self.is_truncated = False
        """Whether the model's reply ended at its limit of tokens."""
        self._task = task
        self._reporter = reporter
        self._history = MessageHistory(task, "openai-agents")
        self._user_message = {"role": "user", "content": user_message(task)}
        self._items: list[agents.RunItem] = []
        self._message_count = 0
        self._is_idle = asyncio.Event()

    def input(self) -> list[Any]:
        """Return the run's input: the earlier turns, and then the user's message."""
        earlier = [
            item
            for turn in self._task.history
            for item in openai_items.of_turn(turn, self._history.messages_of(turn))
        ]
        return [*earlier, self._user_message]

    async def on_llm_start(self, *args: Any, **kwargs: Any) -> None:
        # If the model's call fails, the SDK drops the results that are still queued.
        await self._catch_up()

    async def on_llm_end(self, *args: Any, **kwargs: Any) -> None:
        # The tools run next, so `max_step` must have had its say on their calls.
        await self._catch_up()

    async def _catch_up(self) -> None:
        """Hold the run until the server has all its events, which the SDK only queues."""
        await asyncio.sleep(0)  # The reader may be yet to wake.
        while not self._is_idle.is_set():
            await self._is_idle.wait()

    async def follow(self, result: agents.RunResultStreaming) -> None:
        """Report the run's events until it ends, and save its items."""
        try:
            await self._read_events(result)
        except Exception:
            await self._count_usage(result)
            raise
        await self._count_usage(result)
        if result.interruptions:
            raise TaskFailed(
                "The agent called a tool that needs approval, "
                "which this harness cannot give."
            )
        await self._save()
        # An agent can be set to take a tool's output for its answer.
        if self._items and isinstance(self._items[-1], agents.ToolCallOutputItem):
            await self._reporter.send(Text(openai_items.as_text(result.final_output)))

    async def _read_events(self, result: agents.RunResultStreaming) -> None:
        async with aclosing(cast(Any, result.stream_events())) as events:
            try:
                self._is_idle.set()
                async for event in events:
                    self._is_idle.clear()
                    await self._count_usage(result)
                    if isinstance(event, agents.RawResponsesStreamEvent):
                        await self._report_model_event(event.data)
                    elif isinstance(event, agents.RunItemStreamEvent):
                        await self._report_item(event.item)
                    self._is_idle.set()
            except BaseException:
                result.cancel()  # Or else closing the events would wait for the run's end.
                raise

    async def _count_usage(self, result: agents.RunResultStreaming) -> None:
        usage = result.context_wrapper.usage
        cached = usage.input_tokens_details
        await self._reporter.report_total_usage(
            usage.input_tokens,
            usage.output_tokens,
            cached.cached_tokens or 0,
            cached.cache_write_tokens or 0,
        )

    async def _report_model_event(self, event: Any) -> None:
        send = self._reporter.send
        match event.type:
            case "response.output_item.added":
                self._message_count += 1  # Chat Completions gives every item one id.
            case "response.output_text.delta":
                await send(Text(event.delta, message_id=str(self._message_count)))
            case (
                "response.reasoning_summary_text.delta"
                | "response.reasoning_text.delta"
            ):
                await send(Reasoning(event.delta))
            case "error":
                self.provider_error = f"{event.code} {event.message}"
            case "response.failed":
                self.provider_error = str(event.response.error)
            case "response.incomplete":
                details = event.response.incomplete_details
                self.is_truncated = (
                    bool(details) and details.reason == "max_output_tokens"
                )
            case "response.output_item.done" if (
                event.item.type in openai_items.HOSTED_CALLS
            ):
                item = event.item.model_dump(exclude_none=True)
                await self._report_call(item)
                await self._report_result(item)

    async def _report_item(self, item: agents.RunItem) -> None:
        self._items.append(item)
        if isinstance(item, agents.ToolCallItem | agents.HandoffCallItem):
            call = item.to_input_item()
            if call.get("type") not in openai_items.HOSTED_CALLS:
                await self._report_call(call)
        elif isinstance(item, agents.ToolCallOutputItem | agents.HandoffOutputItem):
            await self._report_result(item.to_input_item())
            # After each step, so that the next turn knows of it however this one ends.
            if not self._reporter.open_calls:
                await self._save()

    async def _report_call(self, item: openai_items.Item) -> None:
        await self._reporter.report_call(
            openai_items.call_id(item),
            openai_items.tool_name(item),
            openai_items.arguments(item),
        )

    async def _report_result(self, item: openai_items.Item) -> None:
        call_id = openai_items.call_id(item)
        output = openai_items.output(item)
        is_error = (
            call_id in self.failed_calls
            or openai_items.has_failed(item)
            or output == _DEFAULT_TOOL_ERROR
        )
        await self._reporter.report_result(call_id, output, is_error=is_error)

    async def _save(self) -> None:
        items = [self._user_message, *(each.to_input_item() for each in self._items)]
        state = self._history.with_this_turn(openai_items.as_text(items))
        await self._reporter.send(state)


def _raise_if_recognised(task: Task, text: str) -> None:
    """Fail the task with its own code, if its caller can act on a provider's error."""
    failure = failures.recognise(text)
    if failure:
        failures.log(task, "the model's provider refused", text)
        raise failure from None


def _model_name(model: agents.Model | str | None) -> str:
    # The SDK's own models have this attribute, though their interface does not.
    name = getattr(model, "model", model)
    return name if isinstance(name, str) else "default"


def _as_tool(tool: TaskTool, failed_calls: set[str]) -> agents.FunctionTool:
    async def invoke(context: ToolContext[Any], text: str) -> object:
        try:
            arguments = json.loads(text or "{}")
        except ValueError:
            arguments = None
        if isinstance(arguments, dict):
            output = await tool.call(arguments)
        else:
            output = NOT_AN_OBJECT
        if output.is_error:
            failed_calls.add(context.tool_call_id)
        images = [
            agents.ToolOutputImage(image_url=f"data:{media_type};base64,{data}")
            for media_type, data in output.images
        ]
        if not images:
            return output.text
        return [agents.ToolOutputText(text=output.text), *images]

    return agents.FunctionTool(
        tool.name, tool.description, tool.schema, invoke, strict_json_schema=False
    )
