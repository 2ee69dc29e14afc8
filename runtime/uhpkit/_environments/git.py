"""Fetches one commit of a repository, as a tar. Nothing is checked out."""

import asyncio
import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from uhpkit._environments import names, registries
from uhpkit._environments.workshop import Workshop
from uhpkit._store.sources import Limits
from uhpkit_api import errors

_SETTINGS = (
    *(
        "protocol.allow=never",
        "protocol.http.allow=always",
        "protocol.https.allow=always",
    ),
    # AUTH-4: a redirect could lead to an address that was never judged.
    "http.followRedirects=false",
    *("fetch.unpackLimit=1", "gc.auto=0", "maintenance.auto=false"),
)
# ENV-6 wants the tree as it is, whatever the repository says about exporting it.
_ATTRIBUTES = (
    "* -export-ignore -export-subst -text -ident -filter -working-tree-encoding"
)
_LIMITED = 'ulimit -f "$0" && exec "$@"'
_TAR_BYTES_PER_MEMBER = 2048


async def fetch(
    shop: Workshop,
    url: str,
    ref: str,
    addresses: Sequence[str],
    limits: Limits,
    seconds: float,
) -> Path:
    """`url` has passed the address policy, which found it at `addresses`."""
    if not shutil.which("git"):
        raise names.invalid("git", "cannot be used, as this server has no git")
    most = limits.bytes + limits.entries * _TAR_BYTES_PER_MEMBER
    settings = [
        word for each in (*_SETTINGS, *_pin(url, addresses)) for word in ("-c", each)
    ]
    view = shop.view(registries.network()).showing([], {"GIT_TERMINAL_PROMPT": "0"})
    limited = ["sh", "-c", _LIMITED, str(most // 512 + 64), "git", *settings]

    async def git(*words: str) -> str | None:
        """Its complaint, if it fails."""
        said = await shop.capture([*limited, "--git-dir=git", *words], view)
        return said.complaints if said.status else None

    try:
        async with asyncio.timeout(seconds):
            await git("init", "--bare", "--template=")
            (shop.home / "git/info").mkdir(parents=True)
            (shop.home / "git/info/attributes").write_text(_ATTRIBUTES)
            complaint = await git("fetch", "--depth=1", "--no-tags", "--", url, ref)
            if complaint and "dumb http" in complaint:  # A plain file server.
                complaint = await git("fetch", "--no-tags", "--", url, ref)
            if complaint is None:
                archive = (
                    "archive",
                    "--prefix=tree/",
                    "--output=tree.tar",
                    "FETCH_HEAD",
                )
                complaint = await git(*archive)
    except TimeoutError:
        raise names.invalid("git", f"took more than {seconds:g} s to fetch") from None
    if complaint is None:
        return shop.home / "tree.tar"
    largest = max(each.stat().st_size for each in shop.home.rglob("*"))
    if largest >= most:
        limits.check(0, largest)
    cause = complaint.strip().rpartition("\n")[2].removeprefix("fatal: ")[:300]
    raise errors.EnvironmentInvalidError(
        f"The repository cannot be fetched: {cause.rstrip('.')}.", param="git"
    )


def _pin(url: str, addresses: Sequence[str]) -> list[str]:
    """Keeps git from looking the name up again, and getting another answer."""
    parts = urlsplit(url)
    if not addresses or ":" in (parts.hostname or ""):
        return []
    port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    listed = ",".join(f"[{each}]" if ":" in each else each for each in addresses)
    return [f"http.curloptResolve={parts.hostname}:{port}:{listed}"]
