"""A sandbox with its own network, against hosts that the tests start on loopback.

Programs skip the proxy for 127.0.0.1, so FAR stands for a host on another machine.
"""

import asyncio
import hashlib
import json
import os
import sys
from contextlib import ExitStack

import pytest

import uhpkit
from tests.support import acp
from tests.support.hosts import Host, make_certificate
from tests.support.processes import ServerProcess
from tests.support.programs import PYTHON
from tests.support.servers import data_dir, start
from tests.support.serving import wait_for
from tests.support.wire import text_of
from tests.support.wire_plugins import file, mcp, package
from uhpkit._proxy import listening, serving

__all__ = ["data_dir", "start"]

FAR = "127.0.0.2"
MODEL_KEY = "real-model-key"
PRELUDE = """
import glob, json, os, socket, ssl, time, urllib.error, urllib.request
def get(url, data=None, method=None, **headers):
    request = urllib.request.Request(url, data, headers, method=method)
    try:
        return urllib.request.urlopen(request, timeout=20).read().decode()
    except urllib.error.HTTPError as error:
        return f"{error.code} {error.read().decode()}"
    except OSError as error:
        return str(error)
def dial(host, port):
    try:
        return bool(socket.create_connection((host, port), 5))
    except OSError:
        return False
def to_proxy(text):
    host, port = os.environ["http_proxy"].removeprefix("http://").split(":")
    connection = socket.create_connection((host, port), 20)
    connection.sendall(text.encode("latin-1"))
    return connection
def raw(text):
    return to_proxy(text).makefile().readline().strip()
"""


@pytest.fixture(autouse=True)
def no_upstream_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def host():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(Host(*arguments))


@pytest.fixture
def serve(start):
    def serve(*hosts, harness=None, **settings):
        settings = {"sandbox": True, "sandbox_network": "allowlist"} | settings
        harness = harness or uhpkit.command_harness(PYTHON)
        return start(harness, sandbox_hosts=hosts, **settings)

    return serve


def answer(wire, expression, before="", **fields):
    program = f"{PRELUDE}{before}\nprint(json.dumps({expression}))"
    response = wire.run(program, **fields)
    assert response["status"] == "completed", response["error"]
    return json.loads(text_of(response))


def test_a_listed_host_is_reached_and_an_unlisted_one_is_named(serve, host, caplog):
    listed, unlisted = host(FAR), host(FAR)
    wire = serve(listed.authority)
    urls = [listed.url, unlisted.url, unlisted.url, f"https://{unlisted.authority}"]
    reached, refused, _, tunnel = answer(wire, f"[get(url) for url in {urls}]")
    refusal = f"{unlisted.authority} is not in this server's sandbox_hosts"
    assert reached == "hi" and unlisted.requests == []
    assert refused.startswith("403") and refusal in refused and refusal in tunnel
    assert caplog.text.count(refusal) == 1


def test_a_program_that_ignores_the_proxy_has_no_route(serve, host):
    listed, database = host(FAR), host()
    targets = [each.server_address for each in (listed, database)]
    tried = f"[dial(*each) for each in {targets}]"
    wire = serve(listed.authority)
    assert answer(wire, tried) == [False, False]
    assert answer(wire, "[name for _, name in socket.if_nameindex()]") == ["lo"]


def test_the_network_is_shared_by_default(start, host):
    wire = start(uhpkit.command_harness(PYTHON), sandbox=True)
    assert answer(wire, f"dial(*{host().server_address})") is True
    assert answer(wire, "'http_proxy' in os.environ") is False


def test_https_is_tunnelled_and_not_opened(serve, host, tmp_path):
    certificate = make_certificate(tmp_path, FAR)
    listed = host(FAR, certificate)
    trust = {
        "sandbox_paths": [certificate],
        "sandbox_env": [f"SSL_CERT_FILE={certificate}"],
    }
    assert answer(serve(listed.authority, **trust), f"get({listed.url!r})") == "hi"


def test_loopback_is_the_programs_own_but_for_a_listed_port(serve, host):
    listed, unlisted = host(), host()
    own = f"""
import http.server, threading
own = http.server.HTTPServer({unlisted.server_address}, http.server.SimpleHTTPRequestHandler)
threading.Thread(target=own.serve_forever, daemon=True).start()
open("mine", "w").write("my own")
"""
    tried = f"""[
        get("{listed.url}"),
        get("{unlisted.url}/mine"),
        raw("GET {listed.url} HTTP/1.0\\r\\n\\r\\n"),
        raw("GET {unlisted.url} HTTP/1.0\\r\\n\\r\\n")[:12],
    ]"""
    seen = answer(serve(listed.authority), tried, own)
    assert seen == ["hi", "my own", "HTTP/1.1 200 OK", "HTTP/1.1 403"]
    assert unlisted.requests == []


def test_a_large_body_arrives_whole_under_the_urls_host(serve, host):
    listed = host(FAR)
    sent = f"get({listed.url!r}, bytes(range(256)) * 40_000, Host='other.invalid')"
    digest = hashlib.sha256(bytes(range(256)) * 40_000).hexdigest()
    assert answer(serve(listed.authority), sent) == digest
    assert listed.requests[0][1]["host"] == listed.authority


def test_the_program_starts_as_on_a_shared_network(serve, tmp_path):
    async def agent(task):
        (script := task.workspace / "plain").write_text("echo no first line")
        script.chmod(0o755)
        commands = (
            "env",
            "sh -c 'ls /proc/self/fd | wc -l'",
            "grep SigIgn /proc/self/status",
            "./plain",
        )
        done = [
            await task.run(each, env={"a.b": "é"}) for each in (*commands, "absent")
        ]
        yield uhpkit.Text(json.dumps([(d.returncode, d.stdout) for d in done]))

    def run(mode):
        wire = serve(harness=agent, sandbox_network=mode, data_dir=tmp_path / mode)
        (_, env), *others = json.loads(text_of(wire.run("-")))
        return dict(line.split("=", 1) for line in env.splitlines()), others

    (shared_env, shared), (env, own) = run("shared"), run("allowlist")
    assert own == shared and env["a.b"] == "é"
    usual = {"http_proxy", "https_proxy", "no_proxy"}
    added = {*usual, *map(str.upper, usual), "NODE_USE_ENV_PROXY"}
    assert env.keys() == shared_env.keys() | added


def test_it_works_within_every_limit_of_a_new_project(serve, host):
    listed = host(FAR)
    sizes = {f"max_sandbox_{each}_bytes": 2**28 for each in ("memory", "file", "tmp")}
    wire = serve(listed.authority, max_sandbox_processes=8, **sizes)
    assert answer(wire, f"get({listed.url!r})") == "hi"
    response = wire.run("import time; held = b'x' * 2**29; time.sleep(20)")
    assert response["error"]["detail"]["reason"] == "max_sandbox_memory_bytes"


def test_an_mcp_server_is_open_only_to_its_own_harness(serve, host):
    async def agent(task):
        yield uhpkit.Text((await task.run(PYTHON, input=task.prompt)).stdout)

    remote, neighbour = host(FAR), host(FAR)
    wire = serve(harness=agent, allow_hosts=[FAR])
    metadata = acp.on_harness(
        wire, "agent", mcp_servers=[{"name": "a", "url": remote.url}]
    )
    tried = f"[get(url)[:3] for url in {[remote.url, neighbour.url]}]"
    assert answer(wire, tried, metadata=metadata) == ["hi", "403"]
    other = acp.on_harness(wire, "agent")
    assert answer(wire, tried, metadata=other) == ["403", "403"]


def test_a_stdio_server_has_the_same_network_each_time_it_is_started(serve, host):
    async def agent(task):
        [server] = task.mcp_servers
        for _ in range(2):
            child = await asyncio.create_subprocess_exec(
                server.command, *server.args, stdout=asyncio.subprocess.PIPE, env={}
            )
            yield uhpkit.Text((await child.communicate())[0].decode())

    listed, unlisted = host(FAR), host(FAR)
    tried = f"get({listed.url!r}), get({unlisted.url!r})[:3], dial(*{listed.server_address})"
    program = file("run", f"#!{sys.executable}{PRELUDE}print({tried})")
    plugin = package(mcp(a={"type": "stdio", "command": "./run"}), program)
    wire = serve(listed.authority, harness=agent, max_sandbox_file_bytes=2**20)
    response = wire.run("-", metadata=acp.on_harness(wire, "agent", plugins=[plugin]))
    assert text_of(response).splitlines() == ["hi 403 False"] * 2


def test_bad_requests_are_refused_and_the_proxy_goes_on(serve, host):
    listed = host(FAR)
    requests = {
        "\x16\x03\x01 hello\r\n\r\n": 400,
        "GET / HTTP/1.0\r\n\r\n": 400,
        "GET ftp://a.invalid/ HTTP/1.0\r\n\r\n": 400,
        f"GET http://{listed.authority}@a.invalid/ HTTP/1.0\r\n\r\n": 400,
        "CONNECT a.invalid HTTP/1.0\r\n\r\n": 400,
        "CONNECT a.invalid:99999 HTTP/1.0\r\n\r\n": 400,
        f"GET {listed.url} HTTP/1.0\r\nA: {'a' * 200_000}": 431,
        "CONNECT gone.invalid:443 HTTP/1.0\r\n\r\n": 502,
        f"GET {listed.url} HTTP/1.0\r\n\r\n": 200,
    }
    wire = serve(listed.authority, "gone.invalid")
    statuses = answer(wire, f"[int(raw(r).split()[1]) for r in {list(requests)}]")
    assert statuses == list(requests.values())


def test_connections_past_the_limit_wait_and_hold_up_no_other_task(serve, host):
    listed = host(FAR)
    wire, most = serve(listed.authority), listening.MAX_CONNECTIONS
    crowd = f"""{PRELUDE}
held = [to_proxy("GET {listed.url}/stream HTTP/1.0\\r\\n\\r\\n") for _ in range({most + 20})]
print("sent")
print(sum(b"second" in each.makefile("rb").read() for each in held))
"""
    with wire.streamed(crowd) as events:
        next(each for each in events if "sent" in each.get("delta", ""))
        wait_for(lambda: len(listed.requests) >= most)
        assert answer(wire, f"get({listed.url!r})") == "hi"
        assert len(listed.requests) == most + 1
        listed.may_go_on.set()
        assert text_of(list(events)[-1]["response"]).split() == ["sent", str(most + 20)]


def test_a_program_that_does_not_read_holds_the_sender_back(serve, host):
    listed = host(FAR)
    unread = f'held = to_proxy("GET {listed.url}/endless HTTP/1.0\\r\\n\\r\\n")'
    answer(serve(listed.authority), "time.sleep(1)", unread)
    assert 0 < listed.bytes_sent < 32 * 2**20


def test_silent_connections_are_closed(serve, host, monkeypatch):
    listed = host(FAR)
    wire = serve(listed.authority)
    monkeypatch.setattr(serving, "HEAD_SECONDS", 0.2)
    assert answer(wire, "raw('GET ')") == ""
    monkeypatch.setattr(listening, "IDLE_SECONDS", 0.5)
    tunnel = f'to_proxy("CONNECT {listed.authority} HTTP/1.0\\r\\n\\r\\n")'
    assert answer(wire, f"{tunnel}.makefile().read()").startswith("HTTP/1.1 200")


def test_a_task_leaves_no_descriptor_and_no_error_behind(host, tmp_path):
    listed, near = host(FAR), host()
    settings = {
        "sandbox_network": "allowlist",
        "sandbox_hosts": f"{listed.authority},{near.authority}",
    }
    left_open = f"""[
        to_proxy("GET {listed.url}/stream HTTP/1.0\\r\\n\\r\\n").recv(1).decode(),
        to_proxy("CONNECT {listed.authority} HTTP/1.0\\r\\n\\r\\n").recv(1).decode(),
        [dial(*{near.server_address}) for _ in range(100)],
    ]"""
    with ServerProcess(tmp_path, "--command", PYTHON, **settings) as server:
        folder = f"/proc/{server.process.pid}/fd"
        answer(server.wire, "1")
        before = len(os.listdir(folder))
        for _ in range(3):
            answer(server.wire, left_open)
        wait_for(lambda: len(os.listdir(folder)) <= before)
        assert "Traceback" not in server.log.read_text()


def test_the_servers_own_proxy_is_used_for_listed_hosts(serve, host, monkeypatch):
    upstream = host()
    for name in ("http_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://me:secret@{upstream.authority}")
    monkeypatch.setenv("no_proxy", "127.0.0.1, near.invalid")
    tried = """[
        get("http://far.invalid/a?b"),
        to_proxy("CONNECT far.invalid:443 HTTP/1.0\\r\\n\\r\\n").makefile().read()[-4:],
        get("http://other.invalid/")[:3],
        get("http://near.invalid/")[:3],
        "secret" in str(os.environ),
    ]"""
    seen = answer(serve("far.invalid", "near.invalid"), tried)
    assert seen == ["hi", "\n\nhi", "403", "502", False]
    assert [(line, h["proxy-authorization"]) for line, h in upstream.requests] == [
        ("GET http://far.invalid/a?b HTTP/1.1", "Basic bWU6c2VjcmV0"),
        ("CONNECT far.invalid:443 HTTP/1.1", "Basic bWU6c2VjcmV0"),
    ]


@pytest.fixture
def as_codex(serve, tmp_path, monkeypatch):
    """Evaluates an expression in the sandbox of a stand-in for Codex."""
    acp.install_as_presets(tmp_path / "programs", monkeypatch)

    def evaluate(url, expression, *variables, hosts=()):
        env = [f"OPENAI_BASE_URL={url}", f"OPENAI_API_KEY={MODEL_KEY}", *variables]
        harness = uhpkit.acp_harness("codex", paths=[acp.COMMAND[-1]])
        wire = serve(*hosts, harness=harness, sandbox_env=env)
        program = f"""{PRELUDE}
URL, KEY = os.environ["OPENAI_BASE_URL"], "Bearer " + os.environ["OPENAI_API_KEY"]
json.dump({expression}, open("seen", "w"))
"""
        response = wire.run(acp.acts(("run", program)))
        assert response["status"] == "completed", response["error"]
        seen = acp.session_folder(tmp_path, response) / "workspace" / "seen"
        return json.loads(seen.read_text())

    return evaluate


def test_the_key_is_added_only_for_the_models_endpoint(as_codex, host):
    model, listed = host(FAR), host(FAR)
    tried = f"""[
        get(URL + "/responses?a=b", Authorization=KEY),
        get(URL + "/responses", Authorization="Bearer of-another-account"),
        get("{listed.url}", Authorization=KEY),
        get(URL + "/refuse", Authorization=KEY),
        get("{model.url}/v1/responses", Authorization=KEY)[:3],
        get(URL + "/responses", method="TRACE", Authorization=KEY)[:3],
        *(get(URL + path, Authorization=KEY)[:3] for path in ("0", "/../a", "/%2e%2e/a")),
    ]"""
    seen = as_codex(f"{model.url}/v1", tried, hosts=[listed.authority])
    masked = f"401 Wrong key: Bearer {'*' * len(MODEL_KEY)}"
    assert seen == ["hi", "hi", "hi", masked, *["403"] * 5]
    assert [(line.split()[1], h["authorization"]) for line, h in model.requests] == [
        ("/v1/responses?a=b", f"Bearer {MODEL_KEY}"),
        ("/v1/responses", None),
        ("/v1/refuse", f"Bearer {MODEL_KEY}"),
    ]
    assert "placeholder" in listed.requests[0][1]["authorization"]


def test_no_presets_key_is_in_the_sandbox(as_codex, host):
    files = (
        "glob.glob('/proc/[0-9]*/environ') + glob.glob(os.environ['HOME'] + '/.*/*.*')"
    )
    texts = f"[open(each).read() for each in {files} if os.access(each, os.R_OK)]"
    seen = str(as_codex(host().url, texts, f"ANTHROPIC_API_KEY={MODEL_KEY}-too"))
    assert "OPENAI_API_KEY=placeholder" in seen and "base_url" in seen
    assert MODEL_KEY not in seen


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_model_streams_over_tls_that_the_proxy_checks(
    as_codex, host, tmp_path, is_trusted
):
    certificate = make_certificate(tmp_path, FAR)
    model = host(FAR, certificate)
    if is_trusted:
        streamed = """[
            (reply := urllib.request.urlopen(URL + "/stream")).readline().decode(),
            get(URL + "/release"),
            reply.read().decode(),
        ]"""
        seen = as_codex(model.url, streamed, f"SSL_CERT_FILE={certificate}")
        assert seen == ["first\n", "", "second\n"]
    else:
        seen = as_codex(model.url, "get(URL, Authorization=KEY)")
        assert "certificate is not trusted" in seen and model.requests == []


def test_the_model_is_reached_when_loopback_goes_through_the_proxy(as_codex, host):
    model = host()
    tried = "[os.environ['no_proxy'], get(URL + '/a', Authorization=KEY)]"
    assert as_codex(model.url, tried, hosts=["127.0.0.1:81"]) == ["localhost,::1", "hi"]
    assert model.requests[0][1]["authorization"] == f"Bearer {MODEL_KEY}"


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"sandbox": False}, "sandbox_network is not enforced"),
        ({"sandbox_network": "shared"}, "sandbox_hosts restricts nothing"),
    ],
)
def test_a_setting_that_isolates_nothing_is_warned_of(serve, caplog, settings, warning):
    serve("a.invalid", **settings)
    assert warning in caplog.text
