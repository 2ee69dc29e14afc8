"""Harnesses that block every thread they can get make no other caller wait."""

from contextlib import contextmanager

from tests.support import blocking
from tests.support.processes import ServerProcess
from tests.support.tasks import session_of
from tests.support.wire import Wire, cited, text_of


@contextmanager
def threads_blocked(wire):
    with wire.streamed("block") as events:
        next(each for each in events if each.get("delta") == "blocked")
        try:
            yield
        finally:
            wire.run("release")
        assert list(events)[-1]["type"] == "response.completed"


def test_the_servers_own_work_goes_on(start):
    wire = start(blocking.agent)
    content = b"x" * 3_000_000  # Past what an upload may keep in memory.
    with threads_blocked(wire):
        uploaded = wire.ok("POST", "/v1/files", files={"file": ("big", content)})
        assert uploaded["bytes"] == len(content)
        first = wire.run("one")
        second = wire.run("three", previous_response_id=first["id"])
        assert wire.get(cited(second)["note.txt"]["download_url"]).text == "three"
        assert wire.ok("DELETE", session_of(second))["deleted"]


def test_another_principals_harness_gets_threads(tmp_path, token):
    with (
        ServerProcess(tmp_path, "tests.support.blocking:agent") as server,
        Wire(server.url, token) as guest,
        threads_blocked(server.wire),
    ):
        assert text_of(guest.run("use threads")) == "asyncio anyio"
