"""`uhpkit memories`, against our server and against mocks of other servers."""

import json
from contextlib import contextmanager

import pytest

from tests.support.clients import Mock, connected, discovery
from tests.support.generating import uhpkit
from tests.support.processes import KEY
from uhpkit import Text, testing
from uhpkit_api import models

ESCAPE = "\x1b]0;title\a\x9b2J\u202e"
MEMORY = {"id": "m1", "name": "team", "privileges": ["read"], "provider": "theirs"}


async def agent(task):
    yield Text("Done.")


@pytest.fixture
def server(tmp_path, monkeypatch):
    guest = uhpkit("token", "create", "guest", "--data-dir", tmp_path).stdout.strip()
    with testing.Server(agent, api_key=KEY, data_dir=tmp_path) as server:
        monkeypatch.setenv("UHP_BASE_URL", server.url)
        monkeypatch.setenv("UHP_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "*")
        server.as_guest = ("--api-key", guest)
        yield server


@pytest.fixture
def mock(monkeypatch):
    """A server that has Memories only under the version that brought them."""

    def discover(request):
        is_new = request.headers.get("uhp-version") == "2026-10-04"
        return discovery("2026-09-28", "2026-10-04", memories=is_new)

    mock = Mock({"/v1/uhp": discover, "/v1/memories/m1": MEMORY})

    @contextmanager
    def lent(*_, **options):
        with connected("blocking", mock, **options) as client:
            yield client

    monkeypatch.setattr("uhpkit_cli.remote.Client", lent)
    monkeypatch.setenv("UHP_BASE_URL", "http://127.0.0.1")
    return mock


def out(*arguments, stdin=None):
    result = uhpkit("memories", *arguments, stdin=stdin)
    assert result.exit_code == 0, result.output
    return result.stdout.strip()


def as_json(*arguments):
    return json.loads(out(*arguments, "--json"))


def refused(*arguments):
    result = uhpkit("memories", *arguments)
    assert result.exit_code == 2, result.output
    return result.stderr


def test_a_tree_is_made_listed_and_deleted(server):
    team = out("create", "team", "--description", "Ours")
    plans = as_json("create", "plans", "--parent", "team", "--restricted")
    assert plans["parent_id"] == team and plans["restricted"]
    _, first, second = out().splitlines()
    assert first.startswith(f"{team}  team ")
    assert second.split()[1:] == ["plans", "0", "yes", "read,write,create,delete"]
    assert second.startswith(f"{plans['id']}    plans")
    assert [each["id"] for each in as_json()["data"]] == [team, plans["id"]]
    assert as_json("list", "plans")["data"] == [plans]
    assert "description  Ours" in out("show", team)

    assert "--recursive" in refused("delete", "team")
    assert set(as_json("delete", "team", "--recursive")["memories"]) == {
        team,
        plans["id"],
    }
    assert as_json() == {"data": []}


def test_a_name_must_fit_one_memory(server):
    ids = {}
    for top in ("a", "b"):
        out("create", top)
        ids[top] = out("create", "plans", "--parent", top)
    complaint = refused("delete", "plans")
    assert all(f"{id} ({top}/plans)" in complaint for top, id in ids.items())
    assert as_json("show", "b/plans")["id"] == ids["b"]
    assert "no memory with the id or name 'c'" in refused("show", "c")
    for name in ("..", "providers", "x/y?z", "é #"):
        made = out("create", name)
        assert as_json("show", name)["id"] == made


def test_records_are_added_found_forgotten_and_erased(server, tmp_path):
    team = out("create", "team")
    out("create", "plans", "--parent", "team")
    deploy = out("add", "plans", "We deploy on Thursdays.", "--type", "fact")
    lunch = out("add", "team", stdin="Lunch is\nat noon.\n")
    (tmp_path / "map.png").write_bytes(b"\x89PNG")
    out("add", "team", "--title", "Map", "--file", tmp_path / "map.png", "--standing")
    assert "    # Map\n    [file map.png]" in out("records", "team")
    [standing] = server.client.prime_memory(team).records
    assert standing.content[0].file.media_type == "image/png"

    heading, text = out("search", "team", "when", "deploy").splitlines()
    assert heading.startswith(f"{deploy}  fact  by member:") and "in plans" in heading
    assert text == "    We deploy on Thursdays."
    assert not as_json("search", "team", "deploy", "--depth", "0")["results"]

    assert out("forget", "team", lunch) == f"{lunch}: forgotten"
    assert lunch not in out("records", "team")
    assert "    Lunch is\n    at noon." in out("records", "team", "--all")
    assert "version 2  forgotten" in out("show", "team", lunch)
    assert out("erase", "team", lunch) == f"{lunch}: erased"
    assert "memory_record_not_found" in refused("show", "team", lunch)


def test_records_are_read_to_the_last_page(server):
    team = out("create", "team")
    episodes = [{"content": f"Turn {number}"} for number in range(60)]
    server.client.observe_memory(team, models.MemoryObserve(episodes=episodes))
    assert len(as_json("records", "team")["data"]) == 60
    assert len(as_json("records", "team", "--limit", "3")["data"]) == 3


def test_bad_input_gets_one_line(server):
    out("create", "team")
    assert "title: " in refused("add", "team", "--title", "x" * 301)
    assert "empty" in refused("add", "team", " ")
    assert "not UTF-8" in refused("add", "team", "\udcff")
    assert refused("create", "\udcff").count("\n") == 1
    assert refused("show", "\udcff").count("\n") == 1
    assert "some of read" in refused("grant", "team", "guest", "--privileges", "own")
    assert "either a PRINCIPAL" in refused("grant", "team")
    assert "needs --harness" in refused("grant", "team", "guest", "--default")


def test_a_record_cannot_control_the_terminal_or_forge_a_heading(server):
    out("create", "team", "--description", ESCAPE)
    text = f"word {ESCAPE}\rhrec_1  fact\nhrec_2  fact"
    record = out("add", "team", text)
    for shown in (out("records", "team"), out("search", "team", "word")):
        heading, *lines = shown.split("\n")
        assert heading.startswith(record)
        assert all(line.isprintable() and line.startswith("    ") for line in lines)
    assert out("show", "team").replace("\n", "").isprintable()
    assert as_json("records", "team")["data"][0]["content"][0]["text"] == text


def test_a_grant_lets_another_principal_in_until_it_is_revoked(server):
    team = out("create", "team")
    inbox = out("create", "inbox", "--parent", "team")
    assert out("grant", "team", "guest") == "member:guest: read"
    assert f"member:guest: read (from {team})" in out("show", "inbox")
    assert as_json("show", "inbox", *server.as_guest)["grants"] is None
    assert "memory_forbidden" in refused("add", "inbox", "Hi", *server.as_guest)
    assert f"inherits one from {team}" in refused("revoke", "inbox", "guest")

    out("grant", "inbox", "member:guest", "--privileges", "write")
    assert out("revoke", "team", "guest") == "member:guest: revoked"
    for name in ("inbox", inbox):
        out("add", name, "Hi", *server.as_guest)
    assert "memory_forbidden" in refused("records", "inbox", *server.as_guest)
    assert "no memory" in refused("show", "team", *server.as_guest)


def test_one_step_gives_a_harness_its_default_memory(server):
    team = out("create", "team")
    [harness] = server.client.list_harnesses().harnesses
    settings = models.HarnessMemorySettings(observe=False)
    server.client.set_harness_memories(harness.id, settings)
    out("grant", "team", "--harness", harness.name, "--default")
    agent = server.client.list_harness_memories(harness.id)
    assert (agent.default_memory_id, agent.observe) == (team, False)
    assert agent.data[0].privileges == ["read", "write"]
    out("revoke", "team", "--harness", harness.id)
    assert server.client.list_harness_memories(harness.id).data == []


@pytest.mark.parametrize(
    ("declared", "sent"),
    [
        (["query", "filters"], ["query"]),
        (["text"], ["text"]),
        (["text", "query"], ["query", "text"]),
        (["filters"], ["query", "text"]),
    ],
)
def test_a_search_sends_the_declared_signals_and_warns(mock, declared, sent):
    providers = [
        {"id": id, "isolation": "container", "recall": {"signals": signals}}
        for id, signals in (("other", []), ("theirs", declared))
    ]
    mock.answers["/v1/memories/providers"] = {"data": providers}
    found = {"results": [], "degraded": ["x:slow"], "abstain": True}
    mock.answers["/v1/memories/m1/recall"] = found
    result = uhpkit("memories", "search", "m1", "two", "words")
    assert json.loads(mock.requests[-1].content) == dict.fromkeys(sent, "two words")
    assert result.exit_code == 0 and "degraded: x:slow" in result.stderr


def test_an_erasure_that_leaves_something_is_no_success(mock):
    mock.answers["/v1/memories/m1/erase"] = {"erased": ["a"], "unreachable": ["a"]}
    result = uhpkit("memories", "erase", "m1", "a", "b")
    assert result.exit_code == 1
    assert "copy of a survives" in result.stderr and "b was not" in result.stderr


def test_pages_that_never_end_are_refused(mock):
    mock.answers["/v1/memories/m1/records"] = {"data": [], "next": "again"}
    assert "circle" in refused("records", "m1")


def test_a_task_names_its_memory(mock):
    mock.answers["/v1/memories"] = {"data": [MEMORY | {"children": {"count": 0}}]}
    assert uhpkit("run", "Go.", "--memory", "team").exit_code == 0
    [task] = mock.sent_to("/v1/responses")
    assert json.loads(task.content)["metadata"] == {"memory": "m1"}


def test_a_server_without_memories_is_told_apart(mock):
    mock.answers["/v1/uhp"] = discovery()
    assert "does not offer memories" in refused()
    assert uhpkit("run", "Go.", "--memory", "team").exit_code == 2
    assert not mock.sent_to("/v1/responses")
