"""What a generated server sends for each kind of result and error."""

from types import SimpleNamespace

import httpx2
import pytest

from tests.support.serving import serving


@pytest.fixture(scope="module")
def served(kiln):
    """Gives the HTTP answer to a request whose method returns or raises an outcome."""
    given = SimpleNamespace()

    async def respond(self, call, **arguments):
        call.reply_status = given.status
        if isinstance(given.outcome, Exception):
            raise given.outcome
        return given.outcome

    methods = {each.id: respond for each in kiln.server.OPERATIONS}
    service = type("Service", (kiln.server.UnimplementedDefault,), methods)()
    app = kiln.server.create_app(kiln.server.Services(default=service))
    with serving(app) as url, httpx2.Client(base_url=url) as http:

        def served(request, outcome, status=None, **headers):
            given.outcome, given.status = outcome, status
            reply = http.request(*request.split(), headers=headers)
            served.headers = reply.headers
            return reply.status_code, reply.headers.get("content-type"), reply.text

        yield served


async def stream(*items):
    for item in items:
        yield item


def test_the_result_chooses_the_status(kiln, served):
    pot = kiln.models.Pot(glaze="ash")
    pdf = kiln.server.Download(b"%PDF")
    assert served("GET /report", pdf) == (200, "application/pdf", "%PDF")
    assert served("GET /report", pot) == (202, "application/json", '{"glaze":"ash"}')
    assert served("PUT /ranges", 3) == (201, "application/json", "3")
    assert served("PUT /ranges", 3, status=207)[0] == 207
    assert served("PUT /ranges", None)[0] == 204
    assert served("PUT /ranges", 3, status=200)[0] == 500
    assert served("GET /moved", kiln.server.Redirect("/é?a=%20\r\n"))[0] == 303
    assert served.headers["location"] == "/%C3%A9?a=%20%0D%0A"


def test_accept_chooses_among_the_media_types_that_fit(kiln, served):
    old, new = "application/vnd.kiln+json; v=1", "application/vnd.kiln+json; v=2"
    assert served("GET /versions", {})[1] == old
    assert served("GET /versions", {}, accept=f"{old};q=0.5, {new}")[1] == new
    assert served.headers["vary"] == "Accept"
    assert served("GET /versions", kiln.models.VersionsReply(), accept=new)[1] == old


@pytest.mark.parametrize(
    ("media_type", "prefix"),
    [
        ("application/jsonl", ""),
        ("application/x-ndjson", ""),
        ("application/json-seq", "\x1e"),
    ],
)
def test_json_values_are_sent_as_was_asked(kiln, served, media_type, prefix):
    recorded = kiln.server.RecordedEvents([b'{"glaze":"b"}'])
    pots = stream(kiln.models.Pot(glaze="a\n"), recorded)
    text = f'{prefix}{{"glaze":"a\\n"}}\n{prefix}{{"glaze":"b"}}\n'
    assert served("GET /lines", pots, accept=media_type) == (200, media_type, text)


def test_whole_events_are_sent_field_by_field(kiln, served):
    models = kiln.models
    events = stream(
        models.WatchNoteEvent(data="a\r\nevent: b", id="1", retry=5),
        models.WatchFiredEvent(data=models.Pot(glaze="ash")),
    )
    assert served("GET /watch", events)[2] == (
        "event: note\nid: 1\nretry: 5\ndata: a\ndata: event: b\n\n"
        'event: fired\ndata: {"glaze":"ash"}\n\n'
    )


def test_an_id_cannot_start_another_field(kiln, served):
    events = stream(kiln.models.WatchNoteEvent(data="a", id="1\ndata: b"))
    with pytest.raises(httpx2.RemoteProtocolError):
        served("GET /watch", events)


def test_an_error_is_sent_with_the_documents_own_body(kiln, served):
    def refusal(status, body):
        error = kiln.errors.APIError("Refused.", status=status, body=body)
        return served("GET /pot", error)

    busy = kiln.models.PotConflictError(detail="Busy")
    assert refusal(409, busy) == (409, "application/json", '{"detail":"Busy"}')
    assert refusal(404, {"title": "Gone"})[:2] == (404, "application/problem+json")
    assert refusal(503, ["Later"]) == (503, "application/json", '["Later"]')
    assert refusal(409, {"detail": 1})[0] == 500


def test_the_body_of_another_servers_error_is_not_passed_on(kiln, canned, served):
    canned.answer(409, "application/json", '{"detail": "Busy", "host": "inner"}')
    with (
        kiln.client.Client(canned.url) as client,
        pytest.raises(kiln.errors.APIError) as caught,
    ):
        client.pot()
    status, _, text = served("GET /pot", caught.value)
    assert status == 409
    assert "inner" not in text


def test_a_function_gives_a_body_to_the_servers_own_refusals(kiln):
    def error_body(error):
        if error.status == 404:
            return kiln.models.ProblemError(title=error.code)
        return None

    app = kiln.server.create_app(kiln.server.Services(), error_body=error_body)
    with serving(app) as url:
        reply = httpx2.get(f"{url}/pot")
        assert reply.headers["content-type"] == "application/problem+json"
        assert reply.json() == {"title": "uhpkit_no_such_route"}
    app = kiln.server.create_app(kiln.server.Services(), error_body=lambda error: None)
    with serving(app) as url:
        assert (
            httpx2.get(f"{url}/pot").json()["error"]["code"] == "uhpkit_no_such_route"
        )
