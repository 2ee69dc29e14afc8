"""Clients that we did not write, against our server."""

import harnessrouter
import openai
import pytest

from tests.support.clients import scripted_server
from tests.support.processes import KEY
from tests.support.scripted import script

BUSY = script(
    ["reason", "Hmm."],
    ["call", "ls", "c1"],
    ["result", "a.txt", "c1"],
    ["text", "hé"],
    ["text", "llo"],
    ["write", "a.txt", "A"],
    ["usage", 2, 3],
)
ENDLESS = script(["text", "so far"], ["sleep", 600])


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with scripted_server(tmp_path_factory.mktemp("data")) as url:
        yield url


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def responses(url):
    with openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, timeout=30) as client:
        yield client.responses


@pytest.fixture
def router(url):
    return harnessrouter.HarnessRouter(url, KEY, timeout=30)


def test_openai_creates_continues_and_retrieves(responses):
    first = responses.create(model="default", input=BUSY)
    assert (first.status, first.output_text) == ("completed", "héllo")
    assert first.usage.total_tokens == 5
    assert responses.retrieve(first.id) == first
    second = responses.create(
        input=[{"role": "user", "content": "more"}], previous_response_id=first.id
    )
    assert second.output_text == "more"
    assert second.metadata["session_id"] == first.metadata["session_id"]


# The SDK expects only text in `metadata`, where UHP has the list `ignored_fields`.
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_openai_streams_and_resumes(responses):
    with responses.stream(model="default", input=BUSY) as stream:
        events = list(stream)
        final = stream.get_final_response()
    deltas = [each for each in events if each.type == "response.output_text.delta"]
    assert deltas[-1].snapshot == final.output_text == "héllo"
    kinds = ["reasoning", "function_call", "function_call_output", "message"]
    assert [each.type for each in final.output] == kinds
    with responses.retrieve(final.id, stream=True, starting_after=3) as rest:
        assert [each.type for each in rest] == [each.type for each in events[4:]]


def test_openai_cancels(responses):
    started = responses.create(input=ENDLESS, background=True)
    assert started.status == "in_progress"
    with pytest.raises(openai.ConflictError) as caught:
        responses.create(input="too soon", previous_response_id=started.id)
    assert caught.value.code == "session_busy"
    assert responses.cancel(started.id).status == "cancelled"
    assert responses.retrieve(started.id).status == "cancelled"


def test_harnessrouter_looks_around(router):
    assert harnessrouter.PROTOCOL_VERSION in router.discover()["versions"]
    [harness] = router.harnesses()
    assert router.harness(harness["id"]) == harness
    assert router.models()["backends"]["agent"]["default"] == "default"
    assert router.harness_models(harness["id"])["models"][0]["available"]


def test_harnessrouter_runs_a_session_from_start_to_deletion(router):
    first = router.run(BUSY)
    assert harnessrouter.output_text(first) == "héllo"
    assert router.get_response(first["id"]) == first
    assert router.input_items(first["id"])["data"]
    second = router.continue_(first["id"], "more")
    session = second["metadata"]["session_id"]
    turns = [each["id"] for each in router.turns(session)["turns"]]
    assert turns == [first["id"], second["id"]]
    assert router.session(session) in router.sessions()["sessions"]
    [file], [cited] = router.session_files(session), harnessrouter.artifacts(first)
    assert file["filename"] == cited["filename"] == "a.txt"
    assert router.download_file(file["container_id"], file["id"]) == b"A"
    assert router.delete_response(second["id"])["deleted"]
    router.delete_session(session)
    with pytest.raises(harnessrouter.UhpError) as caught:
        router.session(session)
    assert caught.value.code == "session_not_found"


def test_harnessrouter_streams(router):
    events = []
    task = router.collect(BUSY, on_event=events.append)
    assert task.text == "héllo" and events[-1]["type"] == "response.completed"


def test_harnessrouter_cancels(router):
    events = router.stream(ENDLESS)
    router.cancel(next(events)["response"]["id"])
    assert list(events)[-1]["response"]["status"] == "cancelled"
    started = router.run(ENDLESS, background=True)
    router.cancel_session(started["metadata"]["session_id"])
    assert router.wait(started["id"], interval=0.01)["status"] == "cancelled"
