"""Harnesses that the operator publishes to every principal."""

import asyncio
import json
from contextlib import ExitStack, contextmanager

import pytest

import uhpkit
from tests.support import BUNDLED
from tests.support.processes import KEY
from tests.support.published import (
    SECRETS,
    SETTINGS,
    UNLIKELY,
    agent,
    digest,
    write_settings,
)
from tests.support.servers import on_each_deployment, start_server
from tests.support.wire import TERMINAL, Wire, refusal, text_of
from uhpkit_api.errors import ArgumentError

COMPANY = {"metadata": {"harness_id": "company"}}
FORBIDDEN = (403, "insufficient_scope")


def publishing(prompt="Be kind.", **settings):
    entry = {"base": "agent", "system_prompt": prompt}
    return {"harnesses": {"company": entry}, **settings}


@pytest.fixture(autouse=True)
def bearer(monkeypatch):
    monkeypatch.setenv("TICKETS_BEARER", SECRETS["auth"])


@pytest.fixture
def config(tmp_path):
    return write_settings(tmp_path / "operator")


@pytest.fixture
def wire(start, config):
    """In a cluster, its worker is not given the settings file."""
    return start(agent, config=config)


@pytest.fixture
def server(data_dir, database_url):
    @contextmanager
    def server(**settings):
        with ExitStack() as stack:
            yield start_server(
                stack, data_dir, agent, database=database_url, **settings
            )

    return server


def listed(wire):
    return wire.ok("GET", "/v1/harnesses")["harnesses"]


def company(wire):
    (found,) = (each for each in listed(wire) if each["name"] == "company")
    return found


def leaks(text):
    return [name for name, secret in SECRETS.items() if secret in text]


def openai(wire, method, path, **options):
    with Wire(wire.base_url, KEY) as plain:
        plain.event_hooks = {}
        return plain.ok(method, f"/openai/v1/{path}", **options)


@on_each_deployment
def test_every_principal_sees_and_runs_one_harness(wire, guest):
    shown = company(wire)
    assert shown == company(guest) and shown["maxStep"] == 9
    for caller in (wire, guest):
        for named in (shown["id"], "company"):
            response = caller.run("hi", metadata={"harness_id": named})
            assert text_of(response) == "Be kind."
            assert response["metadata"]["harness_id"] == shown["id"]
    following = guest.run("skills", previous_response_id=response["id"], **COMPANY)
    assert text_of(following) == "house-style sell"
    assert text_of(wire.run("bearer", **COMPANY)) == digest(f"Bearer {SECRETS['auth']}")
    assert wire.submit("hi", previous_response_id=response["id"]).status_code == 404
    sessions = wire.ok("GET", "/v1/sessions")["sessions"]
    assert response["metadata"]["session_id"] not in [each["id"] for each in sessions]


def test_its_name_is_a_model_for_openai_clients_even_if_a_caller_takes_it(wire):
    wire.ok("POST", "/v1/harnesses", json={"base": "agent", "name": "company"})
    assert "company" in [each["id"] for each in openai(wire, "GET", "models")["data"]]
    body = {"model": "company", "input": "hi"}
    assert text_of(openai(wire, "POST", "responses", json=body)) == "Be kind."
    assert text_of(openai(wire, "POST", "responses", json=body | COMPANY)) == "Be kind."


def test_no_principal_can_change_or_delete_it(wire):
    before = company(wire)
    for named in (before["id"], "company"):
        path = f"/v1/harnesses/{named}"
        assert refusal(wire.put(path, json={"base": "agent"})) == FORBIDDEN
        assert refusal(wire.delete(path)) == FORBIDDEN
    assert company(wire) == before


def test_only_it_is_marked_as_published_and_not_a_copy(server):
    with server(**publishing()) as wire:
        marks = {each["name"]: each.get("uhpkit_published") for each in listed(wire)}
        assert marks.pop("company") is True
        assert set(marks.values()) == {None}
        strict = {"UHP-Version": "2026-10-19"}
        copy = wire.ok("POST", "/v1/harnesses", json=company(wire), headers=strict)
        assert "uhpkit_published" not in copy


def test_no_read_has_a_credential(wire):
    root = f"/v1/harnesses/{company(wire)['id']}"
    paths = ("", "/plugin", "/plugins/crm/files", "/skills/house-style/files")
    for path in ("/v1/harnesses", *(root + each for each in paths)):
        text = json.dumps(wire.ok("GET", path))
        assert not leaks(text) and UNLIKELY not in text, path
    files = wire.ok("GET", f"{root}/plugins/crm/files")["files"]
    assert [each["path"] for each in files] == [
        "mcp.json",
        "plugin.json",
        "skills/sell/SKILL.md",
    ]
    (server,) = company(wire)["mcpServers"]
    assert server["url"] == "https://tickets.invalid/"
    assert server["headers"] == {"X-Token": "<hidden>"}


@on_each_deployment
def test_what_its_agent_says_or_raises_has_no_credential(start, config, caplog):
    wire = start(agent, config=config)
    told = wire.run("servers", **COMPANY)
    assert "tickets.invalid/<hidden>/mcp?key=<hidden>" in text_of(told)
    crashed = wire.run("crash", **COMPANY)
    assert crashed["status"] == "failed" and "RuntimeError" in caplog.text
    assert not leaks(json.dumps([told, crashed]) + caplog.text)
    on_disk = bytes.fromhex(text_of(wire.run("mcp.json", **COMPANY))).decode()
    assert "CRM_PASSWORD" in on_disk and not leaks(on_disk)


@on_each_deployment
def test_it_takes_none_of_an_allowance(start, config, data_dir):
    wire = start(agent, config=config, max_storage_bytes=50_000)
    for _ in range(3):
        assert text_of(wire.run("skills", **COMPANY)) == "house-style sell"
    left = {each.name for each in data_dir.glob("sessions/*/*")}
    assert "plugin-data" in left and not left & {"skills", "plugins"}


@on_each_deployment
def test_a_feed_has_only_its_principals_tasks(wire, guest):
    path = f"/v1/harnesses/{company(wire)['id']}/events"
    with wire.events("GET", path) as ours, guest.events("GET", path) as theirs:
        callers = (guest, wire, guest, wire)
        ids = [each.run("hi", **COMPANY)["id"] for each in callers]
        for feed, own in ((theirs, ids[0::2]), (ours, ids[1::2])):
            ended = []
            while len(ended) < 2:
                event = next(feed)
                assert event["response_id"] in own
                if event["type"] in TERMINAL:
                    ended.append(event["response_id"])


@on_each_deployment
def test_its_agent_is_another_member_for_each_principal(wire, guest):
    harness_id = company(wire)["id"]
    path, members, defaults = f"/v1/harnesses/{harness_id}/memories", [], []
    for caller, name in ((wire, "Ours"), (guest, "Theirs")):
        assert text_of(caller.run("hi", **COMPANY)) == "Be kind."
        members.append(caller.ok("GET", path)["principal"])
        memory = caller.ok("POST", "/v1/memories", json={"name": name})["id"]
        grants, rights = f"/v1/memories/{memory}/grants", ["read", "write"]
        shared = {"principal": f"member:{harness_id}", "privileges": rights}
        assert refusal(caller.post(grants, json=shared)) == (422, "memory_invalid")
        caller.ok("POST", grants, json=shared | {"principal": members[-1]})
        caller.ok("PUT", path, json={"default_memory_id": memory})
        defaults.append(memory)
    assert len({*members, f"member:{harness_id}"}) == 3
    assert all(each.startswith("member:chrn_") for each in members)
    for caller, own, other in ((wire, *defaults), (guest, *defaults[::-1])):
        assert caller.ok("GET", path)["default_memory_id"] == own
        primed = text_of(caller.run("hi", **COMPANY))
        assert own in primed and other not in primed
        assert len(caller.ok("GET", f"/v1/memories/{own}/records")["data"]) == 1


def test_an_agents_name_depends_on_a_secret_of_the_store(start, tmp_path):
    wires = [start(agent, data_dir=tmp_path / each, **publishing()) for each in "ab"]
    assert company(wires[0])["id"] == company(wires[1])["id"]
    first, second = (each.ok("GET", "/v1/harnesses/company/memories") for each in wires)
    assert first["principal"] != second["principal"]


@on_each_deployment
def test_it_is_changed_withdrawn_and_published_again(server):
    memories = "/v1/harnesses/company/memories"
    with server(**publishing()) as wire:
        before, first = company(wire), wire.run("hi", **COMPANY)
        settings = wire.ok("PUT", memories, json={"observe": False})
        etag = wire.get("/v1/harnesses/company").headers["etag"]
    with server() as wire:
        assert [each["name"] for each in listed(wire)] == ["agent"]
        refused = wire.submit("hi", previous_response_id=first["id"])
        assert refusal(refused) == (404, "harness_not_found")
        assert wire.ok("GET", f"/v1/responses/{first['id']}") == first
    with server(**publishing("Be brief.")) as wire:
        assert company(wire) == before | {"systemPrompt": "Be brief."}
        assert wire.get("/v1/harnesses/company").headers["etag"] != etag
        assert text_of(wire.run("hi", previous_response_id=first["id"])) == "Be brief."
        assert wire.ok("GET", memories) == settings


@pytest.mark.cluster
@pytest.mark.parametrize("deployment", ["cluster"])
def test_replicas_with_other_settings_each_run_their_own(start, query):
    old, new = start(agent, **publishing()), start(agent, **publishing("Be brief."))
    for _ in range(3):
        assert text_of(old.run("hi", **COMPANY)) == "Be kind."
        assert text_of(new.run("hi", **COMPANY)) == "Be brief."
        assert query("DELETE FROM retired_configs RETURNING 1")  # As a sweep does.


@pytest.mark.cluster
@pytest.mark.parametrize("deployment", ["cluster"])
def test_its_tasks_are_admitted_in_batches_and_wake_their_own_feed(
    wire, database_url, monkeypatch
):
    import psycopg

    from uhpkit._cluster import dispatches

    steps, admit = [], dispatches.admit
    monkeypatch.setattr(dispatches, "admit", lambda *a: steps.append(a) or admit(*a))
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute(f"LISTEN {dispatches.CHANNEL}")
        for _ in range(4):
            wire.run("hi", **COMPANY)
        heard = [each.payload for each in connection.notifies(timeout=0.2)]
    assert len(steps) == 1  # The first stores the configuration for the workers.
    principal, harness_id = steps[0][1].spec.ref.principal, company(wire)["id"]
    subject = dispatches.feed_subject(principal, harness_id, is_published=True)
    assert heard.count(subject) == 4 and harness_id not in heard


def test_the_default_moves_only_if_the_operator_says(server):
    with server(**publishing()) as wire:
        assert [each["name"] for each in listed(wire)] == ["agent", "company"]
        assert text_of(wire.run("hi")) == ""
    with server(**publishing(default_harness="company")) as wire:
        assert [each["name"] for each in listed(wire)] == ["company", "agent"]
        assert text_of(wire.run("hi")) == "Be kind."


@on_each_deployment
def test_an_operator_can_offer_only_published_harnesses(server):
    with server() as wire:
        (own,) = listed(wire)
    with server(**publishing(own_harnesses=False)) as wire:
        wire.headers["uhp-version"] = BUNDLED[-1]
        assert [each["name"] for each in listed(wire)] == ["company"]
        assert text_of(wire.run("hi")) == "Be kind."
        assert refusal(wire.post("/v1/harnesses", json={"base": "agent"})) == FORBIDDEN
        hidden = wire.submit("hi", metadata={"harness_id": own["id"]})
        assert refusal(hidden) == (404, "harness_not_found")
        assert not wire.ok("GET", "/v1/uhp")["capabilities"]["harness_management"]
    with server() as wire:
        assert listed(wire) == [own]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"agent"', '"nope"', "company.base: this server's bases are: agent"),
        ("max_step = 9", "max_step = -1", "company.max_step: "),
        ("max_step = 9", "steps = 9", "company.steps: "),
        ("max_step = 9", 'default_model = "x"', "company.default_model: "),
        ("max_step = 9", 'system_prompt = "x"', "company: give system_prompt or"),
        ("prompt.md", "none.md", "company.system_prompt_file: .*none.md: No such"),
        ('["house-style"]', '["crm"]', "company.skills.0: .*no folder with a SKILL.md"),
        ('["crm"]', '["house-style"]', "company.plugins.0: .*plugin.json"),
        ("servers.tickets", "servers.remote", "company.plugins: .*'remote' is used"),
        ("TICKETS_BEARER", "UNSET", "tickets.auth: the variable UNSET is not set"),
        ("{ env =", "{ file =", "tickets.auth: give text, or a variable"),
        ("https://", "ftp://", "company.mcp_servers.tickets.url: must be an http"),
        ("harnesses.company", "harnesses.chrn_1", "chrn_1: a name has"),
        (
            "\n[harnesses.company]",
            'default_harness = "x"\n[harnesses.company]',
            "no table",
        ),
        (SETTINGS, "own_harnesses = false", "own_harnesses: if it is false"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_stops_the_start_and_names_its_place(config, old, new, message):
    config.write_text(SETTINGS.replace(old, new))
    with pytest.raises(ArgumentError, match=message) as caught:
        uhpkit.create_app(agent, config=config)
    assert not leaks(str(caught.value))


def test_a_plugin_with_a_part_that_would_be_skipped_stops_the_start(config):
    (config.parent / "crm/skills/sell/SKILL.md").write_text("No frontmatter.")
    with pytest.raises(ArgumentError, match=r"plugins\.0: skills/sell/SKILL\.md"):
        uhpkit.create_app(agent, config=config)


def test_a_server_at_a_forbidden_address_stops_the_start(data_dir):
    entry = {"base": "agent", "mcp_servers": {"db": {"url": "http://127.0.0.1:9/mcp"}}}
    app = uhpkit.create_app(agent, data_dir=data_dir, harnesses={"company": entry})
    with pytest.raises(
        ArgumentError, match=r"mcp_servers\.db\.url: leads .*allow_hosts"
    ):
        asyncio.run(app.lifespan().__aenter__())
