"""A command harness whose prompt is a Python program."""

import fcntl
import shlex
import sys
from contextlib import contextmanager

from tests.support.serving import wait_for

PYTHON = shlex.join([sys.executable, "-u", "-"])

_HOLDS_A_LOCK = """
import fcntl, os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
fcntl.flock(lock := open("lock", "w"), fcntl.LOCK_EX)
if not os.fork():
    {child}
    print("held")
    time.sleep(60)
else:
    {parent}
"""


def lingering(*, child="pass", parent="time.sleep(60)"):
    """A program and its child, which hold a lock for as long as either lives."""
    return _HOLDS_A_LOCK.format(child=child, parent=parent)


def _is_free(lock):
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def ending_all(server, program, **fields):
    """Runs a lingering program, none of whose processes may outlive the block."""
    with server.wire.streamed(program, **fields) as stream:
        response = next(stream)["response"]
        next(each for each in stream if "held" in each.get("delta", ""))
    session = server.data / "sessions" / response["metadata"]["session_id"]
    with (session / "workspace" / "lock").open() as lock:
        assert not _is_free(lock)
        yield response
        wait_for(lambda: _is_free(lock), 10)


ENDINGS = {
    "cancel": lambda server, response: server.wire.ok(
        "POST", f"/v1/responses/{response['id']}/cancel"
    ),
    "deletion": lambda server, response: server.wire.ok(
        "DELETE", f"/v1/sessions/{response['metadata']['session_id']}"
    ),
    "timeout": lambda server, response: None,
    "killed server": lambda server, response: server.kill(),
}
