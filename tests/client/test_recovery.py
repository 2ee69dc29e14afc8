"""Each rule of recovery, for both clients, against servers that follow a script."""

import json
import socket
from types import SimpleNamespace

import pytest

import uhpkit
from tests.support.misbehaving import (
    BAD_GATEWAY,
    BROKEN,
    EVENTS,
    GET,
    NOT_FOUND,
    POST,
    REATTACH,
    RUNNING,
    TEXT,
    WORDS,
    assert_whole,
    body,
    connect,
    hang_up,
    pauses,
    raw,
    refusal,
    response,
    seen,
    sent,
    serve,
    sse,
    story,
    wire_form,
)
from uhpkit_api import errors

__all__ = ["connect", "pauses", "serve"]

UNCERTAIN = {
    "hang-up": hang_up,
    "500": BROKEN,
    "502": BAD_GATEWAY,
    "empty stream": sse([]),
    "half an event": sse([], wire_form(EVENTS)[:40]),
    "half a body": raw(200, "application/json", json.dumps(response())[:40].encode()),
}


@pytest.mark.parametrize("fault", UNCERTAIN)
def test_a_task_is_not_resent_without_idempotency(serve, connect, fault):
    mock = serve(UNCERTAIN[fault], sse(EVENTS))
    with pytest.raises(uhpkit.RecoveryError, match="may be running") as caught:
        connect(mock).call("run", "Go.")
    assert mock.requests == [POST]
    assert caught.value.response_id is None
    assert [caught.value.idempotency_key] == sent(mock, "idempotency-key") != [None]


def test_an_opening_with_a_finished_response_is_no_ending(serve, connect):
    user = connect(serve(sse([EVENTS[0] | {"response": response()}, *EVENTS[1:]])))
    assert_whole(user, user.stream())


@pytest.mark.parametrize("fault", UNCERTAIN)
def test_a_resend_has_the_same_key_and_a_new_task_another(serve, connect, fault):
    mock = serve(UNCERTAIN[fault], sse(EVENTS), sse(EVENTS), idempotency=True)
    user = connect(mock)
    assert_whole(user, user.stream())
    user.call("run", "Go.")
    first, resent, other = sent(mock, "idempotency-key")
    assert first == resent != other


@pytest.mark.parametrize("method", ["run", "start"])
def test_a_task_with_no_stream_is_resent_with_its_key(serve, connect, method):
    mock = serve(hang_up, body(response()), streaming=False, idempotency=True)
    assert connect(mock).call(method, "Go.", idempotency_key="k").output_text == TEXT
    assert sent(mock, "idempotency-key") == ["k", "k"]


def test_a_refusal_does_not_settle_an_earlier_doubt(serve, connect):
    mock = serve(hang_up, refusal(401, "invalid_credential"), idempotency=True)
    with pytest.raises(uhpkit.RecoveryError, match="may be running") as caught:
        connect(mock).call("run", "Go.")
    assert caught.value.code == "invalid_credential"


def test_a_server_that_was_never_reached_has_no_task(connect):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        mock = SimpleNamespace(url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(errors.TransportError):
            connect(mock).call("run", "Go.")


def test_a_passing_failure_of_discovery_is_not_held_against_later_tasks(serve, connect):
    mock = serve(body(response()), sse(EVENTS), discoveries=[BAD_GATEWAY])
    user = connect(mock, max_retries=0)
    assert user.call("run", "Go.") == user.call("run", "Go.")
    assert sent(mock, "accept") == ["application/json", "text/event-stream"]


BREAKS = {
    "cut": sse(EVENTS[:2]),
    "cut inside an event": sse(EVENTS[:2], wire_form(EVENTS[2:3])[:-1]),
    "cut inside a character": sse(EVENTS[:2], 'data: {"delta": "ö'.encode()[:-1]),
    "gap": sse(EVENTS[:2] + EVENTS[3:]),
}


@pytest.mark.parametrize("fault", BREAKS)
def test_a_broken_stream_is_taken_up_after_its_last_event(serve, connect, fault):
    mock = serve(BREAKS[fault], sse(EVENTS[2:]))
    user = connect(mock)
    assert_whole(user, user.stream())
    assert seen(user) == EVENTS
    assert mock.requests == [POST, REATTACH]
    assert sent(mock, "last-event-id") == [None, "1"]


def test_a_silent_stream_is_taken_up_after_the_timeout(serve, connect):
    mock = serve(sse(EVENTS[:2], then_stall=True), sse(EVENTS[2:]))
    user = connect(mock, timeout=2)
    assert_whole(user, user.stream())
    assert sent(mock, "last-event-id") == [None, "1"]


def test_a_stream_that_starts_late_is_read_again_from_the_first(serve, connect):
    mock = serve(sse(EVENTS[4:]), sse(EVENTS))
    user = connect(mock)
    assert_whole(user, user.stream())
    assert sent(mock, "last-event-id") == [None, None]


def test_a_gap_before_the_id_loses_nothing(serve, connect):
    hello = {"type": "acme.hello", "sequence_number": 0}
    events = [hello, hello, *EVENTS]
    events = [each | {"sequence_number": at} for at, each in enumerate(events)]
    mock = serve(sse([hello, events[2]]), sse(events[1:]))
    user = connect(mock)
    assert_whole(user, user.stream())
    assert seen(user) == events


def test_a_repeated_event_is_dropped(serve, connect):
    user = connect(serve(sse(EVENTS[:3] + EVENTS[1:])))
    user.stream()
    assert seen(user) == EVENTS


def test_a_replay_from_the_first_event_repeats_nothing(serve, connect):
    user = connect(serve(sse(EVENTS[:3]), sse(EVENTS)))
    user.stream()
    assert seen(user) == EVENTS


def test_a_replay_from_the_first_event_may_itself_be_cut(serve, connect):
    user = connect(serve(sse(EVENTS[:3]), sse(EVENTS[:2]), sse(EVENTS[3:])))
    user.stream()
    assert seen(user) == EVENTS


NO_REPLAY = {
    "404": [refusal(404, "not_found")],
    "501": [refusal(501, "acme_no_replay", "server_error")],
    "JSON": [body(RUNNING)],
    "the same gap": [sse(EVENTS[3:])] * 2,
    "nothing": [sse([])] * 2,
    "the same start": [sse(EVENTS[:2])] * 2,
    "other chunks from 0": [sse(story(["o", "ne twö ", "three"]))],
    "one chunk from 0": [sse(story([TEXT]))],
    "a bad event": [sse([], b"data: {\n\n")],
}


@pytest.mark.parametrize("replay", NO_REPLAY)
def test_without_replay_polling_gives_the_rest_once(serve, connect, replay):
    polls = [body(RUNNING), BROKEN, body(response())]
    mock = serve(sse(EVENTS[:2]), *NO_REPLAY[replay], *polls, idempotency=True)
    user = connect(mock)
    assert_whole(user, user.stream())
    assert mock.requests == [POST, *[REATTACH] * len(NO_REPLAY[replay]), *[GET] * 3]


def test_polling_gives_only_the_items_that_were_missed(serve, connect):
    call = {"type": "function_call", "name": "look", "arguments": "{}"}
    calls = [call | {"id": name, "call_id": name} for name in ("seen", "missed")]
    done = {"type": "response.output_item.done", "output_index": 0, "item": calls[0]}
    final = response(output=[*calls, *response()["output"]])
    user = connect(serve(sse([EVENTS[0], done | {"sequence_number": 1}]), body(final)))
    assert_whole(user, user.stream())
    items = [each["item"]["id"] for each in seen(user) if "item" in each]
    assert items == ["seen", "missed", "msg_1"]


@pytest.mark.parametrize(
    "answers",
    [
        [sse(EVENTS[:2]), body(response())],
        [sse(story([]))],
        [body(RUNNING), body(response())],
    ],
    ids=["polled", "no deltas", "no stream"],
)
def test_the_text_view_is_whole(serve, connect, answers):
    user = connect(serve(*answers))
    user.stream(as_text=True)
    assert "".join(user.pieces) == TEXT


@pytest.mark.parametrize("answer", [NOT_FOUND, hang_up, BROKEN])
def test_a_lost_task_is_named_in_the_error(serve, connect, answer):
    mock = serve(sse(EVENTS[:2]), *[answer] * 20, idempotency=True)
    user = connect(mock, max_retries=2)
    with pytest.raises(uhpkit.RecoveryError, match="resp_1") as caught:
        user.stream()
    assert caught.value.response_id == "resp_1"
    assert seen(user) == EVENTS[:2]
    assert mock.requests.count(POST) == 1
    assert len(mock.requests) <= 6


def test_progress_renews_the_retries(serve, connect):
    user = connect(serve(*(sse([each]) for each in EVENTS)), max_retries=1)
    user.stream()
    assert seen(user) == EVENTS


CAUSE = {"type": "harness_error", "code": "acme_crash", "message": "It broke."}
ENDINGS = [
    ("response.failed", response("failed", "one ", error=CAUSE)),
    ("response.failed", response("cancelled", "one ")),
    ("response.incomplete", response("cancelled", "one ")),
    ("response.cancelled", response("cancelled", "one ")),
    ("response.completed", response("failed", "one ", error=CAUSE)),
    (
        "response.incomplete",
        response("incomplete", "one ", incomplete_details={"reason": "max_steps"}),
    ),
]


@pytest.mark.parametrize("is_polled", [False, True])
@pytest.mark.parametrize(("name", "final"), ENDINGS)
def test_any_ending_is_a_result_with_its_cause(serve, connect, name, final, is_polled):
    events = story(["one "], name, final)
    mock = serve(*[sse(events[:-1]), body(final)] if is_polled else [sse(events)])
    assert connect(mock).call("run", "Go.").model_dump(mode="json") == final
    assert len(mock.requests) == 1 + is_polled


def test_an_ending_in_name_only_ends_nothing(serve, connect):
    mock = serve(sse(story(["one "], final=RUNNING)), body(response()))
    user = connect(mock)
    assert_whole(user, user.stream())


def test_the_ending_of_another_response_ends_nothing(serve, connect):
    subtask = {"type": "acme.subtask", "response": response(id="resp_2")}
    events = [EVENTS[0], subtask | {"sequence_number": 1}, *story(["", *WORDS])[2:]]
    user = connect(serve(sse(events)))
    assert_whole(user, user.stream())
    assert seen(user) == events


def test_an_error_event_ends_nothing(serve, connect):
    error = {"type": "error", "message": "Wobbly.", "sequence_number": 2}
    user = connect(serve(sse([*EVENTS[:2], error]), body(response())))
    assert_whole(user, user.stream())


def test_an_unstored_task_is_taken_up_by_its_key(serve, connect):
    mock = serve(sse(EVENTS[:2]), sse(EVENTS[2:]), idempotency=True)
    user = connect(mock)
    assert_whole(user, user.stream(store=False, idempotency_key="k"))
    assert mock.requests == [POST, POST]
    assert sent(mock, "idempotency-key") == ["k", "k"]
    assert sent(mock, "last-event-id") == [None, "1"]


def test_an_unstored_task_is_not_resent_without_idempotency(serve, connect):
    mock = serve(sse(EVENTS[:2]), NOT_FOUND, NOT_FOUND)
    with pytest.raises(uhpkit.RecoveryError) as caught:
        connect(mock).stream(store=False)
    assert caught.value.response_id == "resp_1"
    assert mock.requests.count(POST) == 1


def test_the_events_of_another_task_are_never_spliced_in(serve, connect):
    """A server may have forgotten the key."""
    other = story(["uno ", "dos"], final=response(text="uno dos", id="resp_2"))
    other[0] = other[0] | {"response": RUNNING | {"id": "resp_2"}}
    user = connect(serve(sse(EVENTS[:2]), sse(other), NOT_FOUND, idempotency=True))
    with pytest.raises(uhpkit.RecoveryError, match="resp_1"):
        user.stream(store=False)
    assert seen(user) == EVENTS[:2]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_form_of_stream_is_read(serve, connect, newline):
    unknown = {"type": "acme.mood", "sequence_number": 1, "response": "fine"}
    events = [EVENTS[0], unknown, *(each | {"new": 1} for each in EVENTS[1:])]
    events = [each | {"sequence_number": at} for at, each in enumerate(events)]
    middle = f": keep-alive{newline * 2}event: any{newline}id: 1{newline}".encode()
    content = b"\xef\xbb\xbf" + wire_form(events[:1], newline) + middle
    content += wire_form(events[1:], newline) + f"data: [DONE]{newline * 2}".encode()
    mock = serve(raw(200, "text/event-stream; charset=utf-8", content))
    user = connect(mock)
    assert_whole(user, user.stream())
    assert (seen(user), mock.requests) == (events, [POST])
