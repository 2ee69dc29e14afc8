"""One task on an ACP agent, from starting its process to its exit."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from acp import RequestError
from pydantic import ValidationError

from uhpkit._agents import failures, logs
from uhpkit._agents.acp import errors, prompts
from uhpkit._agents.acp.errors import SEE_LOG
from uhpkit._agents.acp.link import Link
from uhpkit._agents.acp.memory import Memory
from uhpkit._agents.acp.opening import Opened, open_session
from uhpkit._agents.acp.presets import DEFAULT_MODEL, Preset, Setup
from uhpkit._agents.acp.prompting import Prompting
from uhpkit._harness_api.secrets import SECRET_NAME, SHORTEST_SECRET
from uhpkit._harness_api.task import Task, TaskFailed, control_of
from uhpkit._harness_api.updates import Notice, Update
from uhpkit._sandbox import processes

START_SECONDS = 120.0
# Time for an agent to save its session once its input is closed.
_EXIT_SECONDS = 2.0
_FAULTS = (RequestError, ValidationError, ConnectionError, TimeoutError)
_LOGGED_LENGTH = 10_000
_BEGUN_AFRESH = Notice(
    "The agent could not continue its own session, so it began a new one with the text "
    "of the earlier turns.",
    code="uhpkit_session_restarted",
)


@dataclass(frozen=True, kw_only=True)
class Agent:
    preset: Preset
    command: Sequence[str]
    variables: Mapping[str, str] = field(repr=False)
    paths: Sequence[Path]

    async def run(self, task: Task) -> AsyncIterator[Update]:
        listed = {**control_of(task).sandbox.spec().env, **self.variables}
        told = prompts.instructions(task, with_skills=not self.preset.gives_skills)
        setup = Setup(instructions=told, listed=listed)
        await asyncio.to_thread(self.preset.prepare, task, setup)
        async with self._session(task, setup) as (link, opened):
            for notice in opened.notices:
                yield notice
            yield opened.memory.during(task, told)
            prompting = Prompting(
                link, opened, task, self.preset, _secrets(task, setup)
            )
            async with aclosing(prompting.updates()) as updates:
                async for update in updates:
                    yield update
            has_saved = await link.wait_for_exit(_EXIT_SECONDS)
        tokens = prompting.meter.session_tokens if has_saved else None
        yield opened.memory.after(task, told, tokens)

    @asynccontextmanager
    async def _session(
        self, task: Task, setup: Setup
    ) -> AsyncIterator[tuple[Link, Opened]]:
        """The remembered session if it can go on, or else a new one in a new process."""

        async def start(memory: Memory | None) -> tuple[Link, Opened]:
            async with AsyncExitStack() as attempt:
                link = await attempt.enter_async_context(self._process(task, setup))
                async with asyncio.timeout(START_SECONDS):
                    opened = await open_session(link, task, self.preset, setup, memory)
                running.push_async_exit(attempt.pop_all())
                return link, opened

        async with AsyncExitStack() as running:
            memory, started = Memory.of(task), None
            # A session keeps its last model, and ACP cannot ask for the default one.
            if memory and (task.model != DEFAULT_MODEL or memory.model == task.model):
                try:
                    started = await start(memory)
                except TaskFailed as error:  # Its saved session may even crash it.
                    logs.record(task, "the agent did not resume", str(error))
            link, opened = started or await start(None)
            if memory and not started:
                opened.notices.append(_BEGUN_AFRESH)
            yield link, opened

    @asynccontextmanager
    async def _process(self, task: Task, setup: Setup) -> AsyncIterator[Link]:
        """A running agent. Its failures reach the client only in our words (ERR-2)."""
        env = {k: v for k, v in setup.env.items() if k not in setup.listed}
        env |= self.variables
        async with task.spawn(self.command, env=env, paths=self.paths) as process:
            complaints = asyncio.create_task(processes.tail(process.stderr))
            ending = asyncio.create_task(process.wait())
            # A child of its own could keep the pipes open.
            ending.add_done_callback(lambda _: process.kill())
            link = Link(process)
            try:
                yield link
            except _FAULTS as error:
                if isinstance(error, ConnectionError) and not link.is_overlong:
                    await asyncio.wait([ending], timeout=_EXIT_SECONDS)
                status = ending.result() if ending.done() else None
                process.kill()
                await asyncio.wait([complaints], timeout=_EXIT_SECONDS)
                said = complaints.result() if complaints.done() else ""
                cause = f"{error} {getattr(error, 'data', None) or ''}"[:_LOGGED_LENGTH]
                logs.record(task, "the agent failed", f"{cause}\n{said}")
                raise _failure(error, link, status) from None
            finally:
                complaints.cancel()
                ending.cancel()
                link.close()


def _failure(error: Exception, link: Link, status: int | None) -> TaskFailed:
    if isinstance(error, RequestError):
        message = f"The agent or its model reported an error; {SEE_LOG}"
        return failures.recognised(errors.words_of(error)) or TaskFailed(message)
    if isinstance(error, TimeoutError):
        return TaskFailed(f"The agent was not ready within {START_SECONDS:g} seconds.")
    if isinstance(error, ValidationError):
        return TaskFailed(f"The agent's answer is not valid ACP; {SEE_LOG}")
    if link.is_overlong:
        return TaskFailed("The agent sent a message that is too long.")
    what = "closed its output" if status is None else f"exited with status {status}"
    return TaskFailed(f"The agent {what} before it had answered; {SEE_LOG}")


def _secrets(task: Task, setup: Setup) -> set[str]:
    """AUTH-3. Only by name, since hiding every listed value would garble output."""
    named = setup.listed.items()
    headers = [pair for each in task.mcp_servers for pair in each.headers.items()]
    values = (value for name, value in (*named, *headers) if SECRET_NAME.search(name))
    bare = (value.removeprefix("Bearer ") for value in values)
    return {value for value in bare if len(value) >= SHORTEST_SECRET}
