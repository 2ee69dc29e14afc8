"""Streams as servers other than ours send them."""

import json
import threading

import pytest

from tests.support.generating import generate, openapi

SSE = "text/event-stream; charset=utf-8"


def dumps(events):
    return [each.model_dump() for each in events]


def test_events_with_text_keep_their_fields(kiln, canned, take):
    sent = ": hi\n\nretry: 5\n\ndata: 1\ndata: é\n\ndata:\n\nevent: end\nid: 7\ndata: [DONE]\n\n"
    canned.answer(200, SSE, sent)
    events = take("log_stream")
    assert {type(each) for each in events} == {kiln.models.LogEvent}
    assert dumps(events) == [
        {"data": "1\né"},
        {"data": ""},
        {"data": "[DONE]", "event": "end", "id": "7"},
    ]


def test_an_undescribed_event_stream_is_both_bytes_and_events(kiln, canned, take):
    canned.answer(200, SSE, "event: a\ndata: {}\n\n")
    assert take("raw") == b"event: a\ndata: {}\n\n"
    assert take("raw_stream") == [kiln.models.ServerSentEvent(event="a", data="{}")]


def test_the_name_of_an_event_chooses_the_type_of_its_data(kiln, canned, take):
    sent = 'event: note\ndata: 1\n\nevent: heat\ndata: 1\n\nevent: fired\ndata: {"glaze": "ash"}\n\n'
    canned.answer(200, SSE, sent + "data: [DONE]\n\n")
    models = kiln.models
    assert take("watch") == [
        models.WatchNoteEvent(data="1"),
        models.WatchHeatEvent(data=1),
        models.WatchFiredEvent(data=models.Pot(glaze="ash")),
    ]


def test_data_may_be_declared_as_the_json_that_it_holds(canned, take):
    canned.answer(200, SSE, 'data: {"glaze": "ash"}\n\ndata: [1]\n\ndata: [DONE]\n\n')
    assert dumps(take("direct")) == [
        {"data": {"glaze": "ash"}},
        {"data": [1]},
        {"data": "[DONE]"},
    ]


@pytest.mark.parametrize(
    ("method", "media_type", "sent"),
    [
        ("watch", SSE, "event: heat\ndata: 1.5\n\n"),
        ("watch", SSE, "event: other\ndata: 1\n\n"),
        ("direct", SSE, "data: 1\n\n"),
        ("lines", "application/jsonl", '{"glaze": 1}\n'),
        ("lines", "application/jsonl", '{"glaze": "a"}\n{"gla'),
    ],
)
def test_an_item_that_breaks_its_schema_is_an_error(
    kiln, canned, take, method, media_type, sent
):
    canned.answer(200, media_type, sent)
    with pytest.raises(kiln.errors.ProtocolError, match=method):
        take(method)


def test_a_stream_like_openais_is_asked_for_in_the_body(kiln, canned, take):
    canned.answer(200, SSE, 'event: pot\ndata: {"glaze": "ash"}\n\ndata: [DONE]\n\n')
    assert dumps(take("chat_stream", kiln.models.ChatRequest())) == [{"glaze": "ash"}]
    assert json.loads(canned.body) == {"stream": True}


def test_an_error_in_a_stream_is_held_by_the_exception(kiln, canned, take):
    canned.answer(200, SSE, 'data: {"error": "Too hot"}\n\n')
    with pytest.raises(kiln.errors.ProtocolError) as caught:
        take("chat_stream", kiln.models.ChatRequest())
    assert caught.value.body == {"error": "Too hot"}


def test_no_content_is_a_stream_of_no_events(canned, take):
    canned.answer(204)
    assert take("log_stream") == []


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize(
    ("media_type", "sent"),
    [
        ("application/jsonl", '\ufeff{"glaze": "é\u2028"}\r\n\n{"glaze": "b"}'),
        ("application/x-ndjson", '{"glaze": "é\u2028"}\n{"glaze": "b"}\n'),
        ("application/json-seq", '\x1e{\n"glaze": "é\u2028"\n}\n\x1e{"glaze": "b"}\n'),
    ],
)
def test_json_values_survive_any_chunking(canned, take, media_type, sent, size):
    data = sent.encode()
    chunks = [data[i : i + size] for i in range(0, len(data), size)]
    canned.answer(200, media_type, chunks)
    assert [each.glaze for each in take("lines")] == ["é\u2028", "b"]


def test_a_value_of_a_sequence_arrives_before_the_next_is_sent(kiln, canned):
    seen = threading.Event()

    def chunks():
        yield b'\x1e{"glaze": "ash"}\n'
        seen.wait(20)

    canned.answer(200, "application/json-seq", chunks())
    with kiln.client.Client(canned.url, timeout=10) as client, client.lines() as pots:
        assert next(pots).glaze == "ash"
        seen.set()


@pytest.mark.parametrize(
    ("item", "sent", "expected"),
    [
        ({"type": "string"}, "a", {"data": "a"}),
        ({"properties": {"glaze": {}}}, '{"glaze": "ash"}', {"glaze": "ash"}),
    ],
)
def test_an_item_schema_that_describes_only_data(
    tmp_path, canned, item, sent, expected
):
    reply = {"description": "", "content": {SSE: {"itemSchema": item}}}
    paths = {"/a": {"get": {"responses": {"200": reply}}}}
    package = generate(tmp_path, openapi(paths=paths))
    assert "describes no server-sent event" in package.warnings
    canned.answer(200, SSE, f"data: {sent}\n\n")
    with package.client.Client(canned.url) as client, client.get_a() as events:
        assert dumps(events) == [expected]
