"""One task on an ACP agent, from starting its process to its exit."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from acp import RequestError
from pydantic import ValidationError

from uhpkit._agents import failures
from uhpkit._agents.acp.connection import AgentConnection, error_text
from uhpkit._agents.acp.presets import DEFAULT_MODEL, AgentConfig, Preset
from uhpkit._agents.acp.session import prompts
from uhpkit._agents.acp.session.opening import ReadySession, open_session
from uhpkit._agents.acp.session.resume import ResumeState
from uhpkit._agents.acp.turn.prompt_turn import PromptTurn
from uhpkit._agents.failures import SEE_LOG
from uhpkit._harness_api.secrets import SECRET_NAME
from uhpkit._harness_api.task import Task, TaskFailed, control_of
from uhpkit._harness_api.updates import Notice, Update
from uhpkit._sandbox import processes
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


@dataclass(frozen=True, kw_only=True)
class AcpAgent:
    """An installed ACP agent, with what the operator gave it."""

    preset: Preset
    command: Sequence[str]
    variables: Mapping[str, str] = field(repr=False)
    paths: Sequence[Path]

    async def run(self, task: Task) -> AsyncIterator[Update]:
        """Run one task in a new process of the agent. This is the harness function."""
        instructions = prompts.full_instructions(
            task, with_skills=not self.preset.gives_skills
        )
        operator_env = {**control_of(task).sandbox.spec().env, **self.variables}
        config = AgentConfig(instructions=instructions, operator_env=operator_env)
        await asyncio.to_thread(self.preset.prepare, task, config)
        async with self._open_session(task, config) as (connection, session):
            for notice in session.notices:
                yield notice
            yield session.state.during_turn(task, instructions)
            redactor = _redactor(task, config)
            turn = PromptTurn(connection, session, task, self.preset, redactor)
            async with aclosing(turn.updates()) as updates:
                async for update in updates:
                    yield update
            has_saved = await connection.wait_for_exit(_EXIT_SECONDS)
        tokens = turn.usage_counter.session_tokens if has_saved else None
        yield session.state.after_turn(task, instructions, tokens)

    @asynccontextmanager
    async def _open_session(
        self, task: Task, config: AgentConfig
    ) -> AsyncIterator[tuple[AgentConnection, ReadySession]]:
        """Resume the stored session if it can go on, or else open one in a new process."""

        async def start(
            state: ResumeState | None,
        ) -> tuple[AgentConnection, ReadySession]:
            async with AsyncExitStack() as attempt:
                connection = await attempt.enter_async_context(
                    self._connect(task, config)
                )
                async with asyncio.timeout(START_SECONDS):
                    session = await open_session(
                        connection, task, self.preset, config, state
                    )
                running.push_async_exit(attempt.pop_all())
                return connection, session

        async with AsyncExitStack() as running:
            state = ResumeState.load(task)
            resumed = None
            # A session keeps its last model, and ACP cannot ask for the default one.
            if state and (task.model != DEFAULT_MODEL or state.model == task.model):
                try:
                    resumed = await start(state)
                except TaskFailed as error:  # Its saved session may even crash it.
                    failures.log(task, "the agent did not resume", str(error))
            connection, session = resumed or await start(None)
            if state and not resumed:
                session.notices.append(_SESSION_RESTARTED)
            yield connection, session

    @asynccontextmanager
    async def _connect(
        self, task: Task, config: AgentConfig
    ) -> AsyncIterator[AgentConnection]:
        """Start the agent. Its failures reach the caller only in our words (ERR-2)."""
        env = {k: v for k, v in config.env.items() if k not in config.operator_env}
        env |= self.variables
        async with task.spawn(self.command, env=env, paths=self.paths) as process:
            reading_stderr = asyncio.create_task(processes.tail(process.stderr))
            exiting = asyncio.create_task(process.wait())
            connection = AgentConnection(process)
            try:
                yield connection
            except _AGENT_ERRORS as error:
                if (
                    isinstance(error, ConnectionError)
                    and not connection.has_overlong_line
                ):
                    await asyncio.wait([exiting], timeout=_EXIT_SECONDS)
                status = exiting.result() if exiting.done() else None
                process.kill()
                await asyncio.wait([reading_stderr], timeout=_EXIT_SECONDS)
                stderr = reading_stderr.result() if reading_stderr.done() else ""
                cause = f"{error} {getattr(error, 'data', None) or ''}"[:_LOGGED_LENGTH]
                failures.log(task, "the agent failed", f"{cause}\n{stderr}")
                raise _error_for_caller(error, connection, status) from None
            finally:
                reading_stderr.cancel()
                exiting.cancel()
                connection.close()


def _error_for_caller(
    error: Exception, connection: AgentConnection, status: int | None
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
    return TaskFailed(f"The agent {what} before it had answered; {SEE_LOG}")


def _redactor(task: Task, config: AgentConfig) -> Redactor:
    """Return what hides the agent's keys in its output (AUTH-3).

    Keys are told by their names, since hiding every value would garble the output.
    """
    named = list(config.operator_env.items())
    named += [pair for each in task.mcp_servers for pair in each.headers.items()]
    secrets = (value for name, value in named if SECRET_NAME.search(name))
    return Redactor(each.removeprefix("Bearer ") for each in secrets)
