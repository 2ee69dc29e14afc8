"""Runs checks one after another, so that an error in one does not stop the others."""

import asyncio
import json
import logging
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import httpx2

from uhpkit._check import chapters, preflight
from uhpkit._check.assertions import Failed, Skipped
from uhpkit._check.client import ServerUnderTest
from uhpkit._check.client.created_resources import CreatedResources
from uhpkit._check.declarations import SECOND_KEY, Check, Scenario, count_tasks
from uhpkit._check.report import Report, Result
from uhpkit_api.errors import TransportError

DEFAULT_TIMEOUT = 120.0
_SHORT_KEY_LENGTH = 8
_MAX_EVIDENCE_LENGTH = 400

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
    """Check a server by running real tasks on it, and remove what they created.

    `only` takes names of checks or chapters, rule ids and official check ids. `timeout`
    is in seconds for each check. Progress goes to the logger `uhpkit.check`. Raises
    `UHPError` if an argument is unusable or the server is out of reach.
    """
    preflight.validate_arguments(base_url, api_key, second_api_key, timeout)
    checks = chapters.select([only] if isinstance(only, str) else list(only))

    async def connect_and_check() -> Report:
        # Loading certificates is slow, and plain HTTP needs none.
        is_secure = httpx2.URL(base_url).scheme == "https"
        # Streams stay open until the end, and must not keep a cancel waiting.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
        async with httpx2.AsyncClient(
            timeout=None, verify=is_secure, limits=limits
        ) as http:
            url = base_url.rstrip("/")
            created = CreatedResources(timeout)
            server = ServerUnderTest(
                http, created, url, api_key, second_api_key, harness_id
            )
            return await CheckRunner(server, timeout).run(checks)

    if not _is_in_event_loop():
        return asyncio.run(connect_and_check())
    # One thread cannot run two event loops.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, connect_and_check()).result()


def _is_in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


class CheckRunner:
    """One run of checks against a server, with the scenarios' results so far."""

    def __init__(self, server: ServerUnderTest, timeout: float) -> None:
        self._server = server
        self._timeout = timeout
        self._scenario_results: dict[Scenario, object] = {}

    async def run(self, checks: Sequence[Check]) -> Report:
        """Run the checks in order, and clean up even if the run is interrupted."""
        await self._connect()
        log.info(
            "Running %d checks under %s. They start up to %d tasks.",
            len(checks),
            self._server.version or "the server's default version",
            count_tasks([check for check in checks if not self._unmet_need(check)]),
        )
        results = []
        try:
            for number, check in enumerate(checks, 1):
                log.info("[%d/%d] %s", number, len(checks), check.name)
                results.append(await self._run_check(check))
                await self._server.created_resources.cancel_tasks()
        finally:
            await self._clean_up()
        return Report(tuple(results))

    async def _connect(self) -> None:
        try:
            async with asyncio.timeout(self._timeout):
                self._server = await preflight.discover(self._server)
                await preflight.verify_access(self._server)
        except (TimeoutError, httpx2.HTTPError, Failed) as error:
            cause = f"cannot reach {self._server.base_url}: {self._explain(error)}"
            raise TransportError(self._sanitize(cause)) from None

    async def _clean_up(self) -> None:
        log.info("Cleaning up.")
        cleaning = asyncio.create_task(self._server.created_resources.clean_up())
        try:
            await asyncio.shield(cleaning)
        finally:
            # A first Ctrl-C may come now, and only a second one should stop this.
            for left in await cleaning:
                log.warning("Left on the server: %s", self._sanitize(left))

    def _unmet_need(self, check: Check) -> str | None:
        """Say why a check cannot run on this server, or return None if it can."""
        for need in check.all_needs:
            if need == SECOND_KEY:
                if not self._server.second_key:
                    return "it needs a second principal's API key"
            elif need[0].isdigit():  # A version, which is a date.
                if (self._server.version or "") < need:
                    return f"the rule is from {need}, which the server does not reach"
            elif not self._server.has(need):
                return f"the server does not report the capability {need}"
        return None

    async def _run_check(self, check: Check) -> Result:
        unmet_need = self._unmet_need(check)
        result = Skipped(unmet_need) if unmet_need else await self._call(check)
        outcome: Literal["pass", "fail", "skip"] = "pass"
        if isinstance(result, Exception):
            outcome = "skip" if isinstance(result, Skipped) else "fail"
        return Result(check.name, check.rule, outcome, self._sanitize(str(result)))

    async def _call(self, scenario: Scenario) -> object:
        """Call a scenario's function, and return its result, a `Failed` or a `Skipped`."""
        arguments = []
        for given in scenario.given:
            if given not in self._scenario_results:
                self._scenario_results[given] = await self._call(given)
            result = self._scenario_results[given]
            if isinstance(result, Failed):
                return Failed(f"in {given.function.__name__}: {result}")
            if isinstance(result, Skipped):
                return result
            arguments.append(result)
        try:
            async with asyncio.timeout(self._timeout):
                return await scenario.function(self._server, *arguments)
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

    def _sanitize(self, text: str) -> str:
        """Turn any text into one short, printable line that holds no key."""
        # Keys go first, since cutting the text could leave half of one.
        keys = filter(None, (self._server.key, self._server.second_key))
        for key in sorted(keys, key=len, reverse=True):
            for spelling in (json.dumps(key)[1:-1], repr(key)[1:-1], key):
                pattern = re.escape(spelling)
                if len(key) < _SHORT_KEY_LENGTH:
                    # A trial key such as "k" is also a part of ordinary words.
                    pattern = rf"(?<![\w<]){pattern}(?!\w)"
                text = re.sub(pattern, "<key>", text)
        if len(text) > _MAX_EVIDENCE_LENGTH:
            text = f"{text[:_MAX_EVIDENCE_LENGTH]}..."
        return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
