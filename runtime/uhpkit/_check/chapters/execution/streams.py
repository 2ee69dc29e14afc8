"""Checks of the events of a task that nothing interrupts."""

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import Json, ServerUnderTest, StreamReply
from uhpkit._check.client.replies import TERMINAL_EVENTS
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts
from uhpkit._check.fixtures.tasks import blocking_task
from uhpkit._check.responses import FINAL_STATUSES, expect_not_stopped, text_of
from uhpkit._check.shapes import expect_shape
from uhpkit_api import models

chapter = Chapter("streams", needs="streaming")

_ONE_BURST_SECONDS = 0.05
_TOO_SHORT_TO_TELL_SECONDS = 0.5


@scenario(tasks=1)
async def streamed_task(server: ServerUnderTest) -> StreamReply:
    """The whole stream of a plain task."""
    stream = await server.stream(prompts.SHORT)
    await stream.wait_for_end()
    # A missing or malformed ending is left to the checks that are about it.
    last = (stream.terminal_event or {}).get("response")
    if isinstance(last, dict):
        expect_not_stopped(last)
    return stream


@chapter.check("STRM-1", streamed_task, official="S-01 S-02")
async def framing(server: ServerUnderTest, stream: StreamReply) -> str:
    """A stream is uncached server-sent events that hold JSON objects."""
    count = len(stream.expect_events())
    caching = stream.headers.get("cache-control", "")
    expect(not stream.read_error, f"the stream broke ({stream.read_error})")
    expect("no-cache" in caching, f"Cache-Control is {caching!r}, without no-cache")
    return f"{count} events"


@chapter.check("STRM-1", streamed_task, official="S-03")
async def event_fields(server: ServerUnderTest, stream: StreamReply) -> str:
    """Every event fits its schema."""
    for event in stream.expect_events():
        expect_shape(event, models.Event, f"the event {event.get('type')}")
    return f"{len(stream.events)} events are valid"


@chapter.check("STRM-2", streamed_task, official="S-04")
async def numbering(server: ServerUnderTest, stream: StreamReply) -> str:
    """Sequence numbers count from 0 with no gap."""
    for index, event in enumerate(stream.expect_events()):
        expect_equal(event.get("sequence_number"), index, "a sequence_number")
    return f"0 to {len(stream.events) - 1}"


@chapter.check("STRM-2", streamed_task, official="S-05")
async def first_event(server: ServerUnderTest, stream: StreamReply) -> str:
    """The first event is response.created."""
    first = stream.expect_events()[0]
    expect_equal(first.get("type"), "response.created", "the first event")
    expect_equal(stream.first_response().get("status"), "in_progress", "its status")
    return "response.created, in_progress"


@chapter.check("STRM-3", streamed_task, official="S-06")
async def one_terminal_event(server: ServerUnderTest, stream: StreamReply) -> str:
    """The last event, and no other, is terminal."""
    types = [event.get("type") for event in stream.expect_events()]
    final_types = [each for each in types if each in TERMINAL_EVENTS]
    found = f"the terminal events are {final_types}, and the last event is {types[-1]}"
    expect(final_types == types[-1:], found)
    return f"only {types[-1]}"


@chapter.check("STRM-3", streamed_task, official="S-07")
async def terminal_response(server: ServerUnderTest, stream: StreamReply) -> str:
    """The terminal event holds the whole response."""
    response = stream.final_response()
    expect_shape(response, models.Response, "the last response")
    expect(response["status"] in FINAL_STATUSES, "the last response is in_progress")
    if stream.streamed_text:
        expect_equal(text_of(response), stream.streamed_text, "the last text")
    return f"{response['status']}, with all the text that was streamed"


@chapter.check("STRM-5", streamed_task)
async def item_order(server: ServerUnderTest, stream: StreamReply) -> str:
    """An item's events lie between its added and its done."""
    opened = set()
    count = 0
    for event in stream.expect_events():
        kind = event["type"]
        if kind == "response.output_item.added":
            opened.add(event["item"].get("id"))
            count += 1
        elif kind == "response.output_item.done":
            expect(event["item"].get("id") in opened, "an item is done but never added")
            opened.remove(event["item"].get("id"))
        elif "item_id" in event:
            expect(event["item_id"] in opened, f"{kind} is outside its item")
    assume(count, "the task gave no output")
    expect(not opened, f"items were added but never done: {opened}")
    return f"{count} item(s) in order"


@chapter.check("STRM-10", streamed_task, blocking_task, official="S-08")
async def same_as_blocking(
    server: ServerUnderTest, stream: StreamReply, blocking: Json
) -> str:
    """A streamed response is the stored one, and has the fields of a blocking one."""
    streamed = stream.final_response()
    missing = sorted(blocking.keys() - streamed.keys())
    expect(not missing, f"only the blocking response has {missing}")
    # An agent need not say the same thing twice, so one task is read in both ways.
    stored = await server.reread(streamed)
    expect_equal(stored["output"], streamed["output"], "the stored output")
    return "the same fields, and the same output when read back"


@chapter.check("STRM-6", streamed_task, official="S-09")
async def progressive(server: ServerUnderTest, stream: StreamReply) -> str:
    """Events arrive as they happen, not all at the end."""
    stream.expect_events()
    spread = stream.arrival_times[-1] - stream.arrival_times[0]
    seconds = stream.seconds
    if spread <= _ONE_BURST_SECONDS:
        assume(seconds >= _TOO_SHORT_TO_TELL_SECONDS, "the task was too quick to tell")
    expect(spread > _ONE_BURST_SECONDS, f"all events came at once, at {seconds:.1f} s")
    return f"spread over {spread:.2f} s"
