"""The options of stored tokens."""

import re
import socket
import time

import pytest

from tests.support import surface
from tests.support.identities import ask, who
from tests.support.servers import on_each_deployment
from tests.support.serving import wait_for
from tests.support.wire import Wire, refusal

READS_BY_POST = re.compile(
    r"/v1/memories/\{memory_id}/(recall|graph|query|queries/.*)|/uhpkit/v1/markdown"
)


def test_a_list_shows_options_after_the_usual_columns(tokens, new_token, listed):
    new_token("plain")
    options = ["--read-only", "--operator", "--expires-in", "30d", "--label", "a b"]
    new_token("rich", *options)
    found = listed()
    plain, rich = found["plain"], found["rich"]
    assert set(tokens("list").stdout.splitlines()) == {
        f"{plain['id']}  {plain['created_at'][:10]}  active   plain",
        (
            f"{rich['id']}  {rich['created_at'][:10]}  active   rich  read-only  operator"
            f"  expires={rich['expires_at']}  label=a b"
        ),
    }
    assert (rich["label"], rich["read_only"], rich["operator"]) == ("a b", True, True)
    assert (plain["expires_at"], plain["last_used_at"]) == (None, None)
    assert rich["expires_at"][10:] == rich["created_at"][10:]


@pytest.mark.parametrize(
    "arguments",
    [
        *(["a", "--expires-in", e] for e in ("", "3", "0s", "1w", "-1d", "99999d")),
        ["a", "--label", "x\x1b[2J"],
        ["a", "--label", "x" * 201],
        ["chrn_1"],
    ],
)
def test_a_bad_option_makes_nothing(tokens, data_dir, arguments):
    assert tokens("create", *arguments).exit_code == 2
    assert not data_dir.exists()


@on_each_deployment
def test_a_token_expires(wire, new_token, listed):
    assert who(wire, new_token("long", "--expires-in", "12h")) == "long"
    short = new_token("short", "--expires-in", "1s")
    wait_for(lambda: who(wire, short) == 401)
    states = {name: each["state"] for name, each in listed().items()}
    assert states == {"long": "active", "short": "expired"}


@on_each_deployment
def test_last_use_is_written_once_a_minute(wire, new_token, listed):
    token = new_token("used")
    new_token("idle")
    assert who(wire, token) == "used"
    wait_for(lambda: listed()["used"]["last_used_at"])
    first = listed()["used"]["last_used_at"]
    time.sleep(1.1)
    assert [who(wire, token) for _ in range(5)] == ["used"] * 5
    later = listed()["used"]["last_used_at"]
    assert later == first or later[:16] > first[:16]
    assert listed()["idle"]["last_used_at"] is None


def test_a_read_only_token_is_refused_every_write(wire, new_token):
    token = new_token("default", "--read-only", "--operator")
    record = (surface.RECORDS / "server.txt").read_text()
    routes = set(re.findall(r"^route (/\S*v1/\S+) ([A-Z]+)", record, re.MULTILINE))
    assert ("/openai/v1/responses", "POST") in routes
    for path, method in routes:
        is_read = method in ("GET", "HEAD")
        is_read |= method == "POST" and bool(READS_BY_POST.fullmatch(path))
        answer = ask(wire, token, method, re.sub(r"\{.*?}", "1", path))
        assert (answer.status_code == 403) != is_read, (method, path)


@on_each_deployment
def test_a_read_only_token_reads_what_its_principal_has(wire, new_token):
    response = wire.run("hi")
    memory = wire.post("/v1/memories", json={"name": "notes"}).json()["id"]
    token = new_token("default", "--read-only")
    me = ask(wire, token, "GET", "/uhpkit/v1/me").json()
    assert me == {"principal": "default", "read_only": True, "operator": False}
    with Wire(wire.base_url, token) as reader:
        assert reader.ok("GET", f"/v1/responses/{response['id']}") == response
        reader.ok("POST", f"/v1/memories/{memory}/recall", json={"query": "x"})
        assert refusal(reader.submit("hi")) == (403, "insufficient_scope")
        # The same connection, with another token.
        reader.headers["authorization"] = wire.headers["authorization"]
        assert reader.submit("hi").status_code == 200


@pytest.mark.parametrize(
    ("path", "media_type"),
    [
        ("/v1/responses", "application/json"),
        ("/openai/v1/files", "multipart/form-data; boundary=x"),
    ],
)
def test_a_write_is_refused_before_its_body_comes(wire, new_token, path, media_type):
    head = (
        f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: {media_type}\r\n"
        f"authorization: Bearer {new_token('reader', '--read-only')}\r\n"
        "content-length: 1000\r\n\r\n"
    )
    with socket.create_connection((wire.base_url.host, wire.base_url.port), 20) as peer:
        peer.sendall(head.encode())
        assert peer.recv(4096).startswith(b"HTTP/1.1 403")
