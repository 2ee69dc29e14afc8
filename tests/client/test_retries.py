"""Which refusals are tried again, and when."""

import time
from email.utils import formatdate
from itertools import pairwise

import pytest

import uhpkit
from tests.support.misbehaving import (
    BROKEN,
    BUSY,
    EVENTS,
    GET,
    NOT_FOUND,
    POST,
    REATTACH,
    RUNNING,
    TEXT,
    body,
    connect,
    hang_up,
    limited,
    pauses,
    refusal,
    response,
    serve,
    sse,
)
from uhpkit_api import errors

__all__ = ["connect", "pauses", "serve"]


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (400, "invalid_input", "invalid_request_error"),
        (400, "acme_odd", "server_error"),
        (401, "invalid_credential", "authentication_error"),
        (403, "insufficient_scope", "permission_error"),
        (404, "harness_not_found", "invalid_request_error"),
        (409, "harness_mismatch", "invalid_request_error"),
        (422, "acme_odd", "invalid_request_error"),
        (429, "quota_exhausted", "rate_limit_error"),
        (501, "acme_absent", "server_error"),
    ],
)
def test_a_lasting_refusal_is_never_retried(serve, connect, status, code, kind):
    mock = serve(*[refusal(status, code, kind, "1")] * 2, idempotency=True)
    user = connect(mock)
    for method, argument in [("run", "Go."), ("get_response", "resp_1")]:
        with pytest.raises(uhpkit.APIError) as caught:
            user.call(method, argument)
        assert (caught.value.status, caught.value.code) == (status, code)
    assert mock.requests == [POST, GET]


@pytest.mark.parametrize(
    "answer", [limited(None), BUSY, refusal(503, "harness_unavailable", "server_error")]
)
def test_a_task_that_surely_did_not_start_needs_no_idempotency(serve, connect, answer):
    mock = serve(answer, sse(EVENTS))
    assert connect(mock).call("run", "Go.").output_text == TEXT
    assert mock.requests == [POST, POST]


def test_server_errors_are_retried_with_backoff_and_jitter(serve, connect, pauses):
    mock = serve(*[BROKEN] * 20, idempotency=True)
    user = connect(mock, max_retries=4, backoff=1)
    for _ in range(2):
        with pytest.raises(uhpkit.RecoveryError) as caught:
            user.call("run", "Go.")
        assert isinstance(caught.value.__cause__, errors.ServerError)
    assert mock.requests == [POST] * 10
    first, second = pauses[:4], pauses[4:]
    assert 0.5 <= first[0] <= 1 and 4 <= first[-1] <= 8
    assert all(shorter <= longer for shorter, longer in pairwise(first))
    assert first != second


@pytest.mark.parametrize("retries", [0, 3])
@pytest.mark.parametrize("answer", [limited("1"), BUSY])
def test_retries_of_refusals_are_bounded(serve, connect, answer, retries):
    mock = serve(*[answer] * 9)
    with pytest.raises(uhpkit.APIError):
        connect(mock, max_retries=retries).call("run", "Go.")
    assert mock.requests == [POST] * (retries + 1)


@pytest.mark.parametrize(
    ("after", "pause"),
    [("7", 7), (formatdate(1_000_000_030, usegmt=True), 30), ("-5", 0), ("soon", 0)],
)
def test_retry_after_is_kept(serve, connect, pauses, monkeypatch, after, pause):
    monkeypatch.setattr(time, "time", lambda: 1_000_000_000)
    connect(serve(limited(after), sse(EVENTS)), backoff=0).call("run", "Go.")
    assert pauses == [pause]


def test_retry_after_is_kept_when_attaching_again(serve, connect, pauses):
    mock = serve(sse(EVENTS[:2]), limited("7"), sse(EVENTS[2:]))
    connect(mock, backoff=0).call("run", "Go.")
    assert pauses == [7]


def test_retry_after_is_kept_when_turning_to_polling(serve, connect, pauses):
    mock = serve(sse(EVENTS[:2]), limited("7"), body(response()))
    connect(mock, backoff=0, max_retries=1).call("run", "Go.")
    assert (pauses, mock.requests) == ([7], [POST, REATTACH, GET])


def test_a_very_long_wait_is_left_to_the_caller(serve, connect, pauses):
    mock = serve(limited("3600"), sse(EVENTS[:2]), limited("3600"))
    user = connect(mock)
    with pytest.raises(errors.RateLimitError) as refused:
        user.call("run", "Go.")
    with pytest.raises(uhpkit.RecoveryError, match="resp_1") as lost:
        user.call("run", "Go.")
    assert refused.value.retry_after == lost.value.__cause__.retry_after == 3600
    assert (pauses, mock.requests) == ([], [POST, POST, REATTACH])


def test_a_busy_session_is_tried_again_once_its_task_has_ended(serve, connect):
    mock = serve(BUSY, *[body(RUNNING)] * 9, body(response()), sse(EVENTS))
    connect(mock, max_retries=1).call("run", "Go.", previous_response_id="resp_1")
    assert mock.requests == [POST, *[GET] * 10, POST]


def test_the_task_that_keeps_a_session_busy_may_be_a_later_one(serve, connect):
    turns = [{"id": "resp_2", "status": "in_progress"}]
    mock = serve(
        BUSY,
        body(response(metadata={"session_id": "hsess1"})),
        body({"turns": turns}),
        body(RUNNING | {"id": "resp_2"}),
        body(response(id="resp_2")),
        sse(EVENTS),
        session_listing=True,
    )
    connect(mock).call("run", "Go.", previous_response_id="resp_1")
    assert mock.requests[3:] == [*["GET /v1/responses/resp_2"] * 2, POST]


@pytest.mark.parametrize("looks", [[NOT_FOUND], [hang_up] * 2])
def test_a_busy_task_that_cannot_be_seen_is_waited_out(serve, connect, looks):
    mock = serve(BUSY, *looks, sse(EVENTS))
    user = connect(mock, max_retries=1)
    assert user.call("run", "Go.", previous_response_id="resp_1").output_text == TEXT


@pytest.mark.parametrize(
    "busy",
    [
        refusal(409, "session_busy", retry_after_ms=7000),
        refusal(409, "session_busy", after="7"),
    ],
)
def test_a_busy_server_is_given_the_time_it_asks_for(serve, connect, pauses, busy):
    connect(serve(busy, sse(EVENTS)), backoff=0).call("run", "Go.")
    assert pauses == [7]
