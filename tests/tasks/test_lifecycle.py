"""The table of a task's statuses, and the builder's obedience to it. No socket is used."""

from itertools import product
from typing import get_args

import pytest

from tests.support.building import builder, events_of
from uhpkit._tasks import lifecycle
from uhpkit_api import typed_dicts

ENDINGS = [
    (lifecycle.COMPLETED, "completed", "response.completed"),
    (lifecycle.TIMED_OUT, "incomplete", "response.incomplete"),
    (lifecycle.INTERRUPTED, "failed", "response.failed"),
    (lifecycle.CANCELLED, "cancelled", "response.failed"),  # STRM-4
]
OUTCOMES = [outcome for outcome, *_ in ENDINGS]


def test_the_table_has_every_status_of_the_protocol():
    statuses = set(get_args(typed_dicts.ResponseStatus.__value__))
    assert set(lifecycle.TRANSITIONS) == statuses
    assert set(lifecycle.TRANSITIONS["in_progress"]) == statuses - {"in_progress"}


@pytest.mark.parametrize(("outcome", "status", "event_type"), ENDINGS)
def test_each_ending_has_its_status_and_its_event(outcome, status, event_type):
    building = builder()
    assert building.finish(outcome).status == status
    last = events_of(building)[-1]
    assert (last["type"], last["response"]["status"]) == (event_type, status)
    assert (last["response"]["error"] is not None) == (status == "failed")
    assert bool(last["response"]["incomplete_details"]) == (status == "incomplete")


@pytest.mark.parametrize(("first", "second"), list(product(OUTCOMES, repeat=2)))
def test_nothing_follows_an_ending(first, second):
    """TASK-9."""
    building = builder()
    building.finish(first)
    events = list(building.events)
    with pytest.raises(KeyError):
        building.finish(second)
    assert building.events == events


def test_a_failure_holds_no_text_that_json_cannot():
    outcome = lifecycle.failed(
        "harness_error", "a\ud800", "b\ud800", {"why": "c\ud800"}
    )
    assert outcome.error == {
        "type": "harness_error",
        "code": "a?",
        "message": "b?",
        "param": None,
        "detail": {"why": "c?"},
    }
