"""What the builder makes of a harness's updates. No socket, clock or store is used."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tests.support.building import builder, events_of
from uhpkit import (
    Incomplete,
    Notice,
    Reasoning,
    State,
    Text,
    ToolCall,
    ToolResult,
    Usage,
)
from uhpkit._harness_api.updates import ModelChosen, ReportedCall
from uhpkit._tasks import lifecycle
from uhpkit._tasks.response.builder import ResponseBuilder, final_in
from uhpkit._tasks.turns import output_text
from uhpkit_api import models

STREAM_EVENT = TypeAdapter(models.StreamEvent)


def finished(building, outcome=lifecycle.COMPLETED, citations=()):
    return json.loads(building.finish(outcome, citations).body)


def test_a_message_has_its_events_in_the_protocols_order():
    building = builder(Text("Hel"), Text("lo"))
    assert output_text(finished(building)) == "Hello"
    assert [
        event["type"].removeprefix("response.") for event in events_of(building)
    ] == [
        "created",
        "in_progress",
        "output_item.added",
        "content_part.added",
        "output_text.delta",
        "output_text.delta",
        "output_text.done",
        "content_part.done",
        "output_item.done",
        "completed",
    ]


def test_a_change_of_kind_or_of_message_id_starts_an_item():
    updates = (
        Reasoning("r"),
        Text("a", message_id="1"),
        Text("b"),
        Text("c", message_id="2"),
    )
    response = finished(builder(*updates))
    assert [item["id"] for item in response["output"]] == [
        "rs_1_0",
        "msg_1_1",
        "msg_1_2",
    ]
    assert output_text(response) == "ab\n\nc"


def test_results_find_their_calls_and_repeated_ids_are_made_distinct():
    building = builder(
        ToolCall("first", call_id="x"),
        ToolCall("second", {"a": 1}, call_id="x"),
        ToolResult("one", call_id="x"),
        ToolResult("two", is_error=True),
    )
    shown = [(item["call_id"], item["status"]) for item in finished(building)["output"]]
    assert shown == [
        ("x", "completed"),
        ("call_1_1", "completed"),
        ("x", "completed"),
        ("call_1_1", "failed"),
    ]


@pytest.mark.parametrize(
    ("update", "error"),
    [
        (ToolResult("unasked"), ValueError),
        (Usage(input_tokens=-1, output_tokens=0), ValueError),
        (Usage(input_tokens=1, output_tokens=1, cache_read_tokens=0.5), ValueError),
        ("plain text", TypeError),
        (Text(None), TypeError),
    ],
)
def test_a_harnesss_mistake_is_raised_and_writes_nothing(update, error):
    building = builder()
    with pytest.raises(error):
        building.apply(update)
    assert len(building.events) == 2 and building.snapshot()["usage"] is None


def test_calls_in_a_row_are_one_step_and_the_step_too_many_is_not_recorded():
    """TASK-10."""
    building = builder(ToolCall("a"), ToolCall("b"), ToolResult("done"), max_step=1)
    assert building.apply(ToolCall("c")) == lifecycle.TOO_MANY_STEPS
    assert len(building.snapshot()["output"]) == 3


def test_a_step_too_many_that_may_have_run_is_recorded():
    building = builder(max_step=0)
    assert building.apply(ReportedCall("rm", may_have_run=True)).status == "incomplete"
    building.apply_late(ToolResult("gone"))
    building.apply_late(Text("too late"))
    kinds = [item["type"] for item in building.snapshot()["output"]]
    assert kinds == ["function_call", "function_call_output"]


@pytest.mark.parametrize("kind", [Text, Reasoning, Notice, State, ToolCall])
def test_output_past_the_limit_stops_the_task_and_is_left_out(kind):
    building = builder(max_bytes=1000)
    assert building.apply(kind("é" * 600)) == lifecycle.TOO_MUCH_OUTPUT
    assert len(building.events) == 2 and building.take_batch(2).state is None


def test_a_harnesss_own_budget_leaves_its_open_message_incomplete():
    building = builder(Text("half"))
    response = finished(building, building.apply(Incomplete("tokens")))
    assert response["incomplete_details"] == {"reason": "tokens"}
    assert response["output"][0]["status"] == "incomplete"


def test_usage_adds_up_and_an_earlier_snapshot_keeps_its_own():
    building = builder(Usage(input_tokens=1, output_tokens=2))
    before = building.snapshot()
    building.apply(Usage(input_tokens=10, output_tokens=20, cache_read_tokens=5))
    assert before["usage"] == {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}
    assert building.snapshot()["usage"] == {
        "input_tokens": 11,
        "output_tokens": 22,
        "total_tokens": 33,
        "cache_read_tokens": 5,
    }


def test_citations_get_a_message_of_their_own_after_a_tool():
    citation = {"type": "container_file_citation", "file_id": "file_1"}
    response = finished(builder(ToolCall("write")), citations=[citation])
    [part] = response["output"][-1]["content"]
    assert part["annotations"] == [citation | {"start_index": 0, "end_index": 0}]


def test_an_ending_is_found_however_its_json_is_laid_out():
    building = builder(Text('"type":"response.completed"'))
    response = finished(building)
    *earlier, last = events_of(building)
    final = final_in(json.dumps(last, sort_keys=True, indent=2).encode())
    assert (final.status, json.loads(final.body)) == ("completed", response)
    assert not any(final_in(json.dumps(event).encode()) for event in earlier)


TEXTS = st.text(max_size=5) | st.just("\ud800\n")
COUNTS = st.integers(0, 9)
UPDATES = st.lists(
    st.builds(Text, TEXTS, message_id=st.sampled_from([None, "1", "2"]))
    | st.builds(Reasoning, TEXTS)
    | st.builds(ToolCall, TEXTS, call_id=st.sampled_from([None, "x"]))
    | st.builds(Notice, TEXTS)
    | st.builds(Usage, input_tokens=COUNTS, output_tokens=COUNTS)
    | st.builds(ModelChosen, name=TEXTS),
    max_size=12,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(UPDATES)
def test_any_stream_is_valid_and_a_restart_ends_it_as_the_task_would(updates):
    building = builder(*updates)
    restarted = ResponseBuilder.from_events(building.events, building.totals())
    response = finished(building, lifecycle.INTERRUPTED)
    assert finished(restarted, lifecycle.INTERRUPTED) == response
    assert restarted.events == building.events

    events = events_of(building)
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    for encoded in building.events:
        assert b"\n" not in encoded
        assert not isinstance(STREAM_EVENT.validate_json(encoded), models.UnknownEvent)
    done = [e["item"] for e in events if e["type"] == "response.output_item.done"]
    assert done == response["output"] and events[-1]["response"] == response
