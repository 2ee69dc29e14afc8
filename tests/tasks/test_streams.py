"""A task's events, live and replayed."""

import asyncio
import json
import threading

import openai
import pytest

import uhpkit
from tests.support.processes import KEY
from tests.support.scripted import script
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.serving import wait_for
from tests.support.wire import TERMINAL, refusal, text_of

pytestmark = [on_each_deployment, under_each_version]


EVERYTHING = script(
    ["reason", "hm"],
    ["call", "ls", "c"],
    ["result", "a.txt", "c"],
    ["notice", "a server is down"],
    ["write", "a.txt", "content"],
    ["text", "two\n"],
    ["text", "lines\u2028é"],
    ["usage", 1, 2],
)
DELTA = "response.output_text.delta"


@pytest.fixture
def gate():
    return threading.Event()


@pytest.fixture
def gated(start, gate):
    """A server whose tasks say "one ", wait for the gate, and say "two"."""

    async def pausing(task):
        yield uhpkit.Text("one ")
        while not gate.is_set():
            await asyncio.sleep(0.01)
        yield uhpkit.Text("two")

    return start(pausing, keep_alive_seconds=0.05)


def until_text(events):
    seen = [next(events)]
    while seen[-1]["type"] != DELTA:
        seen.append(next(events))
    return seen


def everything(stream):
    with stream as events:
        return list(events)


def outcome(events):
    """The final response of a stream, which must be whole and in order."""
    assert [e["sequence_number"] for e in events] == [*range(len(events))]  # STRM-2
    assert events[0]["type"] == "response.created"
    assert [e for e in events if e["type"] in TERMINAL] == events[-1:]  # STRM-3
    opened, done = set(), []
    for event in events:  # STRM-5
        if event["type"] == "response.output_item.added":
            opened.add(event["item"]["id"])
        elif event["type"] == "response.output_item.done":
            opened.remove(event["item"]["id"])
            done.append(event["item"])
        elif "item_id" in event:
            assert event["item_id"] in opened
    assert (opened, done) == (set(), events[-1]["response"]["output"])
    return events[-1]["response"]


def reattach(wire, way, response_id, after):
    path, headers = f"/v1/responses/{response_id}", {"last-event-id": str(after)}
    if way == "key":
        return wire.streamed("hi", headers=headers | {"idempotency-key": "k"})
    if way == "query":
        return wire.events("GET", f"{path}?stream=true&starting_after={after}")
    return wire.events("GET", f"{path}?stream=true", headers=headers)


def test_a_stream_is_uncached_sse_with_an_event_a_line(wire):  # STRM-1
    answer = wire.submit(EVERYTHING, stream=True)
    assert answer.headers["content-type"].startswith("text/event-stream")
    assert "no-cache" in answer.headers["cache-control"]
    lines = answer.text.split("\n")
    events = [json.loads(line[5:]) for line in lines if line.startswith("data:")]
    assert [int(x[3:]) for x in lines if x.startswith("id:")] == [*range(len(events))]
    assert outcome(events)["status"] == "completed"


def test_all_eighteen_event_types_occur_in_order(wire):  # STRM-3
    types = set()
    for prompt, status in [
        (EVERYTHING, "completed"),
        (script(["reason", "hm"], ["incomplete", "tired"]), "incomplete"),
        (script(["text", "so far"], ["raise", "oops"]), "failed"),
    ]:
        events = everything(wire.streamed(prompt))
        response = outcome(events)
        assert events[-1]["type"] == f"response.{status}"
        assert response == wire.ok("GET", f"/v1/responses/{response['id']}")
        assert text_of(response) == "".join(
            event["delta"] for event in events if event["type"] == DELTA
        )
        types |= {event["type"] for event in events}
    assert len(types) == 18, types


def test_streamed_and_blocking_output_are_the_same(wire):  # STRM-10
    prompt = script(["reason", "a"], ["call", "t", "c"], ["count", 3, 0])
    streamed, blocking = (
        [item | {"id": ""} for item in response["output"]]
        for response in (outcome(everything(wire.streamed(prompt))), wire.run(prompt))
    )
    assert streamed == blocking


def test_a_quiet_stream_gets_comments(gated):  # STRM-7
    body = {"input": "hi", "stream": True}
    with gated.stream("POST", "/v1/responses", json=body) as answer:
        comments = (line for line in answer.iter_lines() if line.startswith(":"))
        assert [next(comments), next(comments)] == [": keep-alive"] * 2


@pytest.mark.parametrize("way", ["header", "query", "key"])
def test_a_client_resumes_during_and_after_a_task(gated, gate, way):  # STRM-9
    with gated.streamed("hi", headers={"idempotency-key": "k"}) as events:
        seen = until_text(events)
    response_id = seen[0]["response"]["id"]
    with reattach(gated, way, response_id, len(seen) - 1) as events:
        gate.set()
        seen += events
    assert text_of(outcome(seen)) == "one two"
    for after in (0, 3, len(seen) - 1, 10_000):
        assert everything(reattach(gated, way, response_id, after)) == seen[after + 1 :]


def test_a_stalled_reader_holds_up_nothing_and_loses_nothing(start):  # STRM-8
    async def flood(task):
        for _ in range(100):  # With the closing events, more than sockets buffer.
            yield uhpkit.Text("x" * 30_000)
            await asyncio.sleep(0)

    wire = start(flood)
    with wire.streamed("hi") as events:
        first = next(events)
        session = f"/v1/sessions/{first['response']['metadata']['session_id']}"
        wait_for(lambda: wire.ok("GET", session)["status"] == "completed")
        assert len(text_of(outcome([first, *events]))) == 3_000_000


def test_deleting_a_session_ends_its_stream(gated):  # SESS-13
    with gated.streamed("hi") as events:
        seen = until_text(events)
        session_id = seen[0]["response"]["metadata"]["session_id"]
        gated.ok("DELETE", f"/v1/sessions/{session_id}")
        assert outcome([*seen, *events])["status"] == "cancelled"


def test_a_harness_feed_carries_only_its_own_tasks(wire):
    other = wire.ok("POST", "/v1/harnesses", json={"base": "agent", "name": "other"})
    with wire.events("GET", f"/v1/harnesses/{other['id']}/events") as feed:
        wire.run("elsewhere")
        sent = everything(wire.streamed("hi", metadata={"harness_id": other["id"]}))
        response = outcome(sent)
        ids = {
            "response_id": response["id"],
            "session_id": response["metadata"]["session_id"],
        }
        assert [next(feed) for _ in sent] == [event | ids for event in sent]
    unknown = wire.get("/v1/harnesses/chrn_none/events")
    assert refusal(unknown) == (404, "harness_not_found")


# The SDK expects only strings in metadata, where UHP puts a list.
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_the_openai_sdk_streams_and_continues(wire):
    url = str(wire.base_url.join("/v1"))
    with openai.OpenAI(base_url=url, api_key=KEY, max_retries=0) as client:
        with client.responses.stream(model="default", input=EVERYTHING) as stream:
            snapshots = [event.snapshot for event in stream if event.type == DELTA]
            final = stream.get_final_response()
        following = client.responses.create(input="hi", previous_response_id=final.id)
    assert snapshots == ["two\n", final.output_text]
    assert (final.output_text, final.usage.total_tokens) == ("two\nlines\u2028é", 3)
    assert following.metadata["session_id"] == final.metadata["session_id"]
