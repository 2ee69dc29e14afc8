"""Each rule of recovery, for both clients, against servers that follow a script."""

import asyncio
import json
import socket
import threading
import time
from contextlib import ExitStack, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from types import SimpleNamespace

import pytest

import uhpkit
from uhpkit._client import asynchronous, blocking
from uhpkit_api import errors

VERSION = "2026-09-28"
POST, GET = "POST /v1/responses", "GET /v1/responses/resp_1"
REATTACH = f"{GET}?stream=true"
WORDS = ["one ", "twö ", "three"]
TEXT = "".join(WORDS)


def response(status="completed", text=TEXT, **fields):
    part = {"type": "output_text", "text": text, "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    usual = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m"}
    return usual | {"status": status, "output": [message] if text else []} | fields


RUNNING = response("in_progress", "")


def story(words=WORDS, ending="response.completed", final=None):
    events = [
        {"type": "response.created", "response": RUNNING},
        *({"type": "response.output_text.delta", "delta": word} for word in words),
        {"type": ending, "response": final or response()},
    ]
    return [each | {"sequence_number": at} for at, each in enumerate(events)]


EVENTS = story()


def raw(status, content_type, content, headers=None, *, then_stall=False):
    def answer(handler):
        handler.send_response(status)
        for name, value in {"content-type": content_type, **(headers or {})}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(content)
        if then_stall:
            stall(handler)

    return answer


def body(value, status=200, headers=None):
    return raw(status, "application/json", json.dumps(value).encode(), headers)


def wire_form(events, newline="\n"):
    lines = (json.dumps(each, ensure_ascii=False) for each in events)
    return "".join(f"data: {line}{newline * 2}" for line in lines).encode()


def sse(events, tail=b"", **options):
    """The stream ends tidily, so only its events can tell that it is not whole."""
    return raw(200, "text/event-stream", wire_form(events) + tail, **options)


def refusal(status, code, kind="invalid_request_error", after=None, **detail):
    error = {"type": kind, "code": code, "message": "No.", "detail": detail or None}
    return body({"error": error}, status, after and {"retry-after": after})


def hang_up(handler):
    pass


def stall(handler):
    handler.rfile.read()  # Until the client hangs up.


def limited(after):
    return refusal(429, "rate_limited", "rate_limit_error", after)


BROKEN = refusal(500, "acme_trouble", "server_error")
BAD_GATEWAY = raw(502, "text/html", b"<h1>Bad gateway</h1>")
NOT_FOUND = refusal(404, "response_not_found")
BUSY = refusal(409, "session_busy")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock = self.server.mock
        self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path == "/v1/uhp":
            answer = mock.discoveries.pop(0) if mock.discoveries else mock.discovery
        else:
            mock.requests.append(f"{self.command} {self.path}")
            mock.headers.append(self.headers)
            answer = mock.answers.pop(0) if mock.answers else refusal(400, "unscripted")
        with suppress(OSError):
            answer(self)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve():
    """Starts a server that gives these answers in turn, and notes what it is asked."""
    with ExitStack() as stack:

        def serve(*answers, discoveries=(), **capabilities):
            discovery = {
                "object": "uhp.discovery",
                "protocol": "uhp",
                "versions": [VERSION],
                "default_version": VERSION,
                "conformance_class": "core",
                "capabilities": {"streaming": True} | capabilities,
            }
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.mock = SimpleNamespace(
                url=f"http://127.0.0.1:{server.server_port}",
                answers=list(answers),
                discovery=body(discovery),
                discoveries=list(discoveries),
                requests=[],
                headers=[],
            )
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            return server.mock

        yield serve


def sent(mock, header):
    return [each.get(header) for each in mock.headers]


class Blocking:
    def __init__(self, url, **settings):
        self.client = uhpkit.Client(url, "key", **settings)
        self.events, self.pieces = [], []

    def call(self, method, *arguments, **options):
        return getattr(self.client, method)(*arguments, **options)

    def stream(self, *, as_text=False, **options):
        with self.client.stream("Go.", **options) as stream:
            for each in stream.text() if as_text else stream:
                (self.pieces if as_text else self.events).append(each)
            return stream.final_response()

    def close(self):
        self.client.close()


class Asynchronous:
    def __init__(self, url, **settings):
        self.client = uhpkit.AsyncClient(url, "key", **settings)
        self.events, self.pieces = [], []
        self._runner = asyncio.Runner()

    def call(self, method, *arguments, **options):
        return self._runner.run(getattr(self.client, method)(*arguments, **options))

    def stream(self, *, as_text=False, **options):
        async def read():
            async with self.client.stream("Go.", **options) as stream:
                async for each in stream.text() if as_text else stream:
                    (self.pieces if as_text else self.events).append(each)
                return await stream.final_response()

        return self._runner.run(read())

    def close(self):
        self.call("aclose")
        self._runner.close()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The clients' sleeps, which are noted instead of taken."""
    noted = []

    async def note(seconds):
        noted.append(seconds)

    monkeypatch.setattr(blocking, "time", SimpleNamespace(sleep=noted.append))
    monkeypatch.setattr(asynchronous, "asyncio", SimpleNamespace(sleep=note))
    return noted


@pytest.fixture(params=[Blocking, Asynchronous])
def connect(request):
    with ExitStack() as stack:

        def connect(mock, **settings):
            user = request.param(mock.url, **settings)
            stack.callback(user.close)
            return user

        yield connect


def seen(user):
    return [each.model_dump(mode="json") for each in user.events]


def assert_whole(user, final):
    """All the text once, in events with no gap, whoever made them."""
    assert (final.status, final.output_text) == ("completed", TEXT)
    events = seen(user)
    assert "".join(each.get("delta", "") for each in events) == TEXT
    assert [each["sequence_number"] for each in events] == list(range(len(events)))
    assert user.events[-1].response == final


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
    assert sent(mock, "accept") == ["*/*", "text/event-stream"]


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
