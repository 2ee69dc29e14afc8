"""Fetches one commit of a repository, as a tar. Nothing is checked out."""

import asyncio
import re
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urljoin, urlsplit

from uhpkit._environments.sandbox import registries
from uhpkit._environments.sandbox.build_sandbox import (
    BuildSandbox,
    BuildSandboxFactory,
    CommandOutput,
)
from uhpkit._environments.store.sources import SourceLimits
from uhpkit._environments.validation import check_ref, invalid_field
from uhpkit._proxy.access import NetworkAccess
from uhpkit._tasks.resources import Resources
from uhpkit._util.addresses import AddressPolicy
from uhpkit_api import errors, models

_SETTINGS = (
    "protocol.allow=never",
    "protocol.http.allow=always",
    "protocol.https.allow=always",
    # AUTH-4: we follow redirects ourselves, so that each address is checked.
    "http.followRedirects=false",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
)
# ENV-6 wants the tree as it is, whatever the repository says about exporting it.
_ATTRIBUTES = (
    "* -export-ignore -export-subst -text -ident -filter -working-tree-encoding"
)
_LIMIT_FILE_SIZE = 'ulimit -f "$0" && exec "$@"'
_TAR_BYTES_PER_MEMBER = 2048
_MAX_REDIRECTS = 5
_REFS = "/info/refs?service=git-upload-pack"
_REDIRECTED = re.compile(r"returned error: 30[12378]\b")
_TRACE = {"GIT_TRACE_CURL": "1", "GIT_TRACE_CURL_NO_DATA": "1"}
_LOCATION = re.compile(r"(?im)Recv header: location: *(\S+)")


@asynccontextmanager
async def fetch_tar(
    resources: Resources,
    sandboxes: BuildSandboxFactory,
    source: models.GitSource,
    limits: SourceLimits,
) -> AsyncIterator[BinaryIO]:
    """Give a tar of a repository's files at a ref. It lasts as long as the block."""
    ref = check_ref(source.ref)
    if not shutil.which("git"):
        raise invalid_field("git", "cannot be used, as this server has no git")
    seconds = sandboxes.limits.max_build_seconds
    async with sandboxes.open(registries.for_network(sandboxes.build_env)) as sandbox:
        repository = _Repository(sandbox, limits)
        try:
            async with asyncio.timeout(seconds):
                await repository.create()
                await repository.fetch(resources.addresses, source.url, ref)
                tar = await repository.archive()
        except TimeoutError:
            problem = f"took more than {seconds:g} s to fetch"
            raise invalid_field("git", problem) from None
        with tar.open("rb") as file:
            yield file


class _Repository:
    """A bare repository in a sandbox's home."""

    def __init__(self, sandbox: BuildSandbox, limits: SourceLimits) -> None:
        self._sandbox = sandbox
        self._limits = limits
        self._network = NetworkAccess()
        self._max_file_bytes = limits.bytes + limits.entries * _TAR_BYTES_PER_MEMBER

    async def create(self) -> None:
        self._check(await self._git("init", "--bare", "--template="))
        (self._sandbox.home / "git/info").mkdir(parents=True)
        (self._sandbox.home / "git/info/attributes").write_text(_ATTRIBUTES)

    async def fetch(self, policy: AddressPolicy, url: str, ref: str) -> None:
        """Fetch from `url`, following redirects. Each URL must pass the policy."""
        redirect = ""
        for _ in range(_MAX_REDIRECTS + 1):
            decision = await policy.check(url)
            if decision.refusal:
                raise invalid_field("git.url", redirect + decision.refusal)
            self._network = NetworkAccess(caller_urls=[url])
            location = await self._fetch_once(url, decision.addresses, ref)
            if location is None:
                return
            try:
                target = urljoin(url.rstrip("/") + _REFS, location)
            except ValueError:
                target = location
            redirect = f"redirects to {target.removesuffix(_REFS)[:300]!r}, which "
            if not target.endswith(_REFS):
                problem = "is no repository; a private one cannot be imported"
                raise invalid_field("git.url", redirect + problem)
            if urlsplit(url).scheme == "https" and target.lower().startswith("http:"):
                raise invalid_field("git.url", redirect + "is not encrypted")
            url = target.removesuffix(_REFS)
        raise invalid_field("git.url", f"redirects more than {_MAX_REDIRECTS} times")

    async def archive(self) -> Path:
        options = ("--prefix=tree/", "--output=tree.tar")
        self._check(await self._git("archive", *options, "FETCH_HEAD"))
        return self._sandbox.home / "tree.tar"

    async def _fetch_once(
        self, url: str, addresses: Sequence[str], ref: str
    ) -> str | None:
        """Fetch a ref, or else return the `Location` to which the server redirects."""
        pins = _pin_addresses(url, addresses)
        source = ("--no-tags", "--", url, ref)
        output = await self._git("fetch", "--depth=1", *source, settings=pins)
        if output.status and "dumb http" in output.stderr:  # A plain file server.
            output = await self._git("fetch", *source, settings=pins)
        if output.status and _REDIRECTED.search(output.stderr):
            # Only its trace tells where a redirect that it refuses leads.
            traced = await self._git("ls-remote", "--", url, settings=pins, trace=True)
            location = _LOCATION.search(traced.stderr)
            if location:
                return location[1]
        self._check(output)
        return None

    async def _git(
        self, *words: str, settings: Sequence[str] = (), trace: bool = False
    ) -> CommandOutput:
        options = [word for each in (*_SETTINGS, *settings) for word in ("-c", each)]
        limited = ["sh", "-c", _LIMIT_FILE_SIZE, str(self._max_file_bytes // 512 + 64)]
        command = [*limited, "git", *options, "--git-dir=git", *words]
        env = {"GIT_TERMINAL_PROMPT": "0", **(_TRACE if trace else {})}
        spec = replace(self._sandbox.spec.extended([], env), network=self._network)
        return await self._sandbox.capture(command, spec)

    def _check(self, output: CommandOutput) -> None:
        """Refuse the import if a command failed, naming the limit or git's own cause."""
        if not output.status:
            return
        largest = max(each.stat().st_size for each in self._sandbox.home.rglob("*"))
        if largest >= self._max_file_bytes:
            self._limits.check(entries=0, size=largest)
        stderr = self._sandbox.access.redactor().redact(output.stderr)
        last_line = stderr.strip().rpartition("\n")[2]
        cause = last_line.removeprefix("fatal: ")[:300].rstrip(".")
        raise errors.EnvironmentInvalidError(
            f"The repository cannot be fetched: {cause}.", param="git"
        )


def _pin_addresses(url: str, addresses: Sequence[str]) -> list[str]:
    """Return settings that keep git from resolving the host again, to other addresses."""
    parts = urlsplit(url)
    if not addresses or ":" in (parts.hostname or ""):
        return []
    port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    listed = ",".join(f"[{each}]" if ":" in each else each for each in addresses)
    return [f"http.curloptResolve={parts.hostname}:{port}:{listed}"]
