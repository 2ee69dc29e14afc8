"""Runs a program on a real pseudo-terminal, and plays the person at it."""

import codecs
import os
import pty
import select
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.processes import UHPKIT
from tests.support.serving import wait_for

# Opening a terminal makes it a session leader's own, so that Ctrl-C is a signal.
_TAKE_TERMINAL = (
    "import os, sys; os.close(os.open(os.ttyname(0), os.O_RDWR));"
    " os.execv(sys.argv[1], sys.argv[1:])"
)


class Terminal:
    """The person's side of a pseudo-terminal on which a command runs."""

    def __init__(self, child, screen):
        self.child, self.screen = child, screen
        self.shown = ""
        self._position = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")()

    def _read(self):
        assert select.select([self.screen], [], [], 60)[0], self.shown
        self.shown += self._decoder.decode(os.read(self.screen, 65536))

    def expect(self, text):
        while text not in self.shown[self._position :]:
            self._read()
        self._position = self.shown.index(text, self._position) + len(text)

    def type_after(self, text, keys):
        self.expect(text)
        self._wait_until_idle()
        os.write(self.screen, keys.encode())

    def _wait_until_idle(self):
        """Waits as a person would: `input` misses a Ctrl-C that comes while it echoes."""
        stat = Path(f"/proc/{self.child.pid}/stat")
        wait_for(lambda: stat.read_text().rpartition(") ")[2].startswith("S"))

    def exit_status(self):
        with suppress(OSError):  # Linux ends with an error.
            while True:
                self._read()
        return self.child.wait(60)


@contextmanager
def on_terminal(*arguments, program=UHPKIT, **options):
    screen, device = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    command = [sys.executable, "-S", "-c", _TAKE_TERMINAL, program, *arguments]
    options = {"env": os.environ | {"TERM": "dumb"}} | streams | options
    # In a session of its own, it cannot reach the terminal that runs the tests.
    with subprocess.Popen(command, start_new_session=True, **options) as child:
        os.close(device)
        try:
            yield Terminal(child, screen)
        finally:
            child.kill()
            os.close(screen)
