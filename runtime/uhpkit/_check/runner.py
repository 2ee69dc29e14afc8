"""Runs checks one after another, and keeps each one's trouble to itself."""

import asyncio
import json
import logging
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import httpx2

from uhpkit._check import chapters, contact
from uhpkit._check.ledger import Ledger
from uhpkit._check.registry import SECOND_KEY, Check, Step, count_tasks
from uhpkit._check.report import Report, Result
from uhpkit._check.server import Server
from uhpkit._check.verdicts import Failed, Skipped
from uhpkit_api.errors import TransportError

DEFAULT_TIMEOUT = 120.0
_SHORT_KEY = 8
_EVIDENCE_LENGTH = 400

log = logging.getLogger("uhpkit.check")


def run(
    base_url: str,
    api_key: str | None,
    *,
    second_api_key: str | None = None,
    harness_id: str | None = None,
    only: Iterable[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> Report:
    """Checks a server, which runs real tasks for it, and removes what they made.

    `only` takes names of checks or chapters, rule ids and official check ids. `timeout`
    is in seconds for each check. Progress goes to the logger `uhpkit.check`. Raises
    `UHPError` if an argument is unusable or the server is out of reach.
    """
    contact.validate(base_url, api_key, second_api_key, timeout)
    checks = chapters.select([only] if isinstance(only, str) else list(only))

    async def connect_and_check() -> Report:
        # Loading certificates is slow, and plain HTTP needs none.
        is_secure = httpx2.URL(base_url).scheme == "https"
        # Streams stay open until the end, and must not keep a cancel waiting.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
        async with httpx2.AsyncClient(
            timeout=None, verify=is_secure, limits=limits
        ) as http:
            url, ledger = base_url.rstrip("/"), Ledger(timeout)
            server = Server(http, ledger, url, api_key, second_api_key, harness_id)
            return await _Run(server, timeout).report(checks)

    if not _is_in_event_loop():
        return asyncio.run(connect_and_check())
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, connect_and_check()).result()


def _is_in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


class _Run:
    def __init__(self, server: Server, timeout: float) -> None:
        self._server = server
        self._timeout = timeout
        self._outcomes: dict[Step, Any] = {}

    async def report(self, checks: Sequence[Check]) -> Report:
        await self._greet()
        ledger = self._server.ledger
        log.info(
            "Running %d checks under %s. They start up to %d tasks.",
            len(checks),
            self._server.version or "the server's default version",
            count_tasks([check for check in checks if not self._obstacle(check)]),
        )
        results = []
        try:
            for number, check in enumerate(checks, 1):
                log.info("[%d/%d] %s", number, len(checks), check.name)
                results.append(await self._result(check))
                await ledger.stop_tasks()
        finally:
            await self._clean_up()
        return Report(tuple(results))

    async def _greet(self) -> None:
        try:
            async with asyncio.timeout(self._timeout):
                self._server = await contact.greet(self._server)
        except (TimeoutError, httpx2.HTTPError, Failed) as error:
            cause = f"cannot reach {self._server.base_url}: {self._explain(error)}"
            raise TransportError(self._presentable(cause)) from None

    async def _clean_up(self) -> None:
        log.info("Cleaning up.")
        cleaning = asyncio.create_task(self._server.ledger.clean_up())
        try:
            await asyncio.shield(cleaning)
        finally:
            # A first Ctrl-C may come now, and only a second one should stop this.
            for left in await cleaning:
                log.warning("Left on the server: %s", self._presentable(left))

    def _obstacle(self, check: Check) -> str | None:
        for need in check.all_needs:
            if need == SECOND_KEY:
                if not self._server.second_key:
                    return "it needs a second principal's API key"
            elif need[0].isdigit():
                if (self._server.version or "") < need:
                    return f"the rule is from {need}, which the server does not reach"
            elif not self._server.has(need):
                return f"the server does not report the capability {need}"
        return None

    async def _result(self, check: Check) -> Result:
        obstacle = self._obstacle(check)
        ending = Skipped(obstacle) if obstacle else await self._outcome(check)
        outcome: Literal["pass", "fail", "skip"] = "pass"
        if isinstance(ending, Exception):
            outcome = "skip" if isinstance(ending, Skipped) else "fail"
        return Result(check.name, check.rule, outcome, self._presentable(str(ending)))

    async def _outcome(self, step: Step) -> Any:
        """What the step returned, or else a `Failed` or a `Skipped`."""
        if step not in self._outcomes:
            self._outcomes[step] = await self._perform(step)
        return self._outcomes[step]

    async def _perform(self, step: Step) -> Any:
        arguments = []
        for given in step.given:
            found = await self._outcome(given)
            if isinstance(found, Failed):
                return Failed(f"in {given.action.__name__}: {found}")
            if isinstance(found, Skipped):
                return found
            arguments.append(found)
        try:
            async with asyncio.timeout(self._timeout):
                return await step.action(self._server, *arguments)
        except Skipped as skipped:
            return skipped
        except Exception as error:  # noqa: BLE001 - it must not end the run
            return Failed(self._explain(error))

    def _explain(self, error: Exception) -> str:
        if isinstance(error, Failed):
            return str(error)
        if isinstance(error, TimeoutError):
            return f"no result within {self._timeout:g} seconds"
        if isinstance(error, httpx2.HTTPError):
            return f"the connection failed ({type(error).__name__}: {error})"
        return f"an answer had an unexpected form ({type(error).__name__}: {error})"

    def _presentable(self, text: str) -> str:
        # Keys go first, since cutting the text could leave half of one.
        keys = filter(None, (self._server.key, self._server.second_key))
        for key in sorted(keys, key=len, reverse=True):
            for spelling in (json.dumps(key)[1:-1], repr(key)[1:-1], key):
                # A trial key such as "k" is also a part of ordinary words.
                form = r"(?<![\w<]){}(?!\w)" if len(key) < _SHORT_KEY else "{}"
                text = re.sub(form.format(re.escape(spelling)), "<key>", text)
        if len(text) > _EVIDENCE_LENGTH:
            text = f"{text[:_EVIDENCE_LENGTH]}..."
        return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
