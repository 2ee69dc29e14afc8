"""Adds up what each task's sandboxes use, and kills those of a task that is over a limit.

This is a program of its own, so that a busy server cannot delay it, and it imports only
the standard library. Each line of its input is JSON: a marker, and the limits to watch
for it, or null to stop. Each line of its output is a marker and a limit that was exceeded.
It ends with its input.

A marker is an argument of bubblewrap. All that runs in a sandbox descends from that
process, as the sandbox's first process adopts the orphans.
"""

import json
import os
import select
import signal
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

INTERVAL_SECONDS = 0.025
# Above the programs are bubblewrap, and its first process in the sandbox.
PROGRAM_DEPTH = 2
# A younger process may be about to become bubblewrap.
STRANGER_SECONDS = 1
# What an empty file takes of the kernel's memory, roughly.
INODE_BYTES = 1024


class Member(NamedTuple):
    """A process of a task, and how many generations it is below bubblewrap."""

    marker: str
    depth: int
    pid: int
    started: float


def read(pid: int, name: str) -> bytes:
    """Return one of a process's files, or nothing if it has gone."""
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def total(table: bytes, *names: bytes) -> int:
    """Add up some rows of a file such as `status`."""
    rows = (table.partition(b"\n" + name + b":")[2] for name in names)
    return sum(int(row.split(None, 1)[0]) for row in rows if row)


def origin(pid: int) -> tuple[int, float]:
    """Return a process's parent and its start in seconds from boot, or zeros if it has gone."""
    fields = read(pid, "stat").rpartition(b")")[2].split()
    if not fields:
        return 0, 0
    return int(fields[1]), int(fields[19]) / os.sysconf("SC_CLK_TCK")


def kill(member: Member) -> None:
    """Kill a process, unless its id has become another's."""
    if origin(member.pid)[1] == member.started:
        with suppress(OSError):
            os.kill(member.pid, signal.SIGKILL)


class ProcessTable:
    """Knows which task each of the machine's processes belongs to, if any."""

    def __init__(self) -> None:
        self.earlier: set[int] = set()
        """The processes that were there at the look before this one."""
        self._current: set[int] = set()
        self._members: dict[int, Member] = {}
        self._strangers: set[int] = set()

    def look(self, markers: Collection[str]) -> dict[str, list[Member]]:
        """Return each task's processes, outermost first. Only new ones are read."""
        self.earlier = self._current
        self._current = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        self._strangers &= self._current
        self._members = {p: m for p, m in self._members.items() if p in self._current}
        unknown = self._current - self._strangers - self._members.keys()
        children = defaultdict(list)
        for pid in unknown:
            parent, started = origin(pid)
            children[parent].append((pid, started))
        # Parents come before their children, as this list grows.
        parents = [pid for pid in children if pid not in unknown]
        for parent in parents:
            for pid, started in children.pop(parent, ()):
                self._place(pid, started, parent, markers)
                parents.append(pid)
        tasks = defaultdict(list)
        for member in sorted(self._members.values()):
            tasks[member.marker].append(member)
        return tasks

    def _place(
        self, pid: int, started: float, parent: int, markers: Collection[str]
    ) -> None:
        above = self._members.get(parent)
        if above:
            self._members[pid] = Member(above.marker, above.depth + 1, pid, started)
            return
        for argument in read(pid, "cmdline").decode(errors="replace").split("\0"):
            if argument in markers:
                self._members[pid] = Member(argument, 0, pid, started)
                return
        if time.clock_gettime(time.CLOCK_BOOTTIME) - started > STRANGER_SECONDS:
            self._strangers.add(pid)


def living_thread(pid: int) -> str:
    """Return the folder, in a process's own, of a thread that still has its memory."""
    with suppress(OSError):
        return f"task/{os.listdir(f'/proc/{pid}/task')[-1]}/"
    return ""


def resident_bytes(pid: int, status: bytes) -> int:
    """Return a process's memory that no file on disk backs, shared pages in full."""
    if b"\nRssAnon:" not in status:  # Its first thread has ended.
        status = read(pid, living_thread(pid) + "status")
    return 1024 * total(status, b"RssAnon", b"RssShmem", b"VmSwap")


def proportional_bytes(pid: int) -> int:
    """Return the same with only its part of shared pages, which is slow to find out."""
    table = read(pid, living_thread(pid) + "smaps_rollup")
    if b"\nPss_Anon:" not in table:
        return resident_bytes(pid, read(pid, "status"))
    return 1024 * total(table, b"Pss_Anon", b"Pss_Shmem", b"SwapPss")


def tmp_bytes(members: list[Member]) -> int:
    """Return what is in the memory-backed folders of a task's sandboxes."""
    used = {}
    for path in ("/tmp", "/dev/shm"):
        for pid in (each.pid for each in members if each.depth == PROGRAM_DEPTH):
            inside = f"/proc/{pid}/root{path}"
            with suppress(OSError):
                device, usage = os.stat(inside).st_dev, os.statvfs(inside)
                if is_private(device, path):
                    content = (usage.f_blocks - usage.f_bfree) * usage.f_frsize
                    files = usage.f_files - usage.f_ffree - 1  # Not the folder itself.
                    used[device] = max(content, files * INODE_BYTES)
    return sum(used.values())


def is_private(device: int, path: str) -> bool:
    """Whether a folder in a sandbox is not the machine's own of that name."""
    return not os.path.exists(path) or os.stat(path).st_dev != device


def exceeded(
    members: list[Member], limits: Mapping[str, int | None], earlier: Collection[int]
) -> str | None:
    """Return the limit that a task's processes are over, if any."""
    pids = [each.pid for each in members if each.depth >= PROGRAM_DEPTH]
    statuses = {pid: read(pid, "status") for pid in pids}
    limit = limits["processes"]
    if limit and sum(total(each, b"Threads") for each in statuses.values()) > limit:
        return "processes"
    # For a moment, a new process may show all of its parent's memory as its own.
    settled = [pid for pid in pids if pid in earlier]
    limit = limits["memory_bytes"]
    if (
        limit
        and sum(resident_bytes(pid, statuses[pid]) for pid in settled) > limit
        and sum(map(proportional_bytes, settled)) > limit
    ):
        return "memory_bytes"
    limit = limits["tmp_bytes"]
    return "tmp_bytes" if limit and tmp_bytes(members) > limit else None


def watched_tasks() -> Iterator[Mapping[str, Mapping[str, int | None]]]:
    """Yield the limits by marker at each interval. With none to watch, it sleeps."""
    watched: dict[str, Mapping[str, int | None]] = {}
    unread = b""
    while True:
        time.sleep(INTERVAL_SECONDS)
        if select.select([0], [], [], 0 if watched else None)[0]:
            chunk = os.read(0, 1 << 20)
            if not chunk:
                return
            *lines, unread = (unread + chunk).split(b"\n")
            for marker, limits in map(json.loads, lines):
                if limits:
                    watched[marker] = limits
                else:
                    watched.pop(marker, None)
        yield watched


def main() -> None:
    """Watch until the input ends."""
    table = ProcessTable()
    killed: set[Member] = set()
    for watched in watched_tasks():
        if not watched:  # By the next look, a process's id could be another's.
            table, killed = ProcessTable(), set()
            continue
        tasks = table.look(watched)
        killed.intersection_update(each for task in tasks.values() for each in task)
        for marker, limits in watched.items():
            members = [each for each in tasks.get(marker, ()) if each not in killed]
            limit = exceeded(members, limits, table.earlier)
            if limit:
                # First, so that whoever sees a program die can already read why.
                os.write(1, f"{marker} {limit}\n".encode())
                killed.update(members)
                for member in members:
                    kill(member)


if __name__ == "__main__":
    main()
