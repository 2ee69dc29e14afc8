"""Liveness and readiness."""

from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.serving import wait_for


def test_a_draining_server_is_alive_and_not_ready(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        wire = server.wire
        assert [wire.probe(p).status_code for p in ("/healthz", "/readyz")] == [
            200,
            200,
        ]
        wire.run(script(["sleep", 60]), background=True)
        server.process.terminate()
        wait_for(lambda: wire.probe("/readyz").json() == {"status": "draining"})
        assert [wire.probe(p).status_code for p in ("/healthz", "/readyz")] == [
            200,
            503,
        ]
