"""Both clients against servers that are older, newer or less capable than ours."""

from contextlib import ExitStack

import httpx2
import pytest

from tests.support.clients import (
    KINDS,
    Mock,
    connected,
    discovery,
    event_stream,
    message,
    refusal,
)
from tests.support.stub import RESPONSE
from uhpkit_api import errors, models

OLDEST, OLD, CURRENT, NEW = "2026-08-11", "2026-09-12", "2026-09-28", "2027-01-05"


@pytest.fixture(params=KINDS)
def connect(request):
    with ExitStack() as stack:
        yield lambda mock, **options: stack.enter_context(
            connected(request.param, mock, **options)
        )


def version_of_task(mock):
    return mock.sent_to("/v1/responses")[-1].headers.get("uhp-version")


@pytest.mark.parametrize(
    ("offered", "options", "chosen"),
    [
        ([NEW, CURRENT, OLD], {}, CURRENT),
        ([OLDEST, OLD, NEW], {}, OLD),
        ([CURRENT, OLD], {"protocol_version": OLD}, OLD),
        ([CURRENT, NEW], {"protocol_version": NEW}, NEW),
        ([OLD, "2026-09-2-draft"], {}, OLD),
    ],
)
def test_it_asks_for_its_version_or_the_newest_older(connect, offered, options, chosen):
    mock = Mock({"/v1/uhp": discovery(*offered)})
    connect(mock, **options).run("hi")
    assert version_of_task(mock) == chosen


def test_a_server_with_only_newer_versions_gets_no_task(connect):
    client = connect(mock := Mock({"/v1/uhp": discovery(NEW)}))
    with pytest.raises(errors.UnsupportedProtocolVersionError, match=NEW) as caught:
        client.run("hi")
    assert caught.value.detail == {"supported": [NEW]}
    assert not mock.sent_to("/v1/responses")
    assert client.get_discovery().versions == [NEW]


def test_capabilities_are_those_of_the_chosen_version(connect):
    def answer(request):
        return discovery(NEW, OLD, plugins=request.headers.get("uhp-version") != OLD)

    assert not connect(Mock({"/v1/uhp": answer})).supports("plugins")


def test_discovery_is_read_once(connect):
    client = connect(mock := Mock())
    assert not mock.requests
    client.run("one"), client.run("two"), client.supports("plugins")
    assert len(mock.sent_to("/v1/uhp")) == 1


def test_a_generated_stream_negotiates_too(connect):
    ending = {"type": "response.completed", "response": RESPONSE}
    mock = Mock({"/v1/uhp": discovery(OLD), "/v1/responses": event_stream(ending)})
    request = models.CreateResponseRequest(input="hi")
    with connect(mock).create_response_stream(request):
        assert version_of_task(mock) == OLD


@pytest.mark.parametrize("streaming", [False, True])
def test_another_echoed_version_is_an_error(connect, streaming):
    answer = httpx2.Response(200, json=RESPONSE, headers={"uhp-version": OLD})
    mock = Mock({"/v1/uhp": discovery(streaming=streaming), "/v1/responses": answer})
    with pytest.raises(errors.ProtocolError, match=f"{CURRENT}.*{OLD}"):
        connect(mock).run("hi")
    assert len(mock.sent_to("/v1/responses")) == 1


@pytest.mark.parametrize("headers", [{}, {"uhp-version": CURRENT}])
def test_the_same_or_no_echo_is_accepted(connect, headers):
    answer = httpx2.Response(200, json=RESPONSE, headers=headers)
    assert connect(Mock({"/v1/responses": answer})).run("hi").status == "completed"


def hang_up(request):
    raise httpx2.ReadError("gone")


@pytest.mark.parametrize(
    "failure",
    [
        lambda _: refusal(404, "no_route"),
        lambda _: refusal(401, "invalid_credential", "authentication_error"),
        lambda _: refusal(500, "broken", "server_error"),
        lambda _: httpx2.Response(200, text="<html>"),
        lambda _: {"capabilities": {"streaming": True}},
        hang_up,
    ],
)
def test_failed_discovery_means_no_capabilities_and_no_version(connect, failure):
    answer = httpx2.Response(200, json=RESPONSE, headers={"uhp-version": OLD})
    client = connect(mock := Mock({"/v1/uhp": failure, "/v1/responses": answer}))
    assert client.run("hi").status == "completed"
    assert version_of_task(mock) is None and not client.supports("streaming")


def test_discovery_that_failed_in_passing_is_tried_again(connect):
    client = connect(mock := Mock({"/v1/uhp": hang_up}))
    assert not client.supports("plugins")
    mock.answers["/v1/uhp"] = discovery(plugins=True)
    assert client.supports("plugins")


def test_an_absent_capability_is_false(connect, tmp_path):  # VER-4
    mock = Mock({"/v1/uhp": discovery(sessions=True, plugins=False, acme_jobs=True)})
    client = connect(mock)
    names = ("sessions", "acme_jobs", "plugins", "idempotency", "unheard_of")
    assert list(map(client.supports, names)) == [True, True, False, False, False]
    with pytest.raises(errors.ArgumentError, match="files_input"):
        client.run("hi", files=[__file__])
    with pytest.raises(errors.ArgumentError, match="files_output"):
        client.download_artifacts("hsess1", tmp_path)
    with pytest.raises(errors.ArgumentError, match="session_listing"):
        list(client.sessions())
    assert mock.requests == mock.sent_to("/v1/uhp")


def test_unknown_fields_events_and_items_pass_through(connect):  # VER-7
    chart = {"type": "chart", "content": 7}
    error = {"type": "acme_error", "code": "acme_down", "message": "m"}
    ending = {"status": "failed", "error": error, "output": [chart, message("hi")]}
    events = event_stream(
        {"type": "response.created", "response": RESPONSE | {"status": "in_progress"}},
        {"type": "acme.mood", "delta": {"a": 1}, "response": "calm"},
        {"type": "response.output_item.added", "item": {"type": "chart"}},
        {"type": "response.output_item.done", "item": chart},
        {"type": "response.output_text.delta", "delta": "hi", "colour": "red"},
        {"type": "response.failed", "response": RESPONSE | ending | {"cost": 3}},
    )
    found = discovery(streaming=True) | {"region": "moon"}
    with connect(Mock({"/v1/uhp": found, "/v1/responses": events})).stream(
        ""
    ) as stream:
        _, mood, _, done, delta, _ = stream
    assert isinstance(mood, models.UnknownEvent) and mood.delta == {"a": 1}
    assert isinstance(done.item, models.UnknownItem) and delta.colour == "red"
    final = stream.final_response()
    assert (final.output_text, final.cost, final.error.code) == ("hi", 3, "acme_down")


@pytest.mark.parametrize(
    ("status", "kind", "expected"),
    [
        (400, "permission_error", errors.PermissionDeniedError),
        (403, "acme_error", errors.PermissionDeniedError),
        (422, "acme_error", errors.InvalidRequestError),
    ],
)
def test_an_unknown_code_goes_by_type_then_status(connect, status, kind, expected):
    answer = refusal(status, "acme_no", kind, param="model", detail={"plan": "free"})
    with pytest.raises(expected) as caught:
        connect(Mock({"/v1/responses": answer})).run("hi")
    error = caught.value
    assert (error.code, error.type, error.status) == ("acme_no", kind, status)
    assert (error.param, error.detail) == ("model", {"plan": "free"})
