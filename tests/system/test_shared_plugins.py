"""Sessions whose tasks run wholly in the sandbox share one copy of a plugin's files."""

import pytest

import uhpkit
from tests.support.servers import (
    data_dir,
    database_url,
    deployment,
    protocol_version,
    start,
)
from tests.support.wire import text_of
from tests.support.wire_plugins import file, package

__all__ = ["data_dir", "database_url", "deployment", "protocol_version", "start"]

DATA = "../plugins/*/data"


@pytest.fixture
def wire(start):
    wire = start(uhpkit.command_harness("sh"), sandbox=True, max_storage_bytes=10**6)
    wire.headers["uhp-version"] = "2026-10-19"
    return wire


def used(wire):
    answer = wire.post("/v1/files", files={"file": ("a", b"?" * (10**6 + 1))})
    return answer.json()["error"]["detail"]["used_bytes"]


def config(wire, data):
    [default, *_] = wire.ok("GET", "/v1/harnesses")["harnesses"]
    plugin = package(file("data", data))
    return {"name": "with-plugin", "base": default["base"], "plugins": [plugin]}


def test_a_plugin_is_stored_and_counted_once_and_cannot_be_changed(wire, data_dir):
    harness = wire.ok("POST", "/v1/harnesses", json=config(wire, "x" * 100_000))["id"]
    before, chosen = used(wire), {"harness_id": harness}
    first = wire.run(f"chmod +w {DATA}; tee {DATA} </dev/null; echo", metadata=chosen)
    second = wire.run(f"wc -c {DATA}", metadata=chosen)
    assert text_of(second).split()[0] == "100000"
    one, other = data_dir.glob("sessions/*/plugins/*/data")
    assert one.samefile(other)
    assert 100_000 < used(wire) - before < 200_000

    wire.ok("PUT", f"/v1/harnesses/{harness}", json=config(wire, "y" * 100_000))
    again = wire.run(f"head -c 1 {DATA}", previous_response_id=second["id"])
    assert text_of(again) == "y"
    wire.ok("DELETE", f"/v1/sessions/{first['metadata']['session_id']}")
    assert not any(b"xxx" in each.read_bytes() for each in data_dir.glob("content/*/*"))
    wire.ok("DELETE", f"/v1/sessions/{second['metadata']['session_id']}")
    assert not list(data_dir.glob("content/*/*"))
    assert used(wire) == before
