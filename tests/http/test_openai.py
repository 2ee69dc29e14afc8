"""`/openai/v1`, through OpenAI's own library with its strict validation turned on."""

import json

import httpx2
import openai
import pytest

import uhpkit
from tests.support import scripted
from tests.support.processes import KEY
from tests.support.scripted import script
from tests.support.servers import on_each_deployment
from tests.support.serving import wait_for
from tests.support.wire import text_of

pytestmark = [on_each_deployment, pytest.mark.filterwarnings("error::UserWarning")]

BUSY = script(
    ["reason", "Hmm."],
    ["call", "ls", "c1"],
    ["call", "cat", "c2"],
    ["notice", "A server is down."],
    ["result", "A", "c2"],
    ["text", "Half"],
    ["text", "way."],
    ["result", "a.txt", "c1"],
    ["write", "out/é.txt", "A"],
    ["text", "Done."],
    ["usage", 2, 3],
)


def connect(wire, key=KEY, **options):
    return openai.OpenAI(
        base_url=wire.base_url.join("/openai/v1"),
        api_key=key,
        http_client=httpx2.Client(trust_env=False, verify=False),
        **{"timeout": 30, "_strict_response_validation": True} | options,
    )


@pytest.fixture
def client(wire):
    with connect(wire) as client:
        yield client


def test_tools_appear_as_already_run_and_notices_as_metadata(client):
    response = client.responses.create(input=BUSY, metadata={"mine": "x"}, top_p=1)

    kinds = ["reasoning", "mcp_call", "mcp_call", "message", "message"]
    assert [item.type for item in response.output] == kinds
    calls = [(c.name, c.arguments, c.output, c.status) for c in response.output[1:3]]
    assert calls == [
        ("ls", '{"n":1}', "a.txt", "completed"),
        ("cat", '{"n":1}', "A", "completed"),
    ]
    assert (response.usage.input_tokens, response.usage.total_tokens) == (2, 5)
    assert response.metadata["mine"] == "x"
    assert json.loads(response.metadata["ignored_fields"]) == ["top_p"]
    [notice] = json.loads(response.metadata["uhpkit_notices"])
    assert notice["message"] == "A server is down."


def test_a_stream_adds_up_to_the_response_and_resumes_anywhere(client):
    events = list(client.responses.create(input=BUSY, stream=True))

    final = events[-1].response
    assert [each.sequence_number for each in events] == list(range(len(events)))
    assert "error" not in {each.type for each in events}
    done = [each for each in events if each.type == "response.output_item.done"]
    assert {each.output_index: each.item for each in done} == dict(
        enumerate(final.output)
    )
    assert client.responses.retrieve(final.id) == final
    for after in range(len(events)):
        rest = client.responses.retrieve(final.id, stream=True, starting_after=after)
        assert list(rest) == events[after + 1 :]


def test_a_large_answer_is_whole(client):
    events = list(
        client.responses.create(input=script(["count", 20_000, 0]), stream=True)
    )
    deltas = [
        each.delta for each in events if each.type == "response.output_text.delta"
    ]
    expected = "".join(f"{number} " for number in range(20_000))
    assert "".join(deltas) == events[-1].response.output_text == expected


def test_failed_unanswered_and_oddly_called_tools(start):
    async def agent(task):
        yield uhpkit.ToolCall("shell", "ls -l")
        yield uhpkit.ToolResult("exit status 3", is_error=True)
        yield uhpkit.ToolCall("wait", "")

    with connect(start(agent)) as client:
        events = list(client.responses.create(input="Go", stream=True))

    failed, unanswered, message = events[-1].response.output
    assert (failed.status, failed.error.content) == ("failed", "exit status 3")
    assert json.loads(failed.arguments) == {"input": "ls -l"}
    assert (unanswered.status, unanswered.arguments) == ("incomplete", "{}")
    assert message.content[0].text == ""
    done = [each.item for each in events if each.type == "response.output_item.done"]
    assert done == [failed, unanswered, message]


def test_both_prefixes_share_tasks_and_sessions(wire, client):
    first = wire.run(BUSY)
    second = client.responses.create(
        input=script(["describe"]), previous_response_id=first["id"]
    )
    assert json.loads(second.output_text)["workspace"] == {"out/é.txt": "A"}
    assert text_of(wire.ok("GET", f"/v1/responses/{second.id}")) == second.output_text
    client.responses.delete(second.id)
    assert wire.get(f"/v1/responses/{second.id}").status_code == 404


def test_a_background_task_is_read_and_cancelled(client):
    prompt = script(["call", "ls", "c1"], ["sleep", 600])
    started = client.responses.create(input=prompt, background=True)
    [call] = wait_for(lambda: client.responses.retrieve(started.id).output)
    assert call.status == "in_progress"
    cancelled = client.responses.cancel(started.id)
    assert (cancelled.status, cancelled.output[0].status) == ("cancelled", "incomplete")


def test_files_go_in_and_come_out(client):
    upload = client.files.create(file=("in.txt", b"given"), purpose="user_data")
    assert client.files.retrieve(upload.id) == upload
    assert client.files.content(upload.id).read() == b"given"
    content = [
        {"type": "input_text", "text": script(["write", "out.txt", "made"])},
        {"type": "input_file", "file_id": upload.id},
    ]
    response = client.responses.create(input=[{"role": "user", "content": content}])

    [citation] = response.output[0].content[0].annotations
    files, place = client.containers.files, {"container_id": citation.container_id}
    assert [each.id for each in files.list(**place)] == [citation.file_id]
    assert files.retrieve(citation.file_id, **place).path == "out.txt"
    assert files.content.retrieve(citation.file_id, **place).read() == b"made"
    assert client.files.content(citation.file_id).read() == b"made"


def test_input_items_are_listed_and_can_be_referred_to(client):
    given = [
        {"role": "user", "content": "One"},
        {"role": "assistant", "content": "Two"},
        {"type": "input_text", "text": "Three"},
    ]
    first = client.responses.create(input=given)
    items = list(client.responses.input_items.list(first.id, order="asc"))
    assert list(client.responses.input_items.list(first.id)) == items[::-1]
    assert [(each.role, each.content[0].text) for each in items] == [
        ("user", "One"),
        ("assistant", "Two"),
        ("user", "Three"),
    ]

    referred = [
        {"type": "item_reference", "id": each.id} for each in items + first.output
    ]
    second = client.responses.create(
        input=[*referred, {"role": "user", "content": script(["describe"])}]
    )
    history = json.loads(second.output_text)["history"]
    turns = [(each["prompt"], each["output_text"]) for each in history]
    assert turns == [("One", "Two"), ("Three", "Three")]


def test_nothing_of_another_principal_is_found(wire, client, token):  # AUTH-2
    response = client.responses.create(input=script(["write", "a.txt", "A"]))
    [citation] = response.output[0].content[0].annotations
    with connect(wire, token) as other:
        files, place = other.containers.files, {"container_id": citation.container_id}
        for attempt in (
            lambda: other.responses.retrieve(response.id),
            lambda: other.responses.cancel(response.id),
            lambda: other.responses.input_items.list(response.id),
            lambda: other.responses.create(
                input="Hi", model=response.metadata["harness_id"]
            ),
            lambda: other.files.retrieve(citation.file_id),
            lambda: other.files.content(citation.file_id),
            lambda: files.list(**place),
            lambda: files.retrieve(citation.file_id, **place),
        ):
            with pytest.raises(openai.NotFoundError):
                attempt()
    with connect(wire, "wrong") as nobody, pytest.raises(openai.AuthenticationError):
        nobody.models.list()


def test_model_names_a_harness_or_one_of_its_models(start):
    wire = start(
        uhpkit.Base(scripted.agent, name="plain"),
        uhpkit.Base(
            scripted.agent, name="coder", label="Coder", models=["big", "a/small"]
        ),
    )
    plain, coder = (each["id"] for each in wire.ok("GET", "/v1/harnesses")["harnesses"])
    own, twin, other_twin = (
        wire.ok("POST", "/v1/harnesses", json={"base": "plain", "name": name})["id"]
        for name in ("Coder/review", "Twin", "Twin")
    )
    listed = {
        "plain": (plain, "default"),
        "Coder/review": (own, "default"),
        twin: (twin, "default"),
        other_twin: (other_twin, "default"),
        "Coder": (coder, "big"),
        "Coder/big": (coder, "big"),
        "Coder/a/small": (coder, "a/small"),
    }
    unlisted = {"coder": (coder, "big"), f"{coder}/a/small": (coder, "a/small")}
    unlisted["default"] = (plain, "default")

    with connect(wire) as client:
        assert [each.id for each in client.models.list()] == list(listed)
        for name, expected in (listed | unlisted).items():
            response = client.responses.create(model=name, input="Hi")
            assert (response.metadata["harness_id"], response.model) == expected
            assert "model_fallback" not in response.metadata
            assert client.models.retrieve(name).harness_id == expected[0]

        swapped = client.responses.create(model="gpt-unknown", input="Hi")
        assert swapped.metadata["requested_model"] == "gpt-unknown"
        with pytest.raises(openai.NotFoundError):
            client.models.retrieve("gpt-unknown")
        with pytest.raises(openai.BadRequestError, match=other_twin):
            client.responses.create(model="Twin", input="Hi")
        with pytest.raises(openai.BadRequestError, match="different harnesses"):
            client.responses.create(
                model="Coder", input="Hi", metadata={"harness_id": own}
            )

        wire.ok(
            "PUT", f"/v1/harnesses/{twin}", json={"base": "plain", "name": "Renamed"}
        )
        assert client.models.retrieve("Renamed").harness_id == twin


def test_a_client_that_times_out_does_not_run_the_task_again(wire):
    client = connect(wire, timeout=1, max_retries=2)
    with client, pytest.raises(openai.APITimeoutError):
        client.responses.create(input=script(["sleep", 600]))
    [session] = wire.ok("GET", "/v1/sessions")["sessions"]
    assert session["status"] == "in_progress"


def test_a_blocking_call_is_kept_alive(start):
    wire = start(keep_alive_seconds=0.02)
    body = {"input": script(["sleep", 600])}
    with httpx2.Client(headers=wire.headers, trust_env=False, verify=False) as http:
        url = wire.base_url.join("/openai/v1/responses")
        with http.stream("POST", url, json=body) as answer:
            chunks = answer.iter_bytes()
            assert (filler := next(chunks)).isspace()
            [session] = wire.ok("GET", "/v1/sessions")["sessions"]
            wire.ok("POST", f"/v1/sessions/{session['id']}/cancel")
            assert json.loads(filler + b"".join(chunks))["status"] == "cancelled"


def test_an_idempotency_key_repeats_the_first_result(client):
    options = {"input": "Hi", "extra_headers": {"idempotency-key": "k"}}
    first = client.responses.create(**options)
    assert client.responses.create(**options, model="chrn_gone") == first


def test_chat_completions_says_what_to_use(client):
    with pytest.raises(openai.NotFoundError, match="Responses API"):
        client.chat.completions.create(model="agent", messages=[])
