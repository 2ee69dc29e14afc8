"""Fetches one commit of a repository, as a tar. Nothing is checked out."""

import asyncio
import re
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from uhpkit._environments import validation
from uhpkit._environments.masking import Mask
from uhpkit._environments.sandbox import registries
from uhpkit._environments.sandbox.build_sandbox import (
    BuildSandbox,
    BuildSandboxFactory,
    CommandOutput,
)
from uhpkit._environments.store.sources import SourceLimits
from uhpkit._util.addresses import AddressPolicy
from uhpkit_api import errors

_SETTINGS = (
    *(
        "protocol.allow=never",
        "protocol.http.allow=always",
        "protocol.https.allow=always",
    ),
    # AUTH-4: we follow redirects ourselves, so that each address is judged.
    "http.followRedirects=false",
    *("fetch.unpackLimit=1", "gc.auto=0", "maintenance.auto=false"),
)
# ENV-6 wants the tree as it is, whatever the repository says about exporting it.
_ATTRIBUTES = (
    "* -export-ignore -export-subst -text -ident -filter -working-tree-encoding"
)
_LIMITED = 'ulimit -f "$0" && exec "$@"'
_TAR_BYTES_PER_MEMBER = 2048
_MAX_REDIRECTS = 5
_REFS = "/info/refs?service=git-upload-pack"
_REDIRECTED = re.compile(r"returned error: 30[12378]\b")
_TRACE = {"GIT_TRACE_CURL": "1", "GIT_TRACE_CURL_NO_DATA": "1"}
_LOCATION = re.compile(r"(?im)Recv header: location: *(\S+)")


@asynccontextmanager
async def fetched(
    workshops: BuildSandboxFactory,
    policy: AddressPolicy,
    url: str,
    ref: str,
    limits: SourceLimits,
    seconds: float,
) -> AsyncIterator[Path]:
    """A tar of the repository's files at `ref`, which lasts as long as the block."""
    if not shutil.which("git"):
        raise validation.invalid_field(
            "git", "cannot be used, as this server has no git"
        )
    access = registries.network(workshops.variables)
    async with workshops.open(access) as shop:
        repository = _Repository(shop, access, limits)
        try:
            async with asyncio.timeout(seconds):
                await repository.create()
                await _follow(repository, policy, url, ref)
                tar = await repository.archive()
        except TimeoutError:
            problem = f"took more than {seconds:g} s to fetch"
            raise validation.invalid_field("git", problem) from None
        yield tar


async def _follow(
    repository: "_Repository", policy: AddressPolicy, url: str, ref: str
) -> None:
    """Fetch from `url` or from where it redirects. Each must pass the address policy."""
    route = ""
    for _ in range(_MAX_REDIRECTS + 1):
        verdict = await policy.check(url)
        if verdict.refusal:
            raise validation.invalid_field("git.url", route + verdict.refusal)
        location = await repository.fetch(url, verdict.addresses, ref)
        if location is None:
            return
        try:
            target = urljoin(url.rstrip("/") + _REFS, location)
        except ValueError:
            target = location
        route = f"redirects to {target.removesuffix(_REFS)[:300]!r}, which "
        if not target.endswith(_REFS):
            problem = "is no repository; a private one cannot be imported"
            raise validation.invalid_field("git.url", route + problem)
        if urlsplit(url).scheme == "https" and target.lower().startswith("http:"):
            raise validation.invalid_field("git.url", route + "is not encrypted")
        url = target.removesuffix(_REFS)
    raise validation.invalid_field(
        "git.url", f"redirects more than {_MAX_REDIRECTS} times"
    )


class _Repository:
    """A bare repository in a workshop's home."""

    def __init__(
        self,
        shop: BuildSandbox,
        access: registries.RegistryAccess,
        limits: SourceLimits,
    ) -> None:
        self._shop, self._limits = shop, limits
        self._view = shop.view(access).extended([], {"GIT_TERMINAL_PROMPT": "0"})
        self._mask = Mask.of(access)
        self._max_file_bytes = limits.bytes + limits.entries * _TAR_BYTES_PER_MEMBER

    async def create(self) -> None:
        self._check(await self._git("init", "--bare", "--template="))
        (self._shop.home / "git/info").mkdir(parents=True)
        (self._shop.home / "git/info/attributes").write_text(_ATTRIBUTES)

    async def fetch(self, url: str, addresses: Sequence[str], ref: str) -> str | None:
        """If the server redirects, nothing is fetched, and this gives its `Location`."""
        pins, source = _pin(url, addresses), ("--no-tags", "--", url, ref)
        said = await self._git("fetch", "--depth=1", *source, settings=pins)
        if said.status and "dumb http" in said.complaints:  # A plain file server.
            said = await self._git("fetch", *source, settings=pins)
        if said.status and _REDIRECTED.search(said.complaints):
            # Only its trace tells where a redirect that it refuses leads.
            traced = await self._git("ls-remote", "--", url, settings=pins, trace=True)
            location = _LOCATION.search(traced.complaints)
            if location:
                return location[1]
        self._check(said)
        return None

    async def archive(self) -> Path:
        options = ("--prefix=tree/", "--output=tree.tar")
        self._check(await self._git("archive", *options, "FETCH_HEAD"))
        return self._shop.home / "tree.tar"

    async def _git(
        self, *words: str, settings: Sequence[str] = (), trace: bool = False
    ) -> CommandOutput:
        options = [word for each in (*_SETTINGS, *settings) for word in ("-c", each)]
        limited = ["sh", "-c", _LIMITED, str(self._max_file_bytes // 512 + 64)]
        command = [*limited, "git", *options, "--git-dir=git", *words]
        view = self._view.extended([], _TRACE) if trace else self._view
        return await self._shop.capture(command, view)

    def _check(self, said: CommandOutput) -> None:
        if not said.status:
            return
        largest = max(each.stat().st_size for each in self._shop.home.rglob("*"))
        if largest >= self._max_file_bytes:
            self._limits.check(0, largest)
        last_line = self._mask.over(said.complaints).strip().rpartition("\n")[2]
        cause = last_line.removeprefix("fatal: ")[:300].rstrip(".")
        raise errors.EnvironmentInvalidError(
            f"The repository cannot be fetched: {cause}.", param="git"
        )


def _pin(url: str, addresses: Sequence[str]) -> list[str]:
    """Keeps git from looking the name up again, and getting another answer."""
    parts = urlsplit(url)
    if not addresses or ":" in (parts.hostname or ""):
        return []
    port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    listed = ",".join(f"[{each}]" if ":" in each else each for each in addresses)
    return [f"http.curloptResolve={parts.hostname}:{port}:{listed}"]
