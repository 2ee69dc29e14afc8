"""The events of a task that nobody disturbs."""

from uhpkit._check.registry import Chapter, scenario
from uhpkit._check.replies import TERMINAL_EVENTS, Json, Stream
from uhpkit._check.scenarios import BRIEF, FINAL_STATUSES, blocking_task, text_of
from uhpkit._check.server import Server
from uhpkit._check.verdicts import (
    assume,
    expect,
    expect_equal,
    expect_not_stopped,
    expect_shape,
)
from uhpkit_api import models

chapter = Chapter("streams", needs="streaming")

_ONE_BURST_SECONDS = 0.05
_TOO_SHORT_TO_TELL_SECONDS = 0.5


@scenario(tasks=1)
async def streamed_task(server: Server) -> Stream:
    stream = await server.stream(BRIEF)
    await stream.until_end()
    # A missing or malformed ending is left to the checks that are about it.
    last = stream.terminal and stream.terminal.get("response")
    if isinstance(last, dict):
        expect_not_stopped(last)
    return stream


def _events(stream: Stream) -> list[Json]:
    stream.expect_events()
    return stream.events


@chapter.check("STRM-1", streamed_task, official="S-01 S-02")
async def framing(server: Server, stream: Stream) -> str:
    """A stream is uncached server-sent events that hold JSON objects."""
    count, caching = len(_events(stream)), stream.headers.get("cache-control", "")
    expect(not stream.fault, f"the stream broke ({stream.fault})")
    expect("no-cache" in caching, f"Cache-Control is {caching!r}, without no-cache")
    return f"{count} events"


@chapter.check("STRM-1", streamed_task, official="S-03")
async def event_fields(server: Server, stream: Stream) -> str:
    """Every event fits its schema."""
    for event in _events(stream):
        expect_shape(event, models.Event, f"the event {event.get('type')}")
    return f"{len(stream.events)} events are valid"


@chapter.check("STRM-2", streamed_task, official="S-04")
async def numbering(server: Server, stream: Stream) -> str:
    """Sequence numbers count from 0 with no gap."""
    for index, event in enumerate(_events(stream)):
        expect_equal(event.get("sequence_number"), index, "a sequence_number")
    return f"0 to {len(stream.events) - 1}"


@chapter.check("STRM-2", streamed_task, official="S-05")
async def first_event(server: Server, stream: Stream) -> str:
    """The first event is response.created."""
    expect_equal(_events(stream)[0].get("type"), "response.created", "the first event")
    expect_equal(stream.first_response().get("status"), "in_progress", "its status")
    return "response.created, in_progress"


@chapter.check("STRM-3", streamed_task, official="S-06")
async def one_terminal_event(server: Server, stream: Stream) -> str:
    """The last event, and no other, is terminal."""
    types = [event.get("type") for event in _events(stream)]
    terminal = [each for each in types if each in TERMINAL_EVENTS]
    found = f"the terminal events are {terminal}, and the last event is {types[-1]}"
    expect(terminal == types[-1:], found)
    return f"only {types[-1]}"


@chapter.check("STRM-3", streamed_task, official="S-07")
async def terminal_response(server: Server, stream: Stream) -> str:
    """The terminal event holds the whole response."""
    response = stream.final_response()
    expect_shape(response, models.Response, "the last response")
    expect(response["status"] in FINAL_STATUSES, "the last response is in_progress")
    if stream.streamed_text:
        expect_equal(text_of(response), stream.streamed_text, "the last text")
    return f"{response['status']}, with all the text that was streamed"


@chapter.check("STRM-5", streamed_task)
async def item_order(server: Server, stream: Stream) -> str:
    """An item's events lie between its added and its done."""
    opened, count = set(), 0
    for event in _events(stream):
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
async def same_as_blocking(server: Server, stream: Stream, blocking: Json) -> str:
    """A streamed response is the stored one, and has the fields of a blocking one."""
    streamed = stream.final_response()
    missing = sorted(blocking.keys() - streamed.keys())
    expect(not missing, f"only the blocking response has {missing}")
    # An agent need not say the same thing twice, so one task is read in both ways.
    stored = await server.reread(streamed)
    expect_equal(stored["output"], streamed["output"], "the stored output")
    return "the same fields, and the same output when read back"


@chapter.check("STRM-6", streamed_task, official="S-09")
async def progressive(server: Server, stream: Stream) -> str:
    """Events arrive as they happen, not all at the end."""
    stream.expect_events()
    spread = stream.arrivals[-1] - stream.arrivals[0]
    seconds = stream.arrivals[-1] - stream.sent_at
    if spread <= _ONE_BURST_SECONDS:
        assume(seconds >= _TOO_SHORT_TO_TELL_SECONDS, "the task was too quick to tell")
    expect(spread > _ONE_BURST_SECONDS, f"all events came at once, at {seconds:.1f} s")
    return f"spread over {spread:.2f} s"
