"""Gets a session ready for an admitted task, and starts its harness."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from uhpkit import _threads
from uhpkit._engine import workspace
from uhpkit._engine.engine import Engine
from uhpkit._engine.fold import output_text
from uhpkit._environments import mounts
from uhpkit._harness import Base, McpServer, Task, Turn
from uhpkit._json import loads
from uhpkit._sandbox.cells import Cell
from uhpkit._sandbox.view import View
from uhpkit._server import equipment
from uhpkit._server.catalogue import Configured
from uhpkit._server.inputs import Input
from uhpkit._store import responses, sessions, tasks
from uhpkit._updates import Notice, Update


@dataclass(slots=True, kw_only=True)
class Preparation:
    engine: Engine
    owner: tasks.Owner
    base: Base
    harness: Configured
    given: Input
    attachments: list[workspace.Attachment]
    is_first: bool
    model: str
    max_step: int | None
    options: dict[str, Any]
    metadata: dict[str, Any]
    mount: mounts.Mount | None
    _folder: Path | None = None
    _cell: Cell | None = None
    _has_ended: bool = False

    def _session(self) -> Path:
        self._folder = self.engine.folder.sessions / self.owner.session_id
        return self._folder

    def may_have_files(self) -> bool:
        return self._folder is not None or not self.is_first

    def home(self) -> Path:
        return self._session() / workspace.HOME

    def cell(self) -> Cell:
        self._cell = self._cell or Cell(self.engine.sandbox)
        if self._has_ended:
            self._cell.close()
        return self._cell

    def view(self) -> View:
        session = self._session()
        view = self.engine.sandbox.view(
            session / workspace.WORKSPACE,
            self.home(),
            writable=[session / workspace.PLUGIN_DATA],
            readable=[session / each for each in equipment.READ_ONLY],
        )
        if not (mount := self.mount):
            return view
        source = self.engine.folder.version(mount.environment_id, mount.version)
        return mount.added_to(view, source)

    def kill_programs(self) -> None:
        self._has_ended = True
        if self._cell:
            self._cell.close()

    async def _admitted(self, server: McpServer) -> McpServer | Notice:
        """The server as the harness may use it, or why it may not (HARN-9)."""
        sandbox = self.engine.sandbox
        if server.url:
            # Names and settings may have changed since the harness was written.
            problem = (await self.engine.addresses.judge(server.url)).refusal
        else:
            problem = sandbox.problem and "needs a sandbox, and this server has none"
        if problem:
            message = f"The MCP server {server.name!r} is left out: it {problem}."
            return Notice(message, code="uhpkit_mcp_server_left_out")
        if not server.command or self.base.spawns or not sandbox.is_on:
            return server
        # PLUG-14: a Python harness starts it, and must not give it the server's rights.
        view = self.view()
        for folder in (view.cwd, self.home()):
            folder.mkdir(exist_ok=True)
        view = replace(view.showing([], server.env), cwd=server.cwd or view.cwd)
        program, *args = sandbox.wrapped([server.command, *server.args], view)
        return McpServer(
            name=server.name, transport="stdio", command=program, args=args
        )

    async def start(self) -> AsyncIterator[Update]:
        config, (response_id, session_id, principal) = self.harness.config, self.owner
        history: list[Turn] = []
        state = None
        if not self.is_first:
            rows = await self.engine.database.read(responses.turns, session_id)
            history = [
                turn for row in rows if row.body for turn in _turns(row, row.body)
            ]
            state = await self.engine.database.read(sessions.state, session_id)
        *earlier, (prompt, _) = self.given.exchanges
        history += [Turn(prompt=asked, output_text=told) for asked, told in earlier]

        placed: list[Path] = []
        skills: dict[str, Path] = {}
        servers: list[McpServer] = []
        if self.attachments or config.skills or config.plugins or not self.is_first:
            placed, skills, servers = await _threads.to_the_end(self._lay_out)
        notices: list[Notice] = []
        if servers := [*equipment.own_servers(config), *servers]:
            judged = await asyncio.gather(*map(self._admitted, servers))
            servers = [each for each in judged if isinstance(each, McpServer)]
            notices = [each for each in judged if isinstance(each, Notice)]
        task = Task(
            prompt,
            lambda: self._session() / workspace.WORKSPACE,
            history=history,
            state=loads(state) if state else None,
            instructions=self._instructions(),
            model=self.model,
            files=placed,
            skills=skills,
            disabled_skills=[
                each.name for each in config.skills or () if not each.enabled
            ],
            mcp_servers=servers,
            disabled_tools=list(config.disabled_tools or ()),
            max_step=self.max_step,
            options=self.options,
            metadata=self.metadata,
            environment=self.mount and mounts.place(self.mount.slug),
            id=response_id,
            session_id=session_id,
            principal=principal,
        )
        self.attachments.clear()  # Inline files can be large, and are on disk now.
        self.given.files.clear()
        task._quarters = self
        return _after(notices, self.base.run(task)) if notices else self.base.run(task)

    def _instructions(self) -> str:
        config = self.harness.config
        parts = [config.system_prompt, *self.given.instructions]
        parts.append(self.options.pop("instructions", None))
        parts.append(self.mount and self.mount.instructions())
        if config.disabled_tools and not self.base.blocks_tools:  # HARN-13
            parts.append(f"Never use these tools: {', '.join(config.disabled_tools)}.")
        return "\n\n".join(filter(None, parts))

    def _lay_out(self) -> tuple[list[Path], dict[str, Path], list[McpServer]]:
        session = self._session()
        placed = workspace.place(session, self.attachments) if self.attachments else []
        skills, servers = equipment.lay_out(session, self.harness.config)
        workspace.settle(session)
        return placed, skills, servers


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
