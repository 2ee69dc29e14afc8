"""Only decisions are tested: nothing here connects or asks a name server."""

import asyncio
import json

import pytest

import uhpkit
from tests.support.scripted import script
from tests.support.wire import text_of
from tests.support.wire_plugins import mcp, package
from uhpkit._util.addresses import AddressPolicy

PUBLIC = "93.184.216.34"
NAMES = {
    "public.test": [PUBLIC],
    "inner.test": ["10.0.0.7"],
    "mixed.test": [PUBLIC, "::1"],
}


def allows(url, *allowed, public=True):
    async def resolve(host):
        return NAMES.get(host, [])

    policy = AddressPolicy(allowed, public=public, resolve=resolve)
    return asyncio.run(policy.check(url)).refusal is None


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "0.0.0.0"),
        *("localhost", "LOCALHOST.", "a.localhost", "[::1]", "[::]"),
        *("10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "[fd00::1]"),
        *("169.254.1.1", "[fe80::1]", "224.0.0.1", "255.255.255.255"),
        *("[::ffff:10.0.0.1]", "[64:ff9b::a00:1]", "[2002:a00:1::]"),
        *("inner.test", "mixed.test", "unknown.test"),
        *("public.test@inner.test", "inner.test\\@public.test", "%31%30.0.0.1", "①.1"),
    ],
)
def test_inner_and_unclear_hosts_are_refused(host):  # AUTH-4
    assert not allows(f"http://{host}/mcp")


@pytest.mark.parametrize("host", [PUBLIC, "public.test:8443", "[2606:2800::1]"])
def test_public_hosts_are_allowed_unless_turned_off(host):
    assert allows(f"https://{host}/mcp")
    assert not allows(f"https://{host}/mcp", public=False)


@pytest.mark.parametrize("url", ["file:///x", "ftp://public.test", "http://[", "x"])
def test_only_http_is_allowed(url):
    assert not allows(url, "public.test")


@pytest.mark.parametrize(
    "entry, expected",
    [
        ("inner.test", True),
        ("*.test", True),
        ("10.0.0.0/8", True),
        ("10.0.0.7", True),
        ("10.0.1.0/24", False),
        ("*.inner.test", False),
        ("ner.test", False),
    ],
)
def test_the_operator_lists_names_and_networks(entry, expected):
    assert allows("http://Inner.test./", entry) is expected


def test_a_bad_entry_is_refused():
    with pytest.raises(uhpkit.UHPError, match="is no host name or network"):
        AddressPolicy(["http://inner.test"], public=True)


def test_a_write_with_a_forbidden_url_is_refused(start):  # AUTH-4
    wire, url = start(), "https://10.0.0.7/mcp"
    plugin = package(mcp(a={"type": "streamable-http", "url": url}))
    for fields, param in (
        ({"mcp_servers": [{"name": "a", "url": url}]}, "mcp_servers.0.url"),
        ({"plugins": [plugin]}, "plugins.0.mcpServers.0.url"),
    ):
        answer = wire.post("/v1/harnesses", json={"base": "agent", **fields})
        assert answer.is_client_error and answer.json()["error"]["param"] == param


def test_each_task_judges_again(start):  # HARN-9
    wire = start(allow_hosts="a.invalid")
    servers = [{"name": name, "url": f"http://{name}.invalid"} for name in "ab"]
    body = {"base": "agent", "mcp_servers": servers}
    chosen = {"harness_id": wire.ok("POST", "/v1/harnesses", json=body)["id"]}
    with wire.streamed(script(["describe"]), metadata=chosen) as stream:
        events = list(stream)
    [notice] = [each for each in events if each["type"] == "error"]
    given = json.loads(text_of(events[-1]["response"]))["mcp_servers"]
    assert "'b' is left out" in notice["message"]
    assert [each["name"] for each in given] == ["a"]
