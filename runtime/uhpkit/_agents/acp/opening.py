"""Takes a new process to a session that is ready for its prompt."""

import asyncio
from contextlib import suppress
from typing import Any, NamedTuple

from acp import PROTOCOL_VERSION, RequestError, schema

from uhpkit._agents import logs
from uhpkit._agents.acp import prompts, servers
from uhpkit._agents.acp.link import Link
from uhpkit._agents.acp.memory import Memory
from uhpkit._agents.acp.messages import dig
from uhpkit._agents.acp.presets import DEFAULT_MODEL, Preset, Setup
from uhpkit._harness_api.task import Task, TaskFailed
from uhpkit._harness_api.updates import Notice

# Without the first two, warnings would arrive as the answer, and compaction as a tool call.
_SESSION_CAPABILITIES: dict[str, Any] = {
    "notices": {},
    "compaction": {},
    "tokenUsage": {},
}


class Opened(NamedTuple):
    memory: Memory
    prompt: list[dict[str, str]]
    notices: list[Notice]
    model: object
    """What the agent says that its session began with."""


async def open_session(
    link: Link, task: Task, preset: Preset, setup: Setup, memory: Memory | None
) -> Opened:
    """Continue the remembered session, or with no memory begin one."""
    abilities, declared = await _greet(link, preset)
    offered, notices = await asyncio.to_thread(
        servers.offer, task, preset, abilities.mcp_capabilities
    )
    params: dict[str, Any] = {"cwd": str(task.workspace.absolute())}
    params |= {"mcpServers": offered, "_meta": setup.meta}
    is_instructed = preset.gives_instructions
    if setup.instructions and "systemPrompt" in declared and not is_instructed:
        content = [{"type": "text", "text": setup.instructions}]
        params["systemPrompt"] = {"mode": "append", "content": content}
        is_instructed = True

    if memory is None:
        answer = await link.call("session/new", params)
        session = schema.NewSessionResponse.model_validate(answer).session_id
        memory = Memory(session=session, model=task.model, tokens={})
        memory = memory.told(setup.instructions if is_instructed else "")
    elif "resume" in declared or abilities.load_session:
        method = "session/resume" if "resume" in declared else "session/load"
        answer = await link.call(method, params | {"sessionId": memory.session})
    else:
        raise TaskFailed("The agent cannot continue a session.")

    if "title" in declared:
        await _set_title(link, memory.session)
    if preset.mode and dig(answer, "modes", "currentModeId") not in (None, preset.mode):
        mode = {"sessionId": memory.session, "modeId": preset.mode}
        await link.call("session/set_mode", mode)
    option = _model_option(answer)
    if task.model != DEFAULT_MODEL:
        notices += await _choose_model(link, task, memory.session, answer)
    takes = abilities.prompt_capabilities or schema.PromptCapabilities()
    prompt = await asyncio.to_thread(
        prompts.blocks, task, memory, setup.instructions, with_images=bool(takes.image)
    )
    model = dig(option, "currentValue") or dig(answer, "models", "currentModelId")
    return Opened(memory, prompt, notices, model)


async def _greet(
    link: Link, preset: Preset
) -> tuple[schema.AgentCapabilities, set[str]]:
    """What the agent can do, and the names of its capabilities for sessions."""
    # No files or terminals: the agent has its own, and those are inside the sandbox.
    ours: dict[str, Any] = {"session": _SESSION_CAPABILITIES}
    if preset.has_subagent_sessions:
        ours["subagents"] = {}
    params = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": ours}
    answer = await link.call("initialize", params)
    greeting = schema.InitializeResponse.model_validate(answer)
    if (version := greeting.protocol_version) != PROTOCOL_VERSION:
        raise TaskFailed(f"The agent speaks ACP {version}, not {PROTOCOL_VERSION}.")
    sessions = dig(answer, "agentCapabilities", "sessionCapabilities")
    names = sessions if isinstance(sessions, dict) else {}
    declared = {name for name, value in names.items() if value is not None}
    return greeting.agent_capabilities or schema.AgentCapabilities(), declared


async def _set_title(link: Link, session: str) -> None:
    """For a title of its own, an agent would send the prompt to a model of its choice."""
    with suppress(RequestError):
        await link.call(
            "session/set_title", {"sessionId": session, "title": "UHP session"}
        )


def _model_option(answer: object) -> Any:
    options = dig(answer, "configOptions")
    for option in options if isinstance(options, list) else ():
        if "model" in (dig(option, "category"), dig(option, "id")):
            return option
    return None


async def _choose_model(
    link: Link, task: Task, session: str, answer: object
) -> list[Notice]:
    option = _model_option(answer)
    if dig(option, "currentValue") == task.model:
        return []
    if option:
        method = "session/set_config_option"
        params = {"configId": option.get("id"), "value": task.model}
    elif dig(answer, "models"):  # The older way.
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
