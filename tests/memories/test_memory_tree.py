"""Making, moving, sharing and deleting memories."""

import pytest

from tests.support import BUNDLED
from tests.support.memories import (
    ALL,
    FORBIDDEN,
    INVALID,
    MEMORIES,
    NOT_FOUND,
    Memory,
    file_part,
    ids,
    reference,
)
from tests.support.servers import on_each_deployment
from tests.support.wire import refusal
from uhpkit_api.server import OPERATIONS
from uhpkit_gen.openapi.structure import PLACEHOLDER

MEMORY_OPERATIONS = [each for each in OPERATIONS if each.capability == "memories"]


def listed(wire, **query):
    return ids(wire.ok("GET", MEMORIES, params=query)["data"])


@on_each_deployment
def test_a_move_carries_the_subtree_and_makes_no_cycle(wire, memory):  # MEM-18
    child, other = memory.child(description="About"), Memory.create(wire)
    leaf = child.child()
    record = leaf.remember()
    for target in (memory, leaf):
        assert memory.refusal("PUT", parent_id=target.id) == INVALID
    moved = child.ok("PUT", parent_id=other.id)
    assert (moved["description"], moved["children"]) == ("About", {"count": 1})
    assert leaf.ok("GET")["ancestors"] == [other.id, child.id]
    assert listed(wire, ancestor=other.id) == [child.id, leaf.id]  # MEM-14
    assert (memory.found(), other.found()) == ([], [record])
    assert child.ok("PUT", name="renamed")["parent_id"] == other.id
    assert child.ok("PUT", parent_id=None)["ancestors"] == []
    assert listed(wire) == [memory.id, child.id, other.id]
    assert child.ok("DELETE")["memories"] == [child.id, leaf.id]  # MEM-19
    assert (
        leaf.refusal("GET") == leaf.refusal("POST", "/records", title="x") == NOT_FOUND
    )


@on_each_deployment
def test_grants_are_replaced_inherited_and_revoked(memory, guest):  # MEM-29 MEM-30
    child = memory.child()
    shared, first = child.seen_by(guest), memory.grant("guest", "write")
    assert shared.refusal("GET", "/records") == FORBIDDEN
    assert memory.grant("guest", "read") == first | {"privileges": ["read"]}
    assert shared.ok("GET")["privileges"] == ["read"]
    own = child.grant("guest", "create")
    inherited = first | {"privileges": ["read"], "inherited": True}
    assert child.ok("GET", "/grants")["data"] == [inherited, own]
    assert child.refusal("DELETE", f"/grants/{first['id']}") == NOT_FOUND
    child.ok("PUT", restricted=True)  # MEM-26
    assert child.ok("GET", "/grants")["data"] == [own]
    assert shared.refusal("GET") == FORBIDDEN
    child.ok("DELETE", f"/grants/{own['id']}")
    assert shared.refusal("GET") == NOT_FOUND


def test_each_operation_needs_its_privilege(memory, guest):  # MEM-28
    shared, home = memory.seen_by(guest), Memory.create(guest)
    record = memory.remember([file_part(memory.wire, b"x")])
    at = f"/records/{record['id']}"
    reads = ["", "/records", at, f"{at}/history", f"{at}/content/0", "/prime"]
    reads += ["/snapshots", "/queries", "/consolidations", "/jobs/x"]
    needs = {
        "read": [
            *(("GET", tail, {}) for tail in reads),
            ("POST", "/recall", {"text": "x"}),
            ("POST", "/graph", {}),
        ],
        "write": [
            ("POST", "/records", {"title": "x"}),
            ("POST", "/observe", {"episodes": [{"content": "x"}]}),
            ("PATCH", at, {"title": "x"}),
            ("DELETE", at, {}),
            ("PUT", "", {"name": "x"}),
            ("POST", "/snapshots", {"name": "x"}),
        ],
        "delete": [
            ("POST", "/erase", {"record_ids": [record["id"]]}),
            ("PUT", "", {"restricted": True}),
            ("PUT", "", {"parent_id": home.id}),
            ("GET", "/grants", {}),
            ("POST", "/grants", {"principal": "member:guest", "privileges": ALL}),
            ("DELETE", "/grants/x", {}),
            ("DELETE", "", {}),
        ],
    }
    unknown = Memory(guest, "hmem_unknown")
    for method, tail, fields in (each for group in needs.values() for each in group):
        hidden, absent = (m.send(method, tail, **fields) for m in (shared, unknown))
        assert (refusal(hidden), hidden.text) == (NOT_FOUND, absent.text)  # MEM-17
    for privilege, requests in needs.items():
        memory.grant("guest", *(each for each in ALL if each != privilege))
        for method, tail, fields in requests:
            assert shared.refusal(method, tail, **fields) == FORBIDDEN, (method, tail)
    memory.grant("guest", "read", "write", "delete")
    body = {"name": "x", "parent_id": memory.id}
    assert refusal(guest.post(MEMORIES, json=body)) == FORBIDDEN
    assert home.refusal("PUT", parent_id=memory.id) == FORBIDDEN
    assert memory.records() == [record]


def test_hidden_memories_are_left_out_of_grants_and_deletions(memory, guest):  # MEM-17
    child = memory.child()
    memory.grant("someone", "read")
    own, shared = child.grant("guest", *ALL), child.seen_by(guest)
    assert shared.ok("GET", "/grants")["data"] == [own]
    as_read = shared.ok("GET")
    assert shared.ok("PUT", **as_read)["parent_id"] is None
    assert child.ok("GET")["parent_id"] == memory.id
    private = shared.child(restricted=True)
    assert child.ok("DELETE")["memories"] == [child.id]
    assert private.refusal("GET") == NOT_FOUND


def test_a_member_who_only_writes_is_told_nothing(memory, guest):
    [episode], shared = memory.observe("said"), memory.seen_by(guest)
    fact = {"type": "fact", "references": [reference("subject", episode)]}
    fact["attributes"] = {"predicate": "is", "holds": "one"}
    record = memory.remember("secret", **fact)
    memory.grant("guest", "write")
    told = {"id", "object", "memory_id", "type", "version", "status"}
    for reply in (
        shared.remember("guess", **fact),
        *shared.observe("said"),
        shared.revise(record, title="x"),
        shared.forget(record),
    ):
        assert reply.keys() == told | {"supersedes", "trust"}
    [seen] = guest.ok("GET", MEMORIES)["data"]
    assert seen["records"] == {"count": None}


@pytest.mark.parametrize("principal", ["guest", "provider:a", "member:", "user:a"])
def test_a_grant_goes_only_to_a_kind_that_holds_grants(memory, principal):  # MEM-21
    grant = {"principal": principal, "privileges": ["read"]}
    assert memory.refusal("POST", "/grants", **grant) == INVALID


def test_a_group_has_no_members(memory, guest):
    memory.ok("POST", "/grants", principal="group:guest", privileges=["read"])
    assert memory.seen_by(guest).refusal("GET") == NOT_FOUND


def test_what_the_provider_lacks_is_declared_and_refused(wire, memory):  # MEM-96
    [provider] = wire.ok("GET", f"{MEMORIES}/providers")["data"]
    assert provider["queries"] == {"named": False, "free": False}
    assert (provider["consolidate"], provider["types"]) == (False, False)
    for method, tail, fields in (
        ("PUT", "/queries/a", {"body": "x"}),
        ("POST", "/queries/a", {}),
        ("POST", "/query", {"statement": "x", "language": "sql"}),
        ("POST", "/consolidations", {}),
        ("POST", f"/records/{memory.remember()['id']}/operations/a", {}),
    ):
        assert memory.refusal(method, tail, **fields)[1] == "memory_unsupported", tail
    assert memory.child(provider=provider["id"]).ok("GET")["provider"] == provider["id"]
    assert memory.refusal("PUT", provider="other") == INVALID  # GAP-32
    assert refusal(wire.post(MEMORIES, json={"name": "a", "provider": "b"})) == INVALID


def test_memories_are_served_under_every_version(wire):  # GAP-51
    for version in BUNDLED:
        wire.headers["uhp-version"] = version
        assert wire.ok("GET", "/v1/uhp")["capabilities"]["memories"] is True
        memory = Memory.create(wire)
        record = memory.remember(title="A title")
        assert memory.found() == [record] and record["title"] == "A title"
        assert memory.refusal("POST", "/records", title=1) == INVALID


def test_every_operation_needs_a_token(wire):  # AUTH-1
    del wire.headers["authorization"]
    for each in MEMORY_OPERATIONS:
        reply = wire.request(each.method, PLACEHOLDER.sub("x", each.path), json={})
        assert refusal(reply) == (401, "missing_credential"), each.id


def test_memories_can_be_switched_off(start):  # MEM-1
    wire = start(memories=False)
    assert len(MEMORY_OPERATIONS) == 37
    for version in (BUNDLED[0], BUNDLED[-1]):
        wire.headers["uhp-version"] = version
        assert wire.ok("GET", "/v1/uhp")["capabilities"]["memories"] is False
        for each in MEMORY_OPERATIONS:
            path = PLACEHOLDER.sub("x", each.path)
            assert wire.request(each.method, path, json={}).status_code == 404
