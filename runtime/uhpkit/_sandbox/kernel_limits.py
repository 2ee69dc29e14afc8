"""The limits that the kernel itself keeps for one sandbox, with no cgroup.

Memory is not among them. RLIMIT_AS and RLIMIT_DATA count address space, of which Node
and Bun reserve gigabytes that they never use, and neither adds up several processes.
"""

import mmap
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from functools import cache

from uhpkit._sandbox.limits import SandboxLimits

# `ulimit` fails only if the server's own limit is lower, which then holds.
_LIMIT_FILE_SIZE = 'ulimit -f "$0" 2>/dev/null; exec "$@"'
_BLOCK_BYTES = 512
_FIRST_TO_COUNT_BY_NAMESPACE = [5, 14]


def outer_prefix(limits: SandboxLimits) -> list[str]:
    """Return the words that go before bubblewrap's command line."""
    if not limits.file_bytes:
        return []
    return ["/bin/sh", "-c", _LIMIT_FILE_SIZE, str(limits.file_bytes // _BLOCK_BYTES)]


def inner_prefix(limits: SandboxLimits) -> list[str]:
    """Return the words that go before the program's command line.

    Set outside the user namespace, RLIMIT_NPROC would count all of the user's processes.
    """
    prlimit = _prlimit() if limits.processes else None
    if not (prlimit and limits.processes):
        return []
    count = limits.processes + 1  # The sandbox's first process is bubblewrap's.
    is_lower_already = 0 <= os.sysconf("SC_CHILD_MAX") < count
    return [] if is_lower_already else [prlimit, f"--nproc={count}", "--"]


@cache
def _prlimit() -> str | None:
    """Return the program that sets RLIMIT_NPROC, if that can count one sandbox."""
    version = [int(each) for each in re.findall(r"\d+", os.uname().release)[:2]]
    if version < _FIRST_TO_COUNT_BY_NAMESPACE:
        return None
    return shutil.which("prlimit", path="/usr/bin:/bin")


def tmp_options(bubblewrap: str, limits: SandboxLimits) -> Iterator[Sequence[object]]:
    """Yield bubblewrap's options for the folders that are kept in memory."""
    if not limits.tmp_bytes:
        yield "--tmpfs", "/tmp"
        return
    # The kernel would round up, and takes 0 for no limit.
    size = max(limits.tmp_bytes // mmap.PAGESIZE, 1) * mmap.PAGESIZE
    for path in ("/tmp", "/dev/shm"):
        if _supports(bubblewrap, "--size", "4096", "--tmpfs", "/dev"):
            yield "--size", size
        yield "--tmpfs", path
    if can_forbid_mounts(bubblewrap):
        yield ("--disable-userns",)


def can_forbid_mounts(bubblewrap: str) -> bool:
    """Whether a program can be kept from mounting a tmpfs in a namespace of its own."""
    return _supports(bubblewrap, "--disable-userns")


@cache
def _supports(bubblewrap: str, *option: str) -> bool:
    command = [bubblewrap, "--unshare-user", "--ro-bind", "/", "/", *option, "true"]
    return not subprocess.run(command, capture_output=True, check=False).returncode
