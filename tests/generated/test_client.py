"""The generated client, against answers written byte by byte."""

import random
import socket
import threading
from contextlib import contextmanager

import pytest

from uhpkit_api import errors, models
from uhpkit_api.client import Client

REQUEST = models.CreateResponseRequest(input="a")
STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def delta(number):
    fields = f'"sequence_number": {number},\ndata:"delta": "é\u2028{number}"'
    return f'data: {{"type": "response.output_text.delta", {fields}}}\n\n'


@contextmanager
def answering(pieces):
    def answer():
        connection, _ = listener.accept()
        with connection:
            connection.recv(65536)
            for piece in pieces:
                connection.sendall(piece)
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(65536):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        with Client(
            f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=10
        ) as client:
            yield client


def whole(status, body, headers=""):
    head = f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    return answering([(head + body).encode()])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("seed", range(3))
def test_events_survive_any_chunking(newline, seed):
    rng = random.Random(seed)
    text = f"\ufeff{delta(0)}: hello\n\nid: 1\n\nevent: x\n{delta(1)}data: [DONE]\n\n"
    data, pieces = text.replace("\n", newline).encode(), [STREAM]
    while data:
        size = rng.randint(1, 1 + 4 * seed)
        pieces.append(chunk(data[:size]))
        data = data[size:]
    with (
        answering([*pieces, chunk(b"")]) as client,
        client.create_response_stream(REQUEST) as events,
    ):
        assert [event.delta for event in events] == ["é\u20280", "é\u20281"]


def test_an_event_arrives_before_the_next_is_sent_and_a_cut_is_an_error():
    seen = threading.Event()

    def pieces():
        yield STREAM + chunk(delta(0).encode())
        seen.wait(20)

    with (
        answering(pieces()) as client,
        client.create_response_stream(REQUEST) as events,
    ):
        assert next(events).sequence_number == 0
        seen.set()
        with pytest.raises(errors.TransportError):
            next(events)


@pytest.mark.parametrize(
    ("status", "body", "kind", "code"),
    [
        (409, '{"error": {"code": "session_busy"}}', errors.SessionBusyError, "session_busy"),
        (500, '{"error": {"type": "rate_limit_error", "code": "acme"}}', errors.RateLimitError, "acme"),
        (502, "<html>", errors.ServerError, "http_502"),
        (404, '{"error": "gone"}', errors.InvalidRequestError, "http_404"),
    ],
)  # fmt: skip
def test_errors_are_typed_by_code_then_type_then_status(
    status, body, kind, code
):  # VER-7
    with (
        whole(status, body, "Retry-After: 3\r\n") as client,
        pytest.raises(errors.UHPError) as caught,
    ):
        client.list_models()
    error = caught.value
    assert (type(error), error.status, error.code, error.retry_after) == (
        kind,
        status,
        code,
        3,
    )


@pytest.mark.parametrize("body", ["<html>", '{"backends": 1}'])
def test_a_wrong_answer_is_a_protocol_error(body):
    with (
        whole(200, body) as client,
        pytest.raises(errors.ProtocolError, match="listModels"),
    ):
        client.list_models()


def test_arguments_that_would_change_the_request_are_refused():
    with answering([]) as client:
        for call in (
            lambda: client.get_response(""),
            lambda: client.create_response(REQUEST, idempotency_key="a\r\nX: b"),
            lambda: client.create_response({"input": 1}),
        ):
            with pytest.raises(errors.ArgumentError):
                call()
        with pytest.raises(errors.TransportError):
            client.list_models()
