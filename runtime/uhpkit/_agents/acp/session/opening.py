"""Takes a new process to a session that is ready for its prompt."""

import asyncio
from contextlib import suppress
from typing import Any, NamedTuple

from acp import PROTOCOL_VERSION, RequestError, schema

from uhpkit._agents import failures
from uhpkit._agents.acp.connection import AgentConnection
from uhpkit._agents.acp.messages import dig
from uhpkit._agents.acp.presets import DEFAULT_MODEL, AgentConfig, Preset
from uhpkit._agents.acp.session import mcp_servers, prompts
from uhpkit._agents.acp.session.resume import ResumeState
from uhpkit._harness_api.task import Task, TaskFailed
from uhpkit._harness_api.updates import Notice

# Without the first two, warnings would arrive as the answer, and compaction as a tool call.
_SESSION_CAPABILITIES = ("notices", "compaction", "tokenUsage")


class ReadySession(NamedTuple):
    """An open session, and the prompt that is to be sent to it."""

    state: ResumeState
    prompt: list[dict[str, str]]
    notices: list[Notice]
    model: object
    """What the agent says that its session began with."""


async def open_session(
    connection: AgentConnection,
    task: Task,
    preset: Preset,
    config: AgentConfig,
    state: ResumeState | None,
) -> ReadySession:
    """Resume the session that `state` describes, or with no state begin one."""
    capabilities, declared = await _initialize(connection, preset)
    servers, notices = await asyncio.to_thread(
        mcp_servers.entries, task, preset, capabilities.mcp_capabilities
    )
    cwd = str(task.workspace.absolute())
    params: dict[str, Any] = {"cwd": cwd, "mcpServers": servers, "_meta": config.meta}
    instructions = config.instructions
    is_instructed = preset.gives_instructions
    if instructions and "systemPrompt" in declared and not is_instructed:
        content = [{"type": "text", "text": instructions}]
        params["systemPrompt"] = {"mode": "append", "content": content}
        is_instructed = True

    if state is None:
        answer = await connection.call("session/new", params)
        session_id = schema.NewSessionResponse.model_validate(answer).session_id
        state = ResumeState(session=session_id, model=task.model, tokens={})
        state = state.with_instructions(instructions if is_instructed else "")
    elif "resume" in declared or capabilities.load_session:
        method = "session/resume" if "resume" in declared else "session/load"
        answer = await connection.call(method, params | {"sessionId": state.session})
    else:
        raise TaskFailed("The agent cannot continue a session.")

    if "title" in declared:
        await _set_title(connection, state.session)
    if preset.mode and dig(answer, "modes", "currentModeId") not in (None, preset.mode):
        mode = {"sessionId": state.session, "modeId": preset.mode}
        await connection.call("session/set_mode", mode)
    if task.model != DEFAULT_MODEL:
        notices += await _choose_model(connection, task, state.session, answer)
    accepted = capabilities.prompt_capabilities or schema.PromptCapabilities()
    prompt = await asyncio.to_thread(
        prompts.content_blocks,
        task,
        state,
        instructions,
        with_images=bool(accepted.image),
    )
    model = dig(_model_option(answer), "currentValue")
    model = model or dig(answer, "models", "currentModelId")
    return ReadySession(state, prompt, notices, model)


async def _initialize(
    connection: AgentConnection, preset: Preset
) -> tuple[schema.AgentCapabilities, set[str]]:
    """Return what the agent can do, and the names of its capabilities for sessions."""
    # No files or terminals: the agent has its own, and those are inside the sandbox.
    offered: dict[str, Any] = {"session": {name: {} for name in _SESSION_CAPABILITIES}}
    if preset.has_subagent_sessions:
        offered["subagents"] = {}
    params = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": offered}
    answer = await connection.call("initialize", params)
    agent = schema.InitializeResponse.model_validate(answer)
    version = agent.protocol_version
    if version != PROTOCOL_VERSION:
        raise TaskFailed(f"The agent speaks ACP {version}, not {PROTOCOL_VERSION}.")
    sessions = dig(answer, "agentCapabilities", "sessionCapabilities")
    names = sessions if isinstance(sessions, dict) else {}
    declared = {name for name, value in names.items() if value is not None}
    return agent.agent_capabilities or schema.AgentCapabilities(), declared


async def _set_title(connection: AgentConnection, session_id: str) -> None:
    """Name the session, or the agent would send the prompt to a model for a title."""
    params = {"sessionId": session_id, "title": "UHP session"}
    with suppress(RequestError):
        await connection.call("session/set_title", params)


def _model_option(answer: object) -> Any:
    options = dig(answer, "configOptions")
    for option in options if isinstance(options, list) else ():
        if "model" in (dig(option, "category"), dig(option, "id")):
            return option
    return None


async def _choose_model(
    connection: AgentConnection, task: Task, session_id: str, answer: object
) -> list[Notice]:
    """Switch to the task's model, or return a notice that the agent has no choice."""
    option = _model_option(answer)
    if dig(option, "currentValue") == task.model:
        return []
    if option:
        method = "session/set_config_option"
        params = {"configId": option.get("id"), "value": task.model}
    elif dig(answer, "models"):  # The older way.
        method = "session/set_model"
        params = {"modelId": task.model}
    else:
        text = f"The agent has no choice of model: it runs its own, not {task.model!r}."
        return [Notice(text, code="uhpkit_model_ignored")]
    try:
        await connection.call(method, {"sessionId": session_id, **params})
    except RequestError as error:  # TASK-4: a response names the model that ran.
        failures.log(task, "the agent refused the model", f"{error} {error.data}")
        raise TaskFailed(f"The agent refused the model {task.model!r}.") from None
    return []
