"""Decides when the write-ahead log is emptied: when it is long, and after deletions."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

log = logging.getLogger("uhpkit")

_DELAY_SECONDS = 1
"""How long a deletion that nobody waits for, or a checkpoint that failed, is put off."""
_LOOK_SECONDS = 0.01
_PAUSE_SECONDS = 0.02


class Checkpoints:
    """Runs one checkpoint at a time, for all who have asked since the last began.

    `run` is told whether the log must be erased, and returns False if a reader forbids it.
    """

    def __init__(
        self, run: Callable[[bool], Awaitable[bool]], is_log_long: Callable[[], bool]
    ) -> None:
        self._run = run
        self._is_log_long = is_log_long
        self._has_deleted = False
        self._is_delayed = False
        self._is_closing = False
        self._next_look = 0.0
        self._waiting: list[asyncio.Future[None]] = []
        self._is_urgent = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None
        self._has_failed = False

    def note_deletion(self) -> None:
        """Record that the log holds deleted data. Any thread may call this."""
        self._has_deleted = True

    def note_commit(self, now: float) -> None:
        """Start a checkpoint if one is due."""
        if now >= self._next_look:
            self._next_look = now + _LOOK_SECONDS
            if not self._has_failed and self._is_log_long():
                self._is_urgent.set()
                self._start()
        if self._has_deleted:
            self._start()

    async def erase(self) -> None:
        """Return once the log has been erased, or that has been tried and put off."""
        if self._is_closing:
            return
        self._has_deleted = True
        tried: asyncio.Future[None] = asyncio.Future()
        self._waiting.append(tried)
        self._is_urgent.set()
        self._start()
        await tried

    def _start(self) -> None:
        if not self._is_closing and (not self._worker or self._worker.done()):
            self._worker = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while self._has_deleted or self._has_failed or self._is_urgent.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_urgent.wait(), _DELAY_SECONDS)
            self._is_urgent.clear()
            waiting, self._waiting = self._waiting, []
            started = time.monotonic()
            try:
                await self._attempt()
            finally:
                for tried in waiting:
                    if not tried.done():
                        tried.set_result(None)
            if self._is_closing and not self._waiting:
                return
            if waiting:
                # However many deletions come, checkpoints take under half of the time.
                taken = time.monotonic() - started
                await asyncio.sleep(min(taken + _PAUSE_SECONDS, _DELAY_SECONDS))

    async def _attempt(self) -> None:
        must_erase, self._has_deleted = self._has_deleted, False
        obstacle = "another program is reading the database"
        try:
            self._has_failed = not await self._run(must_erase)
        except sqlite3.Error as error:
            self._has_failed, obstacle = True, str(error)
        if not self._has_failed:
            # The log's file keeps its length until the next commit.
            if not self._waiting:
                self._is_urgent.clear()
            if self._is_delayed:
                log.warning("Deleted data is now gone from the write-ahead log")
            self._is_delayed = False
        elif must_erase:
            self._has_deleted = True
            if not self._is_delayed:
                log.warning(
                    "The removal of deleted data from the write-ahead log (WAL) is "
                    "delayed, and is tried again each second: %s",
                    obstacle,
                )
            self._is_delayed = True

    async def close(self) -> None:
        """Make a last attempt at whatever is due."""
        self._is_closing = True
        self._is_urgent.set()
        if self._worker:
            await asyncio.wait([self._worker])
