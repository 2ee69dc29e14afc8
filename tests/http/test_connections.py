"""Limits on connections and open readers, over real sockets."""

import json
import resource
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest

from tests.support import scripted
from tests.support.processes import KEY, SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.servers import on_each_deployment
from tests.support.serving import wait_for
from tests.support.wire import Wire, refusal, text_of
from uhpkit import testing

PROBE = b"GET /healthz HTTP/1.1\r\n"
ROOTS = pytest.mark.parametrize("root", ["/v1", "/openai/v1"])


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    def serve(**settings):
        server = testing.Server(scripted.agent, api_key=KEY, sandbox=False, **settings)
        return stack.enter_context(Wire(stack.enter_context(server).url, KEY))

    return serve


@pytest.fixture
def connect(stack):
    def connect(wire, data=b"", port=None):
        address = ("127.0.0.1", port or urlsplit(str(wire.base_url)).port)
        connection = stack.enter_context(socket.create_connection(address, 20))
        connection.sendall(data)
        return connection

    return connect


def request(path, body=None, length=None):
    text = json.dumps(body) if body else ""
    return (
        f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\n"
        f"authorization: Bearer {KEY}\r\n"
        f"content-length: {length or len(text)}\r\n\r\n{text}"
    ).encode()


def until_closed(connection):
    received = b""
    with suppress(ConnectionResetError):
        while chunk := connection.recv(1 << 20):
            received += chunk
    return received


def status_of(connection):
    return int(connection.recv(1 << 16).split()[1])


def feed_of(wire):
    harness = wire.ok("GET", "/v1/harnesses")["harnesses"][0]
    return f"/v1/harnesses/{harness['id']}/events"


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (PROBE + b"x: " + b"a" * 3000, 431),
        (PROBE + b"x" * 3000, 431),
        (PROBE + b"x: y\r\n" * 12, 431),
        (PROBE + b"x: y\r\n" * 11 + b"\r\n", 431),
        (b"GET /" + b"a" * 3000, 414),
    ],
    ids=["value", "name", "count", "whole", "url"],
)
def test_headers_are_refused_while_they_arrive(serve, connect, sent, status):
    wire = serve(max_header_bytes=2048, max_headers=10)
    head, _, body = until_closed(connect(wire, sent)).partition(b"\r\n\r\n")
    assert int(head.split()[1]) == status
    assert json.loads(body)["error"]["code"] == "uhpkit_headers_too_large"


def test_the_limit_on_headers_is_exact_and_leaves_bodies_alone(serve, connect):
    wire = serve(max_header_bytes=2048)
    head = (PROBE + b"x: ").ljust(2044, b"a")
    connection = connect(wire, head + b"\r\n\r\n")
    assert status_of(connection) == 200
    assert status_of(connect(wire, head + b"a\r\n\r\n")) == 431
    assert text_of(wire.run("a" * 500_000)) == "a" * 500_000


def test_trailers_and_pipelined_requests_are_bounded(serve, connect):
    wire = serve(max_header_bytes=2048)
    chunked = request("/v1/responses").replace(b"GET", b"POST")
    chunked = chunked.replace(b"content-length: 0", b"transfer-encoding: chunked")
    assert until_closed(connect(wire, chunked + b"0\r\nx: " + b"a" * 5000)) == b""
    assert until_closed(connect(wire, (PROBE + b"\r\n") * 200)) == b""
    few = (PROBE + b"\r\n") * 5 + PROBE + b"connection: close\r\n\r\n"
    assert until_closed(connect(wire, few)).count(b"200 OK") == 6


def test_silent_and_slow_connections_are_closed(serve, connect, tmp_path):
    wire = serve(max_header_seconds=0.2, max_idle_seconds=0.2, max_stall_seconds=0.2)
    steps = script(["await_file", str(tmp_path / "go")], ["text", "done"])
    working = connect(wire, request("/v1/responses", {"input": steps}))
    silent, slow = connect(wire), connect(wire, PROBE)
    idle = connect(wire, PROBE + b"\r\n")
    slow_body = connect(wire, request("/v1/responses", {"input": "a"}, length=999))
    assert until_closed(silent) == until_closed(slow_body) == b""
    assert until_closed(slow).startswith(b"HTTP/1.1 408")
    assert until_closed(idle).startswith(b"HTTP/1.1 200")
    (tmp_path / "go").touch()
    assert status_of(working) == 200


def test_a_reader_that_never_reads_is_closed(serve, connect):
    wire = serve(max_stall_seconds=0.2, max_open_readers=1)
    steps = script(["text", "a" * 12_000_000], ["sleep", 600])
    reader = connect(wire, request("/v1/responses", {"input": steps, "stream": True}))
    assert status_of(reader) == 200
    wait_for(lambda: wire.submit("hi").status_code == 200)


def test_the_oldest_silent_connection_gives_way(serve, connect):
    wire = serve(max_connections=3, max_header_seconds=600)
    oldest, second, third = (connect(wire) for _ in range(3))
    assert status_of(connect(wire, PROBE + b"\r\n")) == 200
    assert until_closed(oldest) == b""
    for connection in (second, third):
        connection.sendall(PROBE + b"\r\n")
        assert status_of(connection) == 200


def test_working_connections_stay_and_stalled_ones_give_way(serve, connect):
    wire = serve(max_connections=2)
    feed = request(feed_of(wire))
    readers = []
    for _ in range(2):
        readers.append(connect(wire, feed))
        assert status_of(readers[-1]) == 200
    assert status_of(connect(wire)) == 503
    readers[0].close()

    def is_served(data):
        with suppress(ConnectionError, IndexError):
            return status_of(connect(wire, data)) in (100, 200)

    stalled = request("/v1/responses", {"input": "a"}, length=999)
    wait_for(
        lambda: is_served(stalled.replace(b"\r\n", b"\r\nexpect: 100-continue\r\n", 1))
    )
    wait_for(lambda: is_served(PROBE + b"\r\n"))


def test_silent_connections_cannot_use_up_the_files(tmp_path, stack, connect):
    server = ServerProcess(tmp_path, SCRIPTED, sandbox=False, metrics_port=0)
    server.start(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 300))
    )
    stack.callback(server.kill)
    (tmp_path / "limit.sh").write_text("ulimit -S -n")
    steps = script(
        ["await_file", str(tmp_path / "go")],
        ["write", "a.txt", "a"],
        ["run", f"sh {tmp_path}/limit.sh"],
    )
    running = server.wire.run(steps, background=True)
    metrics_port = server.log_records(1, message="serving metrics")[0]["port"]
    for _ in range(320):
        connect(server.wire)
        connect(server.wire, port=metrics_port)
    assert status_of(connect(server.wire, PROBE + b"\r\n")) == 200
    assert status_of(connect(server.wire, PROBE + b"\r\n", metrics_port)) == 200
    (tmp_path / "go").touch()
    with server.wire.events(
        "GET", f"/v1/responses/{running['id']}?stream=true"
    ) as seen:
        final = list(seen)[-1]["response"]
    assert final["status"] == "completed"
    assert text_of(final).startswith("100\n")  # The program has the original limit.
    wait_for(lambda: "lowers max_connections to 150" in server.log.read_text())


@on_each_deployment
@ROOTS
def test_a_principal_has_only_so_many_readers(start, token, connect, root):
    wire = start(max_open_readers=2)
    running = wire.run(script(["sleep", 600]), background=True)
    stream = f"{root}/responses/{running['id']}?stream=true"
    readers = [connect(wire, request(path)) for path in (feed_of(wire), stream)]
    assert [status_of(each) for each in readers] == [200, 200]

    for fields in ({}, {"stream": True}):
        refused = wire.post(f"{root}/responses", json={"input": "hi", **fields})
        assert refusal(refused) == (429, "rate_limited")
    assert wire.get(stream).status_code == wire.get(feed_of(wire)).status_code == 429
    assert len(wire.ok("GET", "/v1/sessions")["sessions"]) == 1
    assert wire.run("hi", background=True)
    assert wire.ok("GET", f"/v1/responses/{running['id']}")
    with Wire(wire.base_url, token) as guest:
        assert guest.run("hi")["status"] == "completed"

    readers[1].close()
    wait_for(lambda: wire.submit("hi").status_code == 200)


@on_each_deployment
@ROOTS
def test_a_blocking_request_ends_with_its_client(start, connect, root):
    gate = scripted.Gate()
    wire = start(gate.agent, max_open_readers=1)
    caller = connect(wire, request(f"{root}/responses", {"input": "hi"}))
    wait_for(lambda: gate.runs)
    assert wire.submit("hi").status_code == 429
    caller.close()

    feed = request(feed_of(wire))
    wait_for(lambda: status_of(connect(wire, feed)) == 200)
    gate.set()
    wait_for(
        lambda: wire.ok("GET", "/v1/sessions")["sessions"][0]["status"] == "completed"
    )
