"""Searches by filters, and hostile text in any field."""

import json

from tests.support.memories import (
    INVALID,
    MEMORIES,
    NO_RECORD,
    NOT_FOUND,
    Memory,
    text_in,
)
from tests.support.servers import on_each_deployment
from tests.support.wire import refusal

pytestmark = on_each_deployment
LONG_ID = 2**62
ATTRIBUTES = {
    "a": {"n": 1, "s": "apple", "tags": ["x", 2], "in": {"deep": True}, "id": LONG_ID},
    "b": {"n": 2.5, "s": "Zoë 100%", "tags": [], "none": None, "id": LONG_ID + 1},
    "c": {"n": "1", "s": "", "tags": "xyz", "in": {"deep": 1}, "id": 10**400},
}


def where(field, op, value):
    return {"field": field, "op": op, "value": value}


def test_each_operator_keeps_kinds_of_value_apart(memory):  # MEM-78 GAP-21
    for year, (name, attributes) in enumerate(ATTRIBUTES.items(), 2001):
        time = {"valid_from": f"{year}-01-01T02:00:00+02:00"}
        memory.remember(name, type=f"x.{name}", attributes=attributes, time=time)
    is_one, is_b = where("attributes.n", "eq", 1.0), {"field": "type", "value": "x.b"}
    for filters, expected in (
        (is_one, "a"),
        (where("attributes.n", "in", ["1", 2.5]), "bc"),
        (where("attributes.n", "gt", 1), "b"),
        (where("attributes.n", "lte", 2.5), "ab"),
        (where("attributes.s", "lt", "a"), "bc"),
        (where("attributes.s", "contains", "%"), "b"),
        (where("attributes.s", "contains", "APP"), ""),
        (where("attributes.s", "eq", "' OR 1=1 --"), ""),
        (where("attributes.tags", "contains", "x"), "ac"),
        (where("attributes.tags", "contains", 2), "a"),
        (where("attributes.in.deep", "eq", True), "a"),
        (where("attributes.none", "eq", None), "abc"),
        (where("attributes.in.deep", "in", [None, 1]), "bc"),
        (where("attributes.id", "eq", LONG_ID + 1), "b"),
        (where("attributes.id", "eq", float(LONG_ID)), "a"),
        (where("attributes.id", "eq", 10**400), "c"),
        (where("attributes.id", "gt", 2 * LONG_ID), "c"),
        (where("time.valid_from", "gte", "2002-01-01"), "bc"),
        (where("time.valid_from", "eq", "2001-01-01T00:00:00Z"), "a"),
        (where("time.valid_to", "eq", None), "abc"),
        (where("type", "contains", ".c"), "c"),
        ({"or": [is_one, is_b]}, "ab"),
        ({"and": [{"or": [is_one, is_b]}, is_b]}, "b"),
    ):
        assert "".join(sorted(map(text_in, memory.found(filters)))) == expected, filters
    for filters in (
        where("title", "eq", "x"),
        where("type", "like", "x"),
        where("type", ["eq"], "x"),
        where("type", "eq", 1),
        where("attributes.n", "gt", None),
        where("attributes.n", "in", []),
        where("attributes.n", "eq", {}),
        where("time.valid_to", "gt", "soon"),
        {"and": []},
        {"and": [is_b], "or": [is_b]},
        {},
    ):
        assert memory.refusal("POST", "/recall", filters=filters) == INVALID, filters


def test_the_largest_filters_run(memory):
    record = memory.remember(attributes={"n": 99})
    deep = wide = where("attributes.n", "in", [None, *range(1, 100)])
    for level in range(10):
        deep = {("and", "or")[level % 2]: [where("type", "eq", "note"), deep]}
    for largest in (deep, {"and": [wide] * 49}):
        assert memory.found(largest) == [record]
        assert memory.found(largest, text="something", as_of="3000-01-01") == [record]
        assert memory.refusal("POST", "/recall", filters={"and": [largest]}) == INVALID


def test_any_text_comes_back_as_it_went(wire):
    text = "a\0b '\"; %s ? $1 \\ \u202e😀\n"
    memory = Memory.create(wire, "'; --%", description=text)
    record = memory.remember(text, attributes={text: text, "n": 10**400})
    snapshot = memory.ok("POST", "/snapshots", name="%s", message=text)
    assert memory.ok("GET")["description"] == text_in(memory.get(record)) == text
    assert memory.get(record)["attributes"] == {text: text, "n": 10**400}
    assert memory.found(where(f"attributes.{text}", "eq", text)) == [record]
    assert memory.ok("GET", "/snapshots")["data"] == [snapshot]
    infinite = '{"title": "x", "attributes": {"n": 1e999}}'
    assert (
        refusal(wire.post(f"{MEMORIES}/{memory.id}/records", content=infinite))
        == INVALID
    )


def test_no_value_in_any_field_is_a_server_fault(wire, memory):
    at = f"/records/{memory.remember()['id']}"
    hole = "HOLE"
    text = {"type": "text", "text": "x"}
    fact = {"predicate": hole, "value": hole, "holds": "one"}
    subject = [{"rel": "subject", "record_id": "x"}]
    written = [
        *({name: hole} for name in ("type", "title", "content", "attributes", "time")),
        {"content": [text | {"name": hole}]},
        {"content": [{"type": "x.a", "text": hole, "more": hole}]},
        {"content": [{"type": "file", "file": {"id": hole}}]},
        {"time": {"valid_from": hole}},
        {"type": "fact", "attributes": {"stated_at": hole}},
        {"type": "fact", "attributes": fact, "references": subject},
        {"references": [{"rel": hole, "memory_id": hole, "record_id": hole}]},
    ]
    searched = [{name: hole} for name in ("text", "as_of", "depth", "limit")]
    searched += [{"filters": where(f, "gte", hole)} for f in ("type", "attributes.a")]
    requests = [
        *(("POST", "/records", {"title": "x"} | each) for each in written),
        *(("POST", "/recall", {"text": "x"} | each) for each in searched),
        *(("POST", "/graph", {name: hole}) for name in ("around", "hops", "limit")),
        *(("PUT", "", {name: hole}) for name in ("name", "description", "parent_id")),
        ("PATCH", at, {"attributes": {"a": hole}}),
        (
            "POST",
            "/observe",
            {"episodes": [{"content": hole, "attributes": {"a": hole}}]},
        ),
        ("POST", "/erase", {"record_ids": [hole]}),
        ("POST", "/grants", {"principal": hole, "privileges": ["read"]}),
    ]
    values = ['"member:\\u0000"', '"\\ud800"', '""', json.dumps("é" * 20_000), "null"]
    values += ["-1", "9" * 400, "1e999", "[[]]", '"0001-01-01T00:00:00+23:00"']
    for method, tail, body in requests:
        for value in values:
            content = json.dumps(body).replace(f'"{hole}"', value)
            headers = {"content-type": "application/json"}
            path = f"{MEMORIES}/{memory.id}{tail}"
            reply = wire.request(method, path, content=content, headers=headers)
            assert reply.status_code < 500, (tail, content[:200])
    for value in ("\0", "-1", "9" * 400, "é" * 2000):
        for tail, name in (
            *(("/records", each) for each in ("type", "as_of", "limit", "cursor")),
            *(("/prime", each) for each in ("budget", "depth")),
        ):
            assert memory.send("GET", tail, **{name: value}).status_code < 500, name
    assert Memory(wire, "%00").refusal("GET") == NOT_FOUND
    assert memory.refusal("GET", "/records/%00") == NO_RECORD
    assert memory.ok("GET")["records"]["count"] == len(memory.records(limit=200))
