"""Gets a session ready for an admitted task, and starts its harness."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from uhpkit._engine import workspace
from uhpkit._engine.engine import Engine
from uhpkit._engine.fold import output_text
from uhpkit._harness import Base, McpServer, Task, Turn
from uhpkit._json import loads
from uhpkit._server import equipment
from uhpkit._server.catalogue import Configured
from uhpkit._server.inputs import Input
from uhpkit._store import responses, sessions, tasks
from uhpkit._updates import Update

T = TypeVar("T")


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
    _folder: Path | None = None

    def _session(self) -> Path:
        self._folder = self.engine.folder.sessions / self.owner.session_id
        return self._folder

    def may_have_files(self) -> bool:
        return self._folder is not None or not self.is_first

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
            placed, skills, servers = await _in_thread(self._lay_out, self._session())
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
            mcp_servers=[*equipment.own_servers(config), *servers],
            disabled_tools=list(config.disabled_tools or ()),
            max_step=self.max_step,
            options=self.options,
            metadata=self.metadata,
            id=response_id,
            session_id=session_id,
            principal=principal,
        )
        self.attachments.clear()  # Inline files can be large, and are on disk now.
        self.given.files.clear()
        return self.base.run(task)

    def _instructions(self) -> str:
        config = self.harness.config
        parts = [config.system_prompt, *self.given.instructions]
        parts.append(self.options.pop("instructions", None))
        if config.disabled_tools and not self.base.blocks_tools:  # HARN-13
            parts.append(f"Never use these tools: {', '.join(config.disabled_tools)}.")
        return "\n\n".join(filter(None, parts))

    def _lay_out(
        self, session: Path
    ) -> tuple[list[Path], dict[str, Path], list[McpServer]]:
        placed = workspace.place(session, self.attachments) if self.attachments else []
        skills, servers = equipment.lay_out(session, self.harness.config)
        workspace.settle(session)
        return placed, skills, servers


async def _in_thread(work: Callable[[Path], T], session: Path) -> T:
    """A thread cannot be cancelled, so a cancelled caller still waits for its end."""
    running = asyncio.ensure_future(asyncio.to_thread(work, session))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise


def _turns(row: responses.TurnRow, body: bytes) -> Iterator[Turn]:
    *earlier, (prompt, _) = loads(row.exchanges)
    yield from (Turn(prompt=asked, output_text=told) for asked, told in earlier)
    text = output_text(loads(body))
    yield Turn(prompt=prompt, output_text=text, status=row.status, id=row.id)
