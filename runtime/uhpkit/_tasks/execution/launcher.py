"""Gets a session ready for an admitted task, and starts its harness."""

import asyncio
import weakref
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from uhpkit._environments import mounts
from uhpkit._harness_api.base import Base
from uhpkit._harness_api.secrets import for_log
from uhpkit._harness_api.task import McpServer, Task, TaskFailed, Turn, control_of
from uhpkit._harness_api.updates import Notice, Update
from uhpkit._sandbox import sandboxes
from uhpkit._sandbox.sandboxes import ProcessScope
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._settings import Settings
from uhpkit._store import responses, sessions
from uhpkit._tasks import workspace
from uhpkit._tasks.execution import provisioning
from uhpkit._tasks.execution.runner import Prepare
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.builder import output_text
from uhpkit._tasks.spec import TaskSpec
from uhpkit._util import threads
from uhpkit._util.json import loads


class HarnessLauncher:
    def __init__(
        self, bases: Mapping[str, Base], site: Resources, brief: TaskSpec
    ) -> None:
        self._site, self._brief = site, brief
        self._base = bases.get(brief.base)
        # Weak, as the task refers to us, and a cycle would cost every task time.
        self._task: weakref.ref[Task] | None = None
        self._folder: Path | None = None
        self._cell: ProcessScope | None = None
        self._has_ended = False

    def _session(self) -> Path:
        self._folder = self._site.folder.sessions / self._brief.owner.session_id
        return self._folder

    def may_have_files(self) -> bool:
        return self._folder is not None or not self._brief.is_first

    def home(self) -> Path:
        return self._session() / workspace.HOME

    def processes(self) -> ProcessScope:
        self._cell = self._cell or ProcessScope(self._site.sandbox)
        if self._has_ended:
            self._cell.close()
        return self._cell

    def spec(self) -> SandboxSpec:
        session = self._session()
        view = self._site.sandbox.spec(
            session / workspace.WORKSPACE,
            self.home(),
            writable=[session / workspace.PLUGIN_DATA],
            readable=[session / each for each in provisioning.READ_ONLY],
        )
        if not (mount := self._brief.mount):
            return view
        source = self._site.folder.version(mount.environment_id, mount.version)
        return mount.added_to(view, source)

    def ask_to_stop(self) -> bool:
        """False if the harness has no agent to ask."""
        task = self._task and self._task()
        ask = control_of(task).ask_to_stop if task else None
        if not ask:
            return False
        ask()
        return True

    def kill_programs(self) -> None:
        self._has_ended = True
        if self._cell:
            self._cell.close()

    async def _admitted(self, base: Base, server: McpServer) -> McpServer | Notice:
        """The server as the harness may use it, or why it may not (HARN-9)."""
        sandbox = self._site.sandbox
        if server.url:
            # Names and settings may have changed since the harness was written.
            problem = (await self._site.addresses.judge(server.url)).refusal
        else:
            problem = sandbox.problem and "needs a sandbox, and this server has none"
        if problem:
            message = f"The MCP server {server.name!r} is left out: it {problem}."
            return Notice(message, code="uhpkit_mcp_server_left_out")
        if not server.command or base.spawns or not sandbox.is_on:
            return server
        # PLUG-14: a Python harness starts it, and must not give it the server's rights.
        view = self.spec()
        for folder in (view.cwd, self.home()):
            folder.mkdir(exist_ok=True)
        view = replace(view.showing([], server.env), cwd=server.cwd or view.cwd)
        program, *args = sandbox.wrapped([server.command, *server.args], view)
        return McpServer(
            name=server.name, transport="stdio", command=program, args=args
        )

    def masked(self, text: str) -> str:
        task = self._task and self._task()
        return for_log(text, task) if task else text

    async def start(self) -> AsyncIterator[Update]:
        # The replica that accepted the task may be set up otherwise than this worker.
        if not (base := self._base):
            raise TaskFailed("The worker lacks this base.", code="harness_unavailable")
        if self._brief.mount and not self._site.sandbox.is_usable:
            problem = "The worker has no sandbox to mount the environment in."
            raise TaskFailed(problem, code="environment_unavailable")
        config, (response_id, session_id, principal) = (
            self._brief.config,
            self._brief.owner,
        )
        history: list[Turn] = []
        state = None
        if not self._brief.is_first:
            rows = await self._site.database.read(responses.turns, session_id)
            history = [
                turn for row in rows if row.body for turn in _turns(row, row.body)
            ]
            state = await self._site.database.read(sessions.state, session_id)
        *earlier, (prompt, _) = self._brief.exchanges
        history += [Turn(prompt=asked, output_text=told) for asked, told in earlier]

        placed: list[Path] = []
        skills: dict[str, Path] = {}
        servers: list[McpServer] = []
        if (
            self._brief.attachments
            or config.skills
            or config.plugins
            or not self._brief.is_first
        ):
            placed, skills, servers = await threads.run_to_completion(self._lay_out)
        notices: list[Notice] = []
        if servers := [*provisioning.own_servers(config), *servers]:
            judged = await asyncio.gather(*(self._admitted(base, s) for s in servers))
            servers = [each for each in judged if isinstance(each, McpServer)]
            notices = [each for each in judged if isinstance(each, Notice)]
        task = Task(
            prompt,
            lambda: self._session() / workspace.WORKSPACE,
            history=history,
            state=loads(state) if state else None,
            instructions=self._instructions(base),
            model=self._brief.model,
            files=placed,
            skills=skills,
            disabled_skills=[
                each.name for each in config.skills or () if not each.enabled
            ],
            mcp_servers=servers,
            disabled_tools=list(config.disabled_tools or ()),
            max_step=self._brief.max_step,
            options=self._brief.options,
            metadata=self._brief.metadata,
            environment=self._brief.mount and mounts.place(self._brief.mount.slug),
            id=response_id,
            session_id=session_id,
            principal=principal,
        )
        self._brief.attachments.clear()  # Inline files can be large, and are on disk now.
        control_of(task).sandbox, self._task = self, weakref.ref(task)
        return _after(notices, base.run(task)) if notices else base.run(task)

    def _instructions(self, base: Base) -> str:
        config = self._brief.config
        parts = [config.system_prompt, *self._brief.instructions]
        parts.append(self._brief.options.pop("instructions", None))
        parts.append(self._brief.mount and self._brief.mount.instructions())
        if config.disabled_tools and not base.blocks_tools:  # HARN-13
            parts.append(f"Never use these tools: {', '.join(config.disabled_tools)}.")
        return "\n\n".join(filter(None, parts))

    def _lay_out(self) -> tuple[list[Path], dict[str, Path], list[McpServer]]:
        session = self._session()
        files, data = self._brief.attachments, self._site.folder.root
        workspace.inherit(session, self._brief.owner.response_id)
        placed = workspace.place(session, files, data) if files else []
        skills, servers = provisioning.lay_out(session, self._brief.config)
        workspace.settle(session)
        return placed, skills, servers


def preparer(bases: Sequence[Base], settings: Settings) -> Prepare:
    """For a process that runs tasks, if it is fit to."""
    if any(base.spawns for base in bases):
        sandboxes.require(settings)
    return partial(HarnessLauncher, {base.name: base for base in bases})


async def _after(
    notices: list[Notice], updates: AsyncIterator[Update]
) -> AsyncIterator[Update]:
    try:
        for notice in notices:
            yield notice
        async for update in updates:
            yield update
    finally:
        if close := getattr(updates, "aclose", None):
            await close()


def _turns(row: responses.TurnRow, body: bytes) -> Iterator[Turn]:
    *earlier, (prompt, _) = loads(row.exchanges)
    yield from (Turn(prompt=asked, output_text=told) for asked, told in earlier)
    text = output_text(loads(body))
    yield Turn(prompt=prompt, output_text=text, status=row.status, id=row.id)
