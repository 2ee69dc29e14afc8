"""Takes a new process to a session that is ready for its prompt."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from acp import PROTOCOL_VERSION, RequestError, schema

from uhpkit._agents import failures
from uhpkit._agents.acp.connection import AgentConnection
from uhpkit._agents.acp.messages import dig
from uhpkit._agents.acp.presets import DEFAULT_MODEL, AgentConfig, Preset
from uhpkit._agents.acp.session import mcp_servers, prompts
from uhpkit._agents.acp.session.resume import ResumeState
from uhpkit._harness_api.task import Task, TaskFailed, control_of
from uhpkit._harness_api.updates import Notice
from uhpkit._util import threads

# Without the first two, warnings would arrive as the answer, and compaction as a tool call.
_SESSION_CAPABILITIES = ("notices", "compaction", "tokenUsage")


class ReadySession(NamedTuple):
    """An open session, and the prompt that is to be sent to it."""

    connection: AgentConnection
    state: ResumeState
    prompt: list[dict[str, str]]
    notices: list[Notice]
    model: object
    """What the agent says that its session began with."""


@dataclass
class SessionOpener:
    """Makes the calls that come before a task's prompt."""

    connection: AgentConnection
    task: Task
    preset: Preset
    config: AgentConfig

    async def open(self, state: ResumeState | None) -> ReadySession:
        """Resume the session that `state` describes, or with no state begin one."""
        capabilities, declared = await self._initialize()
        servers, notices = await threads.run_step(
            mcp_servers.entries,
            self.task,
            self.config.mcp_servers,
            self.preset,
            capabilities.mcp_capabilities,
        )
        cwd = str(self.task.workspace.absolute())
        params = {"cwd": cwd, "mcpServers": servers, "_meta": self.config.meta}
        instructions = self.config.instructions
        is_instructed = self.preset.gives_instructions
        if instructions and "systemPrompt" in declared and not is_instructed:
            content = [{"type": "text", "text": instructions}]
            params["systemPrompt"] = {"mode": "append", "content": content}
            is_instructed = True

        if state is None:
            answer = await self.connection.call("session/new", params)
            session_id = schema.NewSessionResponse.model_validate(answer).session_id
            state = ResumeState(session=session_id, model=self.task.model, tokens={})
            state = state.with_instructions(instructions if is_instructed else "")
        elif "resume" in declared or capabilities.load_session:
            method = "session/resume" if "resume" in declared else "session/load"
            answer = await self._call(state, method, **params)
        else:
            raise TaskFailed("The agent cannot continue a session.")

        await self._set_title_and_mode(state, declared, answer)
        if self.task.model != DEFAULT_MODEL:
            notices += await self._set_model(state, answer)
        # It goes in the prompt, as that is all that every agent keeps in its session.
        prime = control_of(self.task).prime
        priming = await prime() if prime and not state.is_primed else ""
        prompt = await threads.run_step(self._prompt, state, capabilities, priming)
        model = dig(_model_option(answer), "currentValue")
        model = model or dig(answer, "models", "currentModelId")
        return ReadySession(self.connection, state, prompt, notices, model)

    async def _initialize(self) -> tuple[schema.AgentCapabilities, set[str]]:
        """Return what the agent can do, and the names of its session capabilities."""
        # No files or terminals: the agent has its own, and those are inside the sandbox.
        offered: dict[str, Any] = {"session": {n: {} for n in _SESSION_CAPABILITIES}}
        if self.preset.has_subagent_sessions:
            offered["subagents"] = {}
        params = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": offered}
        answer = await self.connection.call("initialize", params)
        agent = schema.InitializeResponse.model_validate(answer)
        version = agent.protocol_version
        if version != PROTOCOL_VERSION:
            raise TaskFailed(f"The agent speaks ACP {version}, not {PROTOCOL_VERSION}.")
        sessions = dig(answer, "agentCapabilities", "sessionCapabilities")
        names = sessions if isinstance(sessions, dict) else {}
        declared = {name for name, value in names.items() if value is not None}
        return agent.agent_capabilities or schema.AgentCapabilities(), declared

    async def _set_title_and_mode(
        self, state: ResumeState, declared: set[str], answer: object
    ) -> None:
        if "title" in declared:
            # For a title of its own, it would send the prompt to a model of its choice.
            with suppress(RequestError):
                await self._call(state, "session/set_title", title="UHP session")
        mode = self.preset.mode
        if mode and dig(answer, "modes", "currentModeId") not in (None, mode):
            await self._call(state, "session/set_mode", modeId=mode)

    async def _set_model(self, state: ResumeState, answer: object) -> list[Notice]:
        """Switch to the task's model, or return a notice that there is no choice."""
        model = self.task.model
        option = _model_option(answer)
        if not (option or dig(answer, "models")):
            text = f"The agent has no choice of model: it runs its own, not {model!r}."
            return [Notice(text, code="uhpkit_model_ignored")]
        try:
            if not option:  # The older way.
                await self._call(state, "session/set_model", modelId=model)
            elif option.get("currentValue") != model:
                params = {"configId": option.get("id"), "value": model}
                await self._call(state, "session/set_config_option", **params)
        except RequestError as error:  # TASK-4: a response names the model that ran.
            cause = f"{error} {error.data}"
            failures.log(self.task, "the agent refused the model", cause)
            raise TaskFailed(f"The agent refused the model {model!r}.") from None
        return []

    def _prompt(
        self, state: ResumeState, capabilities: schema.AgentCapabilities, priming: str
    ) -> list[dict[str, str]]:
        instructions = self.config.instructions
        preface = "\n\n".join(filter(None, (priming, self.config.preface)))
        blocks = [prompts.text_block(self.task, state, instructions, preface)]
        if capabilities.prompt_capabilities and capabilities.prompt_capabilities.image:
            blocks += prompts.image_blocks(self.task.files)
        return blocks

    async def _call(self, state: ResumeState, method: str, **params: object) -> Any:
        return await self.connection.call(method, {"sessionId": state.session} | params)


def _model_option(answer: object) -> Any:
    options = dig(answer, "configOptions")
    for option in options if isinstance(options, list) else ():
        if "model" in (dig(option, "category"), dig(option, "id")):
            return option
    return None
