"""Runs the program that enforces a task's totals, which `monitor_script.py` is."""

import json
import os
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from uhpkit._sandbox.limits import SandboxLimits, setting_of

_SCRIPT = Path(__file__).with_name("monitor_script.py")


class Watch:
    """Holds all the sandboxes that have its marker to one set of limits, until closed."""

    def __init__(self, limits: SandboxLimits) -> None:
        self.marker = f"UHPKIT_TASK_{secrets.token_hex(16)}"
        self._exceeded = _monitor.add(self.marker, limits)

    def exceeded(self) -> list[str]:
        """Return the setting behind each time that its programs were killed, in order."""
        _monitor.receive()
        return self._exceeded

    def close(self) -> None:
        """Stop watching."""
        _monitor.remove(self.marker)


class _Monitor:
    """The one monitor of this process. It starts when first needed, and ends when we do."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._limits: dict[str, SandboxLimits] = {}
        self._exceeded: dict[str, list[str]] = {}

    def add(self, marker: str, limits: SandboxLimits) -> list[str]:
        """Begin to watch a marker, and return the list that `receive` adds to."""
        with self._lock:
            self._keep_running()
            self._limits[marker], self._exceeded[marker] = limits, []
            self._send(marker, limits)
            return self._exceeded[marker]

    def remove(self, marker: str) -> None:
        """Stop watching a marker."""
        with self._lock:
            del self._limits[marker], self._exceeded[marker]
            self._send(marker, None)

    def receive(self) -> None:
        """Take what the monitor has reported. It never waits."""
        with self._lock:
            assert self._process and self._process.stdout
            # Each line is written at once, so none is read in part.
            for line in (self._process.stdout.read() or b"").decode().splitlines():
                marker, limit = line.split()
                self._exceeded.get(marker, []).append(setting_of(limit))

    def _keep_running(self) -> None:
        if self._process and self._process.poll() is None:
            return
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", _SCRIPT],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",
            start_new_session=True,  # It must go on through Ctrl-C, while tasks drain.
        )
        assert self._process.stdout
        os.set_blocking(self._process.stdout.fileno(), False)
        for marker, limits in self._limits.items():
            self._send(marker, limits)

    def _send(self, marker: str, limits: SandboxLimits | None) -> None:
        assert self._process and self._process.stdin
        line = json.dumps([marker, vars(limits) if limits else None])
        with suppress(BrokenPipeError):  # The next watch starts another monitor.
            self._process.stdin.write(f"{line}\n".encode())


_monitor = _Monitor()
