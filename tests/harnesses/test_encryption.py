"""Stored MCP credentials under `encryption_keys`, and `uhpkit store rotate-key`."""

import asyncio
import sys
from contextlib import ExitStack, contextmanager

import pytest

import uhpkit
from tests.support.generating import uhpkit as cli
from tests.support.published import SECRETS, agent, digest, plugin_files
from tests.support.servers import on_each_deployment, start_server
from tests.support.wire import refusal, text_of
from uhpkit._store.encryption import DecryptionFailed, Keyring

OLD, NEW = "old-key-" * 5, "new-key-" * 5
SERVER = {"url": "https://tickets.invalid/mcp", "auth": SECRETS["auth"]}
BODY = {
    "base": "agent",
    "mcp_servers": [SERVER | {"name": "tickets", "headers": {"X": SECRETS["header"]}}],
    "plugins": [
        {"files": [{"path": k, "content": v} for k, v in plugin_files().items()]}
    ],
}


@pytest.fixture
def server(data_dir, database_url):
    @contextmanager
    def server(*keys, harness=agent, **settings):
        settings |= {"database": database_url, "encryption_keys": keys}
        with ExitStack() as stack:
            yield start_server(stack, data_dir, harness, **settings)

    return server


@pytest.fixture
def rotate(data_dir, database_url, monkeypatch):
    def rotate(*keys, flags=()):
        store = ["--database", database_url] if database_url else []
        with monkeypatch.context() as patch:
            patch.setenv("UHPKIT_ENCRYPTION_KEYS", ",".join(keys))
            return cli("store", "rotate-key", "--data-dir", data_dir, *store, *flags)

    return rotate


@pytest.fixture
def stored(data_dir, database_url, query):
    """All of SQLite's files, or else each row that can hold a configuration."""

    def stored():
        if not database_url:
            return b"".join(
                each.read_bytes() for each in data_dir.glob("store.sqlite3*")
            )
        rows = query(
            "SELECT config FROM harnesses UNION ALL SELECT config FROM retired_configs"
            " UNION ALL SELECT brief FROM dispatches"
        )
        return b"".join(bytes(row[0]) for row in rows)

    return stored


@pytest.fixture
def refusal_to_start(data_dir, database_url):
    def refusal_to_start(*keys):
        async def start():
            store = {"data_dir": data_dir, "database": database_url}
            async with uhpkit.create_app(
                agent, encryption_keys=keys, **store
            ).lifespan():
                pass

        with pytest.raises(uhpkit.UHPError) as caught:
            asyncio.run(start())
        return str(caught.value)

    return refusal_to_start


def leaks(content):
    return [name for name, secret in SECRETS.items() if secret.encode() in content]


def create(wire):
    return wire.ok("POST", "/v1/harnesses", json=BODY)["id"]


def has_its_credential(wire, harness_id):
    response = wire.run("bearer", metadata={"harness_id": harness_id})
    return text_of(response) == digest(f"Bearer {SECRETS['auth']}")


@on_each_deployment
def test_with_a_key_no_credential_is_stored_in_clear(server, stored):
    with server(OLD) as wire:
        made = create(wire)
        path = f"/v1/harnesses/{made}"
        wire.ok("PUT", path, json=wire.ok("GET", path))
        assert not leaks(stored())
    with server(OLD) as wire:
        assert has_its_credential(wire, made)
    assert not leaks(stored()) and OLD.encode() not in stored()


@on_each_deployment
def test_rotation_encrypts_earlier_rows_and_frees_the_old_key(
    server, rotate, stored, query, refusal_to_start
):
    with server() as wire:
        made = [create(wire) for _ in range(30)]
        etag = wire.get(f"/v1/harnesses/{made[0]}").headers["etag"]
    assert len(leaks(stored())) == 5
    with server(OLD) as wire:
        made.append(create(wire))
    old_id = bytes.fromhex(Keyring([OLD]).ids[0])
    assert old_id in stored()

    assert "encryption_keys is not set" in refusal_to_start()
    assert "lacks one of its keys" in refusal_to_start(NEW)
    before = stored()
    assert rotate(NEW).exit_code == 2 and stored() == before
    with server(NEW, OLD) as wire:
        assert has_its_credential(wire, made[-1])

    others = (
        "SELECT bytes - (SELECT sum(length(config)) FROM harnesses) FROM principals"
    )
    other_bytes = query(others)
    assert rotate(NEW, OLD).stdout == "Harnesses encrypted: 31\n"
    assert rotate(NEW).stdout == "Harnesses encrypted: 0\n"
    assert not leaks(stored()) and old_id not in stored()
    assert query(others) == other_bytes
    with server(NEW) as wire:
        assert has_its_credential(wire, made[0]) and has_its_credential(wire, made[-1])
        assert wire.get(f"/v1/harnesses/{made[0]}").headers["etag"] == etag

    assert rotate(NEW, flags=["--decrypt"]).stdout == "Harnesses decrypted: 31\n"
    with server() as wire:
        assert has_its_credential(wire, made[-1])


@on_each_deployment
def test_a_lost_key_costs_only_the_configurations_that_it_encrypted(server, rotate):
    with server(OLD) as wire:
        lost = create(wire)
        kept = wire.ok("POST", "/v1/harnesses", json={"base": "agent", "name": "Plain"})
    assert lost in rotate(NEW, flags=["--discard-unreadable"]).stderr
    with server(NEW) as wire:
        assert wire.ok("GET", f"/v1/harnesses/{lost}")["mcpServers"] == []
        assert wire.ok("GET", f"/v1/harnesses/{kept['id']}") == kept


def test_rotation_needs_a_key_and_a_stopped_server(server, rotate):
    with server():
        assert "set encryption_keys" in rotate().stderr
        assert "another server is using it" in rotate(NEW).stderr


@pytest.mark.cluster
@pytest.mark.parametrize("deployment", ["cluster"])
@pytest.mark.parametrize("keys", [(), (OLD,)], ids=["clear", "encrypted"])
def test_the_revisions_that_jobs_name_are_encrypted(
    server, stored, rotate, query, keys
):
    async def waiting(task):
        await asyncio.sleep(60)
        yield uhpkit.Text("Late.")

    base = uhpkit.Base(waiting, name="agent")
    published = {"company": {"base": "agent", "mcp_servers": {"tickets": SERVER}}}
    with server(*keys, harness=base, harnesses=published) as wire:
        made = create(wire)
        for each in (made, "company"):
            wire.run("hi", background=True, metadata={"harness_id": each})
        wire.ok("DELETE", f"/v1/harnesses/{made}")
        assert len(query("SELECT 1 FROM retired_configs")) == 2
        assert bool(leaks(stored())) == (not keys)
        assert rotate(NEW, *keys).exit_code == 0 and not leaks(stored())
        for (config,) in query("SELECT config FROM retired_configs"):
            assert SECRETS["auth"].encode() in Keyring([NEW]).decrypt(bytes(config))


@pytest.mark.cluster
@pytest.mark.parametrize("deployment", ["cluster"])
def test_running_processes_that_lack_a_new_key_say_so(server, rotate):
    with server() as wire:
        made = create(wire)
        wire.ok("GET", f"/v1/harnesses/{made}")  # Now this replica holds it parsed.
        rotate(NEW)
        failed = wire.run("bearer", metadata={"harness_id": made})
        assert failed["error"]["code"] == "uhpkit_decryption_failed"
        assert refusal(wire.get("/v1/harnesses")) == (503, "uhpkit_decryption_failed")


def test_a_damaged_configuration_is_refused():
    keyring = Keyring([OLD])
    whole = keyring.encrypt(b"{}")
    assert keyring.decrypt(whole) == b"{}" and whole != keyring.encrypt(b"{}")
    for damaged in (whole[:-1], whole[:18], whole[:-1] + bytes([whole[-1] ^ 1])):
        with pytest.raises(DecryptionFailed):
            keyring.decrypt(damaged)


def test_a_short_key_is_refused_and_not_repeated():
    with pytest.raises(uhpkit.UHPError, match="at least 32 char") as caught:
        uhpkit.create_app(encryption_keys="hunter2")
    assert "hunter2" not in str(caught.value)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography.hazmat.primitives.hashes", None)
    with pytest.raises(uhpkit.UHPError, match=r"\[encryption\]"):
        Keyring([OLD])
