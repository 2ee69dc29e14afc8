"""A server on a real file system of 48 MB, which fills up.

The disk is a tmpfs in a user and mount namespace. A process that sleeps keeps it, so that
one server after another can enter it.
"""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.tasks import FOREVER, failure_of, id_after_text, session_of
from tests.support.wire import refusal, text_of

MARKER = "zebra-marker "
MOUNT = 'mount -t tmpfs -o size=48m disk "$0" && echo mounted && exec cat'


@pytest.fixture
def server(tmp_path):
    server = ServerProcess(tmp_path, SCRIPTED)
    server.data.mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, server.data]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as keeper:
        if not keeper.stdout.readline():
            pytest.skip("this system allows no user namespace")
        enter = ["nsenter", f"--target={keeper.pid}", "--user", "--mount"]
        server.command[:0] = [*enter, "--preserve-credentials", "--wd=."]
        server.data = Path(f"/proc/{keeper.pid}/root{server.data}")
        with server:
            yield server


def fill(file):
    with pytest.raises(OSError, match="No space"), file.open("ab", buffering=0) as out:
        while True:
            out.write(bytes(4096))


def is_ready(server):
    return server.wire.probe("/readyz").status_code == 200


def is_held(server):
    files = server.data.glob("store.sqlite3*")
    return any(MARKER.encode() in each.read_bytes() for each in files)


@pytest.mark.parametrize("stop", [None, "kill", "terminate"])
def test_deleting_the_session_that_filled_the_disk_brings_the_server_back(server, stop):
    wire = server.wire
    guilty = wire.run(script(["write", "a.txt", "a"]))
    with wire.streamed(
        script(["text", "so"], FOREVER if stop == "kill" else ["sleep", 0])
    ) as events:
        other = id_after_text(events)
    session = server.data / "sessions" / guilty["metadata"]["session_id"]
    if stop:
        getattr(server.process, stop)()
        server.process.wait()
    fill(session / "workspace" / "big")
    if stop:
        wire = server.start().wire
    assert not is_ready(server)
    assert wire.probe("/healthz").status_code == 200
    wire.ok("DELETE", session_of(guilty))
    assert is_ready(server)
    recovered = wire.ok("GET", f"/v1/responses/{other}")
    assert text_of(recovered) == "so"
    if stop == "kill":
        assert failure_of(recovered) == ("failed", "uhpkit_interrupted")
    assert text_of(wire.run("on")) == "on"


def test_everything_can_be_deleted_while_the_disk_stays_full(server):
    wire = server.wire
    base = wire.ok("GET", "/v1/harnesses")["harnesses"][0]["base"]
    # This is one row, and larger than the reserve.
    skill = f"---\nname: big\ndescription: Big.\n---\n{MARKER * 600_000}"
    harness = {"name": "h", "base": base, "skills": [{"name": "big", "content": skill}]}
    environment = wire.ok("POST", "/v1/environments", json={"name": MARKER})
    paths = [
        f"/v1/harnesses/{wire.ok('POST', '/v1/harnesses', json=harness)['id']}",
        f"/v1/responses/{wire.run(MARKER * 150_000)['id']}",
        f"/v1/environments/{environment['id']}",
        session_of(wire.run(MARKER)),
    ]
    wire.ok("DELETE", session_of(wire.run("This empties the log.")))
    fill(server.data / "other")
    for path in paths:
        wire.ok("DELETE", path)
        assert wire.get(path).status_code == 404
    assert not is_held(server)


def test_an_upload_can_be_deleted_on_a_full_disk(server):
    upload = {"file": ("a", MARKER.encode() * 1_000_000)}
    file_id = server.wire.ok("POST", "/v1/files", files=upload)["id"]
    fill(server.data / "other")
    server.wire.ok("DELETE", f"/v1/files/{file_id}")
    assert not list(server.data.glob("content/*/*"))
    assert text_of(server.wire.run("on")) == "on"


def test_an_ending_that_fills_the_disk_takes_its_copies_back(server):
    first = server.wire.run(script(["write", "a", "a"]))
    session = server.data / "sessions" / first["metadata"]["session_id"]
    for name in "bcd":  # There is room for one copy.
        (session / "workspace" / name).write_bytes(name.encode() * 8_000_000)
    failed = server.wire.run("x", previous_response_id=first["id"])
    assert failure_of(failed) == ("failed", "uhpkit_storage_failed")
    assert [each.read_text() for each in session.glob("artifacts/*")] == ["a"]
    assert [each.read_text() for each in server.data.glob("content/*/*")] == ["a"]


def test_deleting_rows_makes_room_when_they_filled_the_disk(server):
    wire, made = server.wire, []
    with (server.data / "other").open("wb") as other:
        os.posix_fallocate(other.fileno(), 0, 28 * 2**20)
    # After the first refusals, a checkpoint may still make a little room.
    while is_ready(server):
        while (answer := wire.submit("x" * 50_000)).is_success:
            made.append(answer.json())
        assert refusal(answer) == (503, "uhpkit_storage_failed")
    for response in made[:15]:
        wire.ok("DELETE", session_of(response))
    wait_for(lambda: is_ready(server))
    for _ in range(5):
        assert wire.run("y" * 50_000)["status"] == "completed"
