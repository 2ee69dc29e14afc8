"""A large output is held and stored once, and reaches every reader as a small one would."""

import asyncio
import json
import sqlite3
from contextlib import closing

import httpx2
import pytest

from tests.support.servers import on_each_deployment
from tests.support.wire import TERMINAL, cited, text_of
from uhpkit import Notice, Reasoning, State, TaskFailed, Text, ToolCall, ToolResult

pytestmark = on_each_deployment

AWKWARD = 'a "é" \\ \0\n😀 \x1etext:0:9:0\x1e \x1f '
LONG = AWKWARD * 20_000
ARGUMENTS = json.dumps({"content": LONG})
SHAPES = {
    "one text": [Text(LONG)],
    "many texts": [Text(AWKWARD * 10)] * 500 + [Text("x")] * 20,
    "reasoning": [Reasoning(LONG), Text("so")],
    "tools": [
        Text("first"),
        ToolCall("write", ARGUMENTS, call_id="a"),
        ToolCall("odd", LONG, call_id="b"),
        ToolCall("unanswered", AWKWARD * 9),
        ToolResult(LONG, call_id="b", is_error=True),
        ToolResult("ok", call_id="a"),
    ],
    "many items": [ToolCall("t", '{"n": 1}'), ToolResult("r" * 80)] * 300,
}


def yielding(*updates):
    async def agent(task):
        for update in updates:
            yield update

    return agent


def read_events(wire, path, **options):
    """Each event, after a check that its id in the stream is its number."""
    url = wire.base_url.join(path)
    method = "POST" if "json" in options else "GET"
    with httpx2.stream(
        method, url, headers=wire.headers, verify=False, timeout=30, **options
    ) as response:
        messages = list(httpx2.EventSource(response, max_event_size=None))
    events = [message.json() for message in messages]
    assert [int(m.id) for m in messages] == [e["sequence_number"] for e in events]
    return events


def openai_json(wire, method, path, **options):
    url = wire.base_url.join(f"/openai/v1{path}")
    return httpx2.request(
        method, url, headers=wire.headers, verify=False, timeout=30, **options
    ).json()


def connect(data_dir, database_url):
    if not database_url:
        return sqlite3.connect(data_dir / "store.sqlite3")
    # Imported here, as most tests need no driver.
    import psycopg

    return psycopg.connect(database_url)


def strings_in(response):
    parts = [
        part
        for item in response["output"]
        for part in item.get("content") or item.get("summary") or [item]
    ]
    return [
        p[key] for p in parts for key in ("text", "arguments", "output") if key in p
    ]


def said(updates):
    keys = ("text", "arguments", "output")
    return "".join(getattr(update, key, "") for update in updates for key in keys)


def check_stream(events):
    """The repeats of a stream agree with its deltas and with its response."""
    response = events[-1]["response"]
    done = [e for e in events if e["type"] == "response.output_item.done"]
    done.sort(key=lambda event: event["output_index"])
    assert [event["item"] for event in done] == response["output"]
    deltas = [e["delta"] for e in events if e["type"] == "response.output_text.delta"]
    texts = [e["text"] for e in events if e["type"] == "response.output_text.done"]
    assert "".join(deltas) == "".join(texts) == text_of(response)
    return response


@pytest.mark.parametrize("shape", SHAPES)
def test_every_way_to_read_it_gives_the_same_output(start, shape):
    wire = start(yielding(*SHAPES[shape]))
    live = read_events(wire, "/v1/responses", json={"input": "x", "stream": True})
    response = check_stream(live)
    assert "".join(strings_in(response)) == said(SHAPES[shape])
    path = f"/v1/responses/{response['id']}"
    stored = wire.get(path)
    assert int(stored.headers["content-length"]) == len(stored.content)
    assert stored.json() == wire.ok("POST", f"{path}/cancel") == response
    assert read_events(wire, f"{path}?stream=true") == live
    assert read_events(wire, f"{path}?starting_after=5") == live[6:]
    assert strings_in(wire.run("x", store=False)) == strings_in(response)


@pytest.mark.parametrize("shape", SHAPES)
def test_openais_clients_get_it_whole(start, shape):
    wire = start(yielding(*SHAPES[shape]))
    body = {"input": "x", "stream": True}
    live = read_events(wire, "/openai/v1/responses", json=body)
    response = check_stream(live)
    path = f"/responses/{response['id']}"
    assert openai_json(wire, "GET", path) == response
    assert openai_json(wire, "POST", f"{path}/cancel") == response
    resumed = read_events(wire, f"/openai/v1{path}?stream=true&starting_after=5")
    assert resumed == live[6:]
    blocking = openai_json(wire, "POST", "/responses", json={"input": "x"})
    assert strings_in(blocking) == strings_in(response)
    assert text_of(response) == text_of(wire.ok("GET", f"/v1{path}"))
    assert [item["type"] for item in response["output"]].count("message") == 1
    if shape == "tools":
        write, odd, unanswered = response["output"][1:]
        assert (write["arguments"], write["output"]) == (ARGUMENTS, "ok")
        assert json.loads(odd["arguments"]) == {"input": LONG}
        assert odd["error"]["content"] == LONG and unanswered["status"] == "incomplete"


def test_it_can_be_read_and_cancelled_while_it_runs(start):
    async def agent(task):
        yield Reasoning(LONG)
        yield Notice("kept")
        yield Text(LONG)
        yield Text("end")
        await asyncio.Event().wait()

    wire = start(agent)
    with wire.streamed("x") as events:
        response_id = next(events)["response"]["id"]
        next(event for event in events if event.get("delta") == "end")
    path = f"/responses/{response_id}"
    for shown in (wire.ok("GET", f"/v1{path}"), openai_json(wire, "GET", path)):
        assert shown["status"] == "in_progress"
        assert strings_in(shown) == [LONG, LONG + "end"]
        assert "kept" in str(shown["metadata"]["uhpkit_notices"])
    session = shown["metadata"]["session_id"]
    [turn] = wire.ok("GET", f"/v1/sessions/{session}/turns")["turns"]
    assert turn["assistant"] == LONG + "end"
    assert text_of(wire.ok("POST", f"/v1{path}/cancel")) == LONG + "end"
    ended = check_stream(read_events(wire, f"/v1{path}?stream=true"))
    assert ended["status"] == "cancelled"


def test_later_turns_references_and_citations_have_all_of_it(start):
    async def agent(task):
        if task.history:
            yield Text(str([turn.output_text == LONG for turn in task.history]))
        else:
            (task.workspace / "made.txt").write_text("x")
            yield Text(LONG)

    wire = start(agent)
    first = wire.run("x")
    assert cited(first)["made.txt"]["end_index"] == len(LONG)
    assert text_of(wire.run("y", previous_response_id=first["id"])) == "[True]"
    reference = {"type": "item_reference", "id": first["output"][0]["id"]}
    asked = {"role": "user", "content": "x"}
    assert text_of(wire.run([asked, reference, asked])) == "[True]"


def test_a_feed_has_it_with_the_tasks_ids(start):
    wire = start(yielding(Text(LONG)))
    [harness] = wire.ok("GET", "/v1/harnesses")["harnesses"]
    with wire.events("GET", f"/v1/harnesses/{harness['id']}/events") as feed:
        response = wire.run("x")
        ending = next(event for event in feed if event["type"] in TERMINAL)
    assert (ending["response_id"], ending["response"]) == (response["id"], response)


@pytest.mark.parametrize("pieces", [1, 2000])
def test_it_is_stored_once_and_in_small_rows(start, data_dir, database_url, pieces):
    size = 2_000_000
    wire = start(yielding(*[Text("x" * (size // pieces))] * pieces))
    assert len(text_of(wire.run("x"))) == size
    with closing(connect(data_dir, database_url)) as connection:
        rows = connection.execute(
            "SELECT length(payloads) FROM events"
            " UNION ALL SELECT length(body) FROM responses"
        ).fetchall()
    sizes = [length for (length,) in rows]
    assert sum(sizes) < 1.3 * size and max(sizes) <= 256 * 1024


@pytest.mark.parametrize("kind", [Text, Reasoning, lambda text: ToolCall("t", text)])
def test_the_limit_counts_encoded_bytes(start, kind):
    wire = start(yielding(Text("kept"), kind("\0" * 100_000)), max_output_bytes=500_000)
    response = wire.run("x")
    assert response["incomplete_details"] == {"reason": "max_output_bytes"}
    assert strings_in(response) == ["kept"]


@pytest.mark.parametrize("size", [5000, 500_000])
def test_the_limit_counts_a_text_once(start, size):
    updates = Text("x" * size), ToolCall("t", "y" * size), Reasoning("z" * size)
    wire = start(yielding(*updates), max_output_bytes=int(3.02 * size) + 4000)
    assert wire.run("x")["status"] == "completed"


def test_names_ids_and_messages_are_bounded(start):
    async def agent(task):
        yield ToolCall(LONG, call_id=LONG)
        yield ToolResult("found", call_id=LONG)
        yield Notice(LONG, code=LONG)
        raise TaskFailed(LONG, code=LONG, reason=LONG)

    answer = start(agent).submit("x")
    assert answer.json()["output"][1]["output"] == "found"
    assert len(answer.json()["error"]["message"]) == 32 * 1024
    assert len(answer.content) < 100_000


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (nested(230), "invalid_state"),
        (nested(400), "invalid_state"),
        ([10**5000], "invalid_state"),
        ("x" * 10_000, "max_state_bytes"),
    ],
    ids=["deep", "deeper", "long number", "large"],
)
def test_a_state_past_its_bounds_fails_only_its_own_turn(start, value, reason):
    async def agent(task):
        yield Text(str(task.state == nested(200)))
        yield State(value if task.prompt == "bad" else nested(200))

    wire = start(agent, max_state_bytes=10_000)
    failed = wire.run("bad", previous_response_id=wire.run("good")["id"])
    assert failed["error"]["detail"] == {"reason": reason}
    assert text_of(wire.run("good", previous_response_id=failed["id"])) == "True"


def test_a_state_that_an_earlier_release_stored_too_deep_is_read(
    start, data_dir, database_url
):
    async def agent(task):
        yield Text(str(task.state == nested(230)))

    wire = start(agent)
    first = wire.run("x")
    deep = json.dumps(nested(230))
    value = f"'{deep}'" if database_url else f"CAST('{deep}' AS BLOB)"
    with closing(connect(data_dir, database_url)) as connection:
        connection.execute(f"UPDATE sessions SET state = {value}")
        connection.commit()
    assert text_of(wire.run("x", previous_response_id=first["id"])) == "True"


def test_a_fast_harness_is_held_back_until_its_output_is_stored(
    start, data_dir, database_url
):
    async def agent(task):
        for _ in range(20):
            yield Text("x" * 100_000)
        with closing(connect(data_dir, database_url)) as connection:
            stored = connection.execute("SELECT sum(length(payloads)) FROM events")
            yield Reasoning(str(stored.fetchone()[0]))

    assert int(strings_in(start(agent).run("x"))[-1]) > 1_200_000


def test_keep_alives_never_fall_inside_an_event_or_a_body(start):
    wire = start(yielding(Text("x" * 3_000_000)), keep_alive_seconds=0.0001)
    check_stream(
        read_events(wire, "/v1/responses", json={"input": "x", "stream": True})
    )
    blocking = openai_json(wire, "POST", "/responses", json={"input": "x"})
    assert text_of(blocking) == "x" * 3_000_000


@pytest.mark.parametrize("spaced", ["\n {%s} ", "[{%s}]"])
def test_very_large_arguments_reach_openais_clients_as_an_object(start, spaced):
    arguments = spaced % f'"a": "{"x" * 1_100_000}"'
    wire = start(yielding(ToolCall("t", arguments)))
    call, _ = openai_json(wire, "POST", "/responses", json={"input": "x"})["output"]
    expected = {"input": arguments} if spaced[0] == "[" else json.loads(arguments)
    assert json.loads(call["arguments"]) == expected


def test_a_sessions_turns_mix_large_and_small_responses(start):
    async def agent(task):
        for update in SHAPES.get(task.prompt, [Text(task.prompt)]):
            yield update

    wire, response = start(agent), {}
    for prompt in ("a", "tools", "one text", "b"):
        response = wire.run(prompt, previous_response_id=response.get("id"))
    session = f"/v1/sessions/{response['metadata']['session_id']}"
    turns = wire.ok("GET", f"{session}/turns")["turns"]
    assert [turn["assistant"] for turn in turns] == ["a", "first", LONG, "b"]
    assert [tool.get("output") for tool in turns[1]["tools"]] == ["ok", LONG, None]
    shared = wire.ok("GET", wire.ok("POST", f"{session}/share")["url"])["turns"]
    assert shared[1]["tools"][0] == {"name": "write"} and shared[2]["assistant"] == LONG
