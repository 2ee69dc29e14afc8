"""Gets a session ready for an admitted task, and starts its harness."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from uhpkit._harness_api import secrets
from uhpkit._harness_api.base import Base, SessionKeepingBase
from uhpkit._harness_api.task import McpServer, Task, TaskFailed, Turn, control_of
from uhpkit._harness_api.updates import Ask, Notice, Update
from uhpkit._harnesses.published import credentials
from uhpkit._store import sessions
from uhpkit._tasks import turns, workspace
from uhpkit._tasks.execution import masking, provisioning
from uhpkit._tasks.execution.provisioning import Provisioned
from uhpkit._tasks.execution.sandbox import SessionSandbox
from uhpkit._tasks.hooks import LaunchAdditions, TaskHooks, TurnObserver
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.state import decode_state
from uhpkit._tasks.spec import TaskSpec
from uhpkit._util import threads

_HISTORY_TRUNCATED = Notice(
    "The session is too long for its agent to be given its oldest turns.",
    code="uhpkit_history_truncated",
)


class HarnessLauncher:
    """Makes the `Task` that a harness is given, and calls the harness with it."""

    def __init__(
        self,
        resources: Resources,
        base: Base | None,
        hooks: Sequence[TaskHooks],
        spec: TaskSpec,
    ) -> None:
        self.sandbox = SessionSandbox(resources, spec.ref)
        self.additions = LaunchAdditions()
        self._resources = resources
        self._base = base
        self._hooks = hooks
        self._spec = spec
        self._task: Task | None = None

    async def start(self) -> AsyncIterator[Update]:
        """Write the task's files, call its harness, and return the harness's updates."""
        base, spec, config = self._base, self._spec, self._spec.config
        if not base:  # The replica that accepted the task may have other bases.
            raise TaskFailed("The worker lacks this base.", code="harness_unavailable")
        additions = self.additions
        for hooks in self._hooks:
            await hooks.prepare(spec, additions)
        prime = additions.prime
        if prime and not isinstance(base, SessionKeepingBase):
            additions.instructions.append(await prime())
            prime = None
        self.sandbox.changes += additions.sandbox_changes

        history: list[Turn] = []
        notices: list[Notice] = []
        state = None
        if not spec.is_first:
            state = await self._read_state()
            if base.reads_history:
                history, is_whole = await self._read_history()
                if not is_whole:
                    notices.append(_HISTORY_TRUNCATED)
        if base.reads_history and len(spec.exchanges) > 1:
            given = map(turns.Exchange.as_turn, spec.exchanges[:-1])
            size = len(spec.exchanges) * turns.BYTES_PER_TURN
            await threads.compute(size, history.extend, given)

        files: list[Path] = []
        provisioned = Provisioned({}, [])
        # A new session with nothing to write never touches the disk.
        if spec.attachments or config.skills or config.plugins or not spec.is_first:
            files, provisioned = await threads.run_to_completion(self._write_files)
        spec.attachments.clear()  # Inline files can be large, and are on disk now.

        servers = [*provisioning.own_servers(config), *provisioned.mcp_servers]
        checked = []
        if servers:
            checked = await asyncio.gather(*(self._check(base, s) for s in servers))

        self._task = Task(
            spec.prompt,
            self.sandbox.workspace,
            history=history,
            state=state,
            instructions=self._instructions(base, additions.instructions),
            model=spec.model,
            files=files,
            skills=provisioned.skills,
            disabled_skills=[s.name for s in config.skills or () if not s.enabled],
            mcp_servers=[each for each in checked if isinstance(each, McpServer)],
            disabled_tools=list(config.disabled_tools or ()),
            max_step=spec.max_step,
            options={k: v for k, v in spec.options.items() if k != "instructions"},
            metadata=spec.metadata,
            answer=spec.answer,
            is_resumed=spec.is_resumed,
            id=spec.ref.response_id,
            session_id=spec.ref.session_id,
            principal=spec.ref.principal,
            **additions.task_arguments,
        )
        control = control_of(self._task)
        control.sandbox = self.sandbox
        control.secrets.update(credentials.listed_in(config))
        control.tools, control.prime = additions.tools, prime
        updates = base.run(self._task)
        notices += [each for each in checked if isinstance(each, Notice)]
        hidden = credentials.listed_in(config)
        if spec.answer and spec.answer.secret:
            hidden = [*hidden, spec.answer.secret]
        if notices or hidden or additions.observer:
            return _wrapped(notices, updates, hidden, additions.observer)
        return updates

    @property
    def has_started(self) -> bool:
        """Whether the harness has been called."""
        return self._task is not None

    def ask_to_stop(self) -> bool:
        """Ask the harness's agent to stop and report. Return False if there is none."""
        ask = control_of(self._task).ask_to_stop if self._task else None
        if ask:
            ask()
        return ask is not None

    def redact(self, text: str) -> str:
        """Return text for the log, without the task's credentials and prompt."""
        return secrets.for_log(text, self._task) if self._task else text

    async def _read_state(self) -> object:
        read = self._resources.database.read
        stored = await read(sessions.state, self._spec.ref.session_id)
        return (
            await threads.compute(len(stored), decode_state, stored) if stored else None
        )

    async def _read_history(self) -> turns.History:
        limits = self._resources.settings.limits_of(self._spec.ref.principal)
        return await turns.read_history(
            self._resources.database,
            self._spec.ref.session_id,
            limits.max_history_bytes,
        )

    def _write_files(self) -> tuple[list[Path], Provisioned]:
        session, spec = self.sandbox.session_folder(), self._spec
        workspace.apply_staged_index(session, spec.ref.response_id)
        files = workspace.place(session, spec.attachments, self._resources.folder.root)
        shared = None
        if self._base and self._base.spawns and self._resources.sandbox.is_on:
            shared = self._resources.folder.content(spec.ref.principal)
        provisioned = provisioning.write(session, spec.config, shared)
        workspace.wait_for_clock_tick(session)
        return files, provisioned

    async def _check(self, base: Base, server: McpServer) -> McpServer | Notice:
        """Return an MCP server as the harness may use it, or why it may not (HARN-9)."""
        sandbox, problem = self._resources.sandbox, None
        if server.url:
            # Names and settings may have changed since the harness was written.
            problem = (await self._resources.addresses.check(server.url)).refusal
        elif sandbox.problem:
            problem = "needs a sandbox, and this server has none"
        if problem:
            message = f"The MCP server {server.name!r} is left out: it {problem}."
            return Notice(message, code="uhpkit_mcp_server_left_out")
        if not server.command or base.spawns or not sandbox.is_on:
            return server
        # PLUG-14: a Python harness starts it, and must not give it the server's rights.
        spec = self.sandbox.spec()
        for folder in (spec.cwd, self.sandbox.home()):
            folder.mkdir(exist_ok=True)
        spec = replace(spec.extended([], server.env), cwd=server.cwd or spec.cwd)
        scope = self.sandbox.processes()
        program, *args = scope.wrap_command([server.command, *server.args], spec)
        return McpServer(
            name=server.name, transport="stdio", command=program, args=args
        )

    def _instructions(self, base: Base, from_hooks: list[str]) -> str:
        spec, config = self._spec, self._spec.config
        requested = spec.options.get("instructions")
        parts = [config.system_prompt, *spec.instructions, requested, *from_hooks]
        if config.disabled_tools and not base.blocks_tools:  # HARN-13
            parts.append(f"Never use these tools: {', '.join(config.disabled_tools)}.")
        return "\n\n".join(filter(None, parts))


async def close_updates(updates: AsyncIterator[Update] | None) -> None:
    """Run a harness's clean-up now, if it is a generator, and not when it is collected."""
    close = getattr(updates, "aclose", None)
    if close:
        await close()


async def _wrapped(
    notices: list[Notice],
    updates: AsyncIterator[Update],
    hidden: list[str],
    observer: TurnObserver | None,
) -> AsyncIterator[Update]:
    """Yield the server's notices, and then the harness's updates without secrets."""
    shown = masking.masked(updates, *hidden) if hidden else updates
    try:
        for notice in notices:
            yield notice
        async for update in shown:
            if observer and isinstance(update, Ask):  # It is the last that is taken.
                observer.see(update)
                observer = None
            yield update
            if observer:  # Only now, as an update past a budget ends the task instead.
                observer.see(update)
    finally:
        await close_updates(shown)
        await close_updates(updates)
