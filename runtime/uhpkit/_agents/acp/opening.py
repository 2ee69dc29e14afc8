"""Takes a new process to a session that is ready for its prompt."""

import asyncio
from typing import Any, NamedTuple

from acp import PROTOCOL_VERSION, RequestError, schema

from uhpkit._agents import logs
from uhpkit._agents.acp import prompts, servers
from uhpkit._agents.acp.link import Link
from uhpkit._agents.acp.memory import Memory
from uhpkit._agents.acp.presets import DEFAULT_MODEL, Preset, Setup
from uhpkit._harness import Task, TaskFailed
from uhpkit._updates import Notice

_GREETING = {
    "protocolVersion": PROTOCOL_VERSION,
    # No files or terminals: the agent has its own, and those are inside the sandbox.
    # Without `notices`, warnings would arrive as part of the answer.
    "clientCapabilities": {"session": {"notices": {}}},
}


class Opened(NamedTuple):
    memory: Memory
    prompt: list[dict[str, str]]
    notices: list[Notice]


async def open_session(
    link: Link, task: Task, preset: Preset, setup: Setup, memory: Memory | None
) -> Opened:
    """Continue the remembered session, or with no memory begin one."""
    abilities = await _greet(link)
    sessions = abilities.session_capabilities or schema.SessionCapabilities()
    offered, notices = await asyncio.to_thread(
        servers.offer, task, preset, abilities.mcp_capabilities
    )
    params: dict[str, Any] = {"cwd": str(task.workspace.absolute())}
    params |= {"mcpServers": offered, "_meta": setup.meta}
    is_instructed = preset.gives_instructions
    if setup.instructions and sessions.system_prompt and not is_instructed:
        content = [{"type": "text", "text": setup.instructions}]
        params["systemPrompt"] = {"mode": "append", "content": content}
        is_instructed = True

    if memory is None:
        answer = await link.call("session/new", params)
        session = schema.NewSessionResponse.model_validate(answer).session_id
        memory = Memory(session=session, model=task.model)
        memory = memory.told(setup.instructions if is_instructed else "")
    elif sessions.resume or abilities.load_session:
        method = "session/resume" if sessions.resume else "session/load"
        answer = await link.call(method, params | {"sessionId": memory.session})
    else:
        raise TaskFailed("The agent cannot continue a session.")

    if task.model != DEFAULT_MODEL:
        notices += await _choose_model(link, task, memory.session, answer or {})
    takes = abilities.prompt_capabilities or schema.PromptCapabilities()
    prompt = await asyncio.to_thread(
        prompts.blocks, task, memory, setup.instructions, with_images=bool(takes.image)
    )
    return Opened(memory, prompt, notices)


async def _greet(link: Link) -> schema.AgentCapabilities:
    answer = await link.call("initialize", _GREETING)
    greeting = schema.InitializeResponse.model_validate(answer)
    if (version := greeting.protocol_version) != PROTOCOL_VERSION:
        raise TaskFailed(f"The agent speaks ACP {version}, not {PROTOCOL_VERSION}.")
    return greeting.agent_capabilities or schema.AgentCapabilities()


async def _choose_model(
    link: Link, task: Task, session: str, answer: dict[str, Any]
) -> list[Notice]:
    options = schema.ResumeSessionResponse.model_validate(answer).config_options or ()
    option = next((o for o in options if "model" in (o.category, o.id)), None)
    if option and option.current_value == task.model:
        return []
    if option:
        method = "session/set_config_option"
        params = {"configId": option.id, "value": task.model}
    elif answer.get("models"):  # The older way, which the library has dropped.
        method, params = "session/set_model", {"modelId": task.model}
    else:
        message = (
            f"The agent has no choice of model: it runs its own, not {task.model!r}."
        )
        return [Notice(message, code="uhpkit_model_ignored")]
    try:
        await link.call(method, {"sessionId": session, **params})
    except RequestError as error:  # TASK-4: a response names the model that ran.
        logs.record(task, "the agent refused the model", f"{error} {error.data}")
        raise TaskFailed(f"The agent refused the model {task.model!r}.") from None
    return []
