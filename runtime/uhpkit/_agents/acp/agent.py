"""One task on an ACP agent, from starting its process to its exit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, replace

from acp import RequestError
from pydantic import ValidationError

from uhpkit._agents import failures
from uhpkit._agents.acp.connection import AgentConnection, error_text
from uhpkit._agents.acp.presets import DEFAULT_MODEL, AgentConfig, Preset
from uhpkit._agents.acp.session import prompts
from uhpkit._agents.acp.session.opening import ReadySession, SessionOpener
from uhpkit._agents.acp.session.resume import ResumeState
from uhpkit._agents.acp.tool_server import ToolServer
from uhpkit._agents.acp.turn.asking import ASK_USER, Asking
from uhpkit._agents.acp.turn.prompt_turn import PromptTurn
from uhpkit._agents.failures import SEE_LOG
from uhpkit._harness_api.secrets import SECRET_NAME
from uhpkit._harness_api.task import Task, TaskFailed, control_of, output_limit
from uhpkit._harness_api.updates import Ask, Notice, Update
from uhpkit._sandbox import processes
from uhpkit._sandbox.installs import InstalledProgram
from uhpkit._util import threads
from uhpkit._util.redaction import Redactor

START_SECONDS = 120.0
# Time for an agent to save its session once its input is closed.
_EXIT_SECONDS = 2.0
_AGENT_ERRORS = (RequestError, ValidationError, ConnectionError, TimeoutError)
_LOGGED_LENGTH = 10_000
_SESSION_RESTARTED = Notice(
    "The agent could not continue its own session, so it began a new one with the text "
    "of the earlier turns.",
    code="uhpkit_session_restarted",
)


@dataclass(frozen=True)
class AcpAgent:
    """An installed ACP agent, and the preset that says how to drive it."""

    program: InstalledProgram
    preset: Preset
    asks: bool = False
    """Whether its model gets the tool `ask_user`."""
    approves: bool = False
    """Whether its requests for permission become questions."""

    async def run(self, task: Task) -> AsyncIterator[Update]:
        """Run one task in a new process of the agent. This is the harness function."""
        stored = ResumeState.load(task)
        asking = Asking(
            task, stored.awaited if stored else None, approves=self.approves
        )
        ask_user = self.preset.ask_user_prefix + ASK_USER
        may_ask = self.asks and ASK_USER not in task.disabled_tools
        own_tools = [asking.tool(ask_user)] if may_ask else []
        tool_server = ToolServer(task, [*control_of(task).tools, *own_tools])
        instructions = prompts.full_instructions(task, self.preset)
        if self.approves and self.preset.approval_instructions:
            parts = instructions, self.preset.approval_instructions
            instructions = "\n\n".join(filter(None, parts))
        async with tool_server.listening():
            config = AgentConfig(
                instructions=instructions,
                operator_env=self._prepare_network(task),
                approves=self.approves,
                preface=asking.preface,
                mcp_servers=[*task.mcp_servers, *tool_server.mcp_servers],
                paths=tool_server.paths,
            )
            await threads.run_step(self.preset.prepare, task, config)
            async with self._session(task, config, stored) as session:
                for notice in session.notices:
                    yield notice
                yield session.state.during_turn(task, instructions)
                turn = PromptTurn(
                    session,
                    task,
                    self.preset,
                    _redactor(task, config),
                    asking=asking,
                    ask_user_names=tool_server.names_of(ask_user),
                )
                async with aclosing(turn.updates()) as updates:
                    async for update in updates:
                        yield update
                has_saved = await session.connection.wait_for_exit(_EXIT_SECONDS)
        is_primed = bool(control_of(task).prime) and not turn.has_compacted
        if turn.is_whole:
            tokens = turn.usage_counter.session_tokens if has_saved else None
            yield session.state.after_turn(
                task, instructions, tokens, is_primed=is_primed
            )
        else:
            is_primed = is_primed and session.state.is_primed
            yield session.state.during_turn(
                task, instructions, asking.awaited, is_primed=is_primed
            )
        if asking.question.done():  # Last, since it ends the task.
            yield _redacted(asking.question.result(), _redactor(task, config))

    def _prepare_network(self, task: Task) -> dict[str, str]:
        """Put the model behind the proxy, if there is one. Return the operator's variables."""
        control = control_of(task)
        variables = {**control.sandbox.spec().env, **self.program.env}
        if control.sandbox.processes().sandbox.network:
            control.network = self.preset.network_access(variables)
            model = control.network.model
            if model:  # A preset may write it into the agent's configuration.
                variables[model.url_variable] = model.url_in_sandbox
        return variables

    @asynccontextmanager
    async def _session(
        self, task: Task, config: AgentConfig, state: ResumeState | None
    ) -> AsyncIterator[ReadySession]:
        """Resume the stored session if it can go on, or else open one in a new process."""
        async with AsyncExitStack() as stack:
            session = None
            # A session keeps its last model, and ACP cannot ask for the default one.
            if state and (task.model != DEFAULT_MODEL or state.model == task.model):
                try:
                    resuming = self._start(task, config, state)
                    session = await stack.enter_async_context(resuming)
                except TaskFailed as error:  # Its saved session may even crash it.
                    failures.log(task, "the agent did not resume", str(error))
            if not session:
                starting = self._start(task, config, None)
                session = await stack.enter_async_context(starting)
                if state:
                    session.notices.append(_SESSION_RESTARTED)
            yield session

    @asynccontextmanager
    async def _start(
        self, task: Task, config: AgentConfig, state: ResumeState | None
    ) -> AsyncIterator[ReadySession]:
        """Start the agent and open a session. Failures come out in our words (ERR-2)."""
        program = self.program
        env = {k: v for k, v in config.env.items() if k not in config.operator_env}
        env |= program.env
        paths = [*program.paths, *config.paths]
        async with task.spawn(program.command, env=env, paths=paths) as process:
            reading_stderr = asyncio.create_task(processes.read_tail(process.stderr))
            exiting = asyncio.create_task(process.wait())
            connection = AgentConnection(process, output_limit(task))
            opener = SessionOpener(connection, task, self.preset, config)
            try:
                async with asyncio.timeout(START_SECONDS):
                    session = await opener.open(state)
                yield session
            except _AGENT_ERRORS as error:
                is_disconnected = isinstance(error, ConnectionError)
                if is_disconnected and not connection.has_overlong_line:
                    await asyncio.wait([exiting], timeout=_EXIT_SECONDS)
                status = exiting.result() if exiting.done() else None
                process.kill()
                await asyncio.wait([reading_stderr], timeout=_EXIT_SECONDS)
                stderr = reading_stderr.result() if reading_stderr.done() else ""
                cause = f"{error} {getattr(error, 'data', None) or ''}"[:_LOGGED_LENGTH]
                failures.log(task, "the agent failed", f"{cause}\n{stderr}")
                hint = failures.limit_hint(task, f"{cause}\n{stderr}")
                raise _error_for_caller(error, connection, status, hint) from None
            finally:
                reading_stderr.cancel()
                exiting.cancel()
                connection.close()


def _error_for_caller(
    error: Exception, connection: AgentConnection, status: int | None, hint: str
) -> TaskFailed:
    if isinstance(error, RequestError):
        message = f"The agent or its model reported an error; {SEE_LOG}"
        return failures.recognise(error_text(error)) or TaskFailed(message)
    if isinstance(error, TimeoutError):
        return TaskFailed(f"The agent was not ready within {START_SECONDS:g} seconds.")
    if isinstance(error, ValidationError):
        return TaskFailed(f"The agent's answer is not valid ACP; {SEE_LOG}")
    if connection.has_overlong_line:
        return TaskFailed("The agent sent a message that is too long.")
    what = "closed its output" if status is None else f"exited with status {status}"
    return TaskFailed(f"The agent {what} before it had answered; {SEE_LOG}{hint}")


def _redacted(question: Ask, redactor: Redactor) -> Ask:
    """Return a question without the agent's keys in its prompt and labels."""
    labels = {
        key: redactor.redact(text) for key, text in (question.options or {}).items()
    }
    return replace(
        question, prompt=redactor.redact(question.prompt), options=labels or None
    )


def _redactor(task: Task, config: AgentConfig) -> Redactor:
    """Return what hides the agent's keys in its output (AUTH-3).

    Keys are told by their names, since hiding every value would garble the output.
    """
    named = list(config.operator_env.items())
    named += [pair for each in task.mcp_servers for pair in each.headers.items()]
    secrets = (value for name, value in named if SECRET_NAME.search(name))
    return Redactor(each.removeprefix("Bearer ") for each in secrets)
