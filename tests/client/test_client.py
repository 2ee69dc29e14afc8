"""Both clients against our server."""

import json
import os
import threading

import httpx2
import pytest

import uhpkit
from tests.support import packages
from tests.support.clients import (
    KINDS,
    Mock,
    both_clients,
    connected,
    discovery,
    scripted_server,
)
from tests.support.processes import KEY
from tests.support.scripted import script
from uhpkit_api import client as generated
from uhpkit_api import errors, models
from uhpkit_api.client import Upload

DESCRIBE = script(["describe"])
ENDLESS = script(["text", "so far"], ["sleep", 600])


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with scripted_server(tmp_path_factory.mktemp("data")) as url:
        yield url


@pytest.fixture(params=KINDS)
def client(request, url):
    with connected(request.param, url) as client:
        yield client


def seen(response):
    return json.loads(response.output_text)


def test_run_gives_the_final_response(client):
    response = client.run("héllo ☃", metadata={"ticket": "7"})
    assert (response.status, response.output_text) == ("completed", "héllo ☃")
    assert response.metadata.ticket == "7"
    assert client.get_response(response.id) == response


def test_options_reach_the_harness(client):
    harness = client.create_harness(
        models.HarnessCreate(base="agent", disabled_tools=["rm"])
    )
    earlier = [
        {"role": "user", "content": "a"},
        models.InputMessage(role="assistant", content="b"),
    ]
    response = client.run(
        [*earlier, {"role": "user", "content": DESCRIBE}],
        harness_id=harness.id,
        instructions="Be brief.",
        model=None,
        extra={"temperature": 0},
    )
    task = seen(response)
    assert task["disabled_tools"] == ["rm"] and "Be brief." in task["instructions"]
    assert task["history"][0]["output_text"] == "b"
    assert response.metadata.ignored_fields == ["temperature"]


def test_a_task_that_ends_badly_is_a_result(client):
    failed = client.run(script(["text", "half"], ["fail", "No luck."]))
    assert (failed.status, failed.output_text) == ("failed", "half")
    assert failed.error.message == "No luck."
    short = client.run(script(["text", "half"], ["call", "ls", "c"]), max_step=0)
    assert (short.status, short.output_text) == ("incomplete", "half")
    assert short.incomplete_details.reason


def test_a_stream_has_typed_events_in_order(client):
    prompt = script(["call", "ls", "c"], ["result", "x", "c"], ["count", 3, 0])
    with client.stream(prompt) as stream:
        events = list(stream)
    assert [each.sequence_number for each in events] == list(range(len(events)))
    assert isinstance(events[0], models.ResponseCreatedEvent)
    assert events[0].response.id == stream.response_id
    assert events[-1].response == stream.final_response()
    done = [e.item for e in events if isinstance(e, models.OutputItemDoneEvent)]
    kinds = models.FunctionCallItem, models.FunctionCallOutputItem, models.MessageItem
    assert tuple(map(type, done)) == kinds


def test_the_text_view_is_live_and_can_be_taken_up_again(client):
    with client.stream(ENDLESS) as stream:
        assert next(iter(stream.text())) == "so far"
        stream.cancel()
        assert list(stream.text()) == []
        final = stream.final_response()
    assert (final.status, final.output_text) == ("cancelled", "so far")


def test_a_stream_must_be_entered(client):
    with pytest.raises(uhpkit.UHPError, match="with"):
        list(client.stream("hi"))


def test_leaving_a_stream_leaves_its_task_running(client):  # STRM-8
    with client.stream(ENDLESS) as stream:
        pass
    assert client.wait(stream.response_id, timeout=0).status == "in_progress"
    client.cancel_response(stream.response_id)
    assert client.wait(stream.response_id).status == "cancelled"


def test_a_background_task_can_be_awaited_and_followed(client):
    started = client.start(script(["count", 3, 0.01]))
    assert started.status == "in_progress"
    with client.follow(started) as stream:
        assert "".join(stream.text()) == "0 1 2 "
    assert client.wait(started) == stream.final_response()
    with client.follow(started.id) as again:
        assert "".join(again.text()) == "0 1 2 "


def test_a_conversation_chains_its_turns(client, tmp_path):
    (file := tmp_path / "a.txt").write_text("A")
    chat = client.conversation(files=[file], instructions="Be brief.")
    first = chat.run("one")
    with chat.stream(script(["fail", "No luck."])) as stream:
        assert stream.final_response().previous_response_id == first.id
    with pytest.raises(errors.HarnessNotFoundError):
        chat.run("refused", harness_id="chrn_none")
    task = seen(last := chat.run(DESCRIBE))
    assert [turn["status"] for turn in task["history"]] == ["completed", "failed"]
    assert (task["files"], task["workspace"]) == ([], {"a.txt": "A"})
    assert task["instructions"] == "Be brief." and chat.response_id == last.id
    resumed = client.conversation(previous_response_id=last.id).run("four")
    assert resumed.metadata.session_id == first.metadata.session_id


def test_files_arrive_whole_and_keep_their_names(client, tmp_path):
    contents = {
        "résumé 1.txt": "é\r\n".encode(),
        "empty": b"",
        'größe "2".bin': bytes(range(32, 127)) * 12_000,
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    files = [*(str(tmp_path / name) for name in contents), Upload(b"\0\xff", "ü.dat")]
    workspace = seen(client.run(DESCRIBE, files=files))["workspace"]
    arrived = {name: text.encode("latin-1") for name, text in workspace.items()}
    assert arrived == contents | {"ü.dat": b"\0\xff"}


def test_a_pipe_can_be_attached(client, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["flowed"], daemon=True).start()
    assert seen(client.run(DESCRIBE, files=[pipe]))["workspace"] == {"pipe": "flowed"}


@both_clients
def test_small_files_are_inline_and_the_rest_are_uploaded(kind, tmp_path):
    sizes = {"a.txt.gz": 3, "b.txt": 600_000, "c.txt": 600_000}
    for name, size in sizes.items():
        (tmp_path / name).write_bytes(bytes(size))
    stored = {"id": "file_1", "filename": "c.txt"}
    mock = Mock({"/v1/uhp": discovery(files_input=True), "/v1/files": stored})
    with connected(kind, mock) as client:
        client.run("hi", files=[tmp_path / name for name in sizes])
    [sent] = json.loads(mock.requests[-1].content)["input"]
    text, packed, plain, uploaded = sent["content"]
    assert text["text"] == "hi" and uploaded["file_id"] == "file_1"
    assert packed["file_data"] == "data:application/gzip;base64,AAAA"
    assert plain["file_data"].startswith("data:text/plain;")


@pytest.mark.parametrize(
    ("prompt", "options", "named"),
    [
        ("hi", {"harness": "x"}, "harness"),
        ("hi", {"max_step": "3"}, "max_step"),
        ("hi", {"metadata": {"a": object()}}, "JSON"),
        ("hi", {"metadata": "a"}, "metadata"),
        ("hi", {"files": "a.txt"}, "list"),
        ("hi", {"files": [b"content"]}, "Upload"),
        ("hi", {"files": ["no/such.txt"]}, "no/such.txt"),
        ("hi", {"environment": "henv_1"}, "environments"),
        (None, {}, "prompt"),
        ({"role": "user", "content": "hi"}, {}, "prompt"),
        ("\ud800", {}, "input|JSON"),
    ],
)
def test_a_wrong_argument_is_named(client, prompt, options, named):
    with pytest.raises(errors.ArgumentError, match=named):
        client.run(prompt, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": None},
        {"base_url": "127.0.0.1:8000"},
        {"base_url": "http://127.0.0.1:99999"},
        {"protocol_version": "latest"},
        {"max_retries": -1},
        {"timeout": -1},
    ],
)
def test_a_wrong_setting_is_named(options, monkeypatch):
    monkeypatch.delenv("UHP_BASE_URL", raising=False)
    with pytest.raises(errors.ArgumentError, match=next(iter(options))):
        uhpkit.Client(**{"base_url": "http://127.0.0.1"} | options)


def test_the_environment_gives_the_defaults(url, monkeypatch):
    monkeypatch.setenv("UHP_BASE_URL", f"{url}/")
    monkeypatch.setenv("UHP_API_KEY", KEY)
    with uhpkit.Client() as client:
        assert client.run("hi").output_text == "hi"


@both_clients
def test_refusals_are_typed(kind, url):
    with connected(kind, url) as client:
        with pytest.raises(errors.InvalidInputError) as caught:
            client.run("hi", max_step=-1)
        error = caught.value
        assert (error.status, error.code) == (400, "invalid_input")
        assert error.param == "max_step" and isinstance(error, uhpkit.APIError)
        with pytest.raises(errors.ResponseNotFoundError), client.follow("resp_none"):
            pass
    refused = pytest.raises(errors.AuthenticationError)
    with connected(kind, url, "wrong") as client, refused:
        client.run("hi")


def test_sessions_are_read_past_the_first_page(client, monkeypatch):
    monkeypatch.setattr("uhpkit._client.flows.sessions.PAGE_SIZE", 2)
    harness = client.create_harness(models.HarnessCreate(base="agent"))
    made = [client.run("hi", harness_id=harness.id) for _ in range(5)]
    listed = [each.id for each in client.sessions(harness_id=harness.id)]
    assert sorted(listed) == sorted(each.metadata.session_id for each in made)


@both_clients
def test_pages_that_never_end_are_an_error(kind):
    mock = Mock({"/v1/sessions": {"sessions": [], "next_cursor": "again"}})
    mock.answers["/v1/uhp"] = discovery(session_listing=True)
    with connected(kind, mock) as client, pytest.raises(errors.ProtocolError):
        list(client.sessions())


def test_installing_a_plugin_keeps_an_edit_made_meanwhile(tmp_path):  # ETAG-3
    def edit_once(request):
        if request.method == "PUT" and other.get_harness(harness.id).name != "Edited":
            edited = models.HarnessCreate(base="agent", name="Edited")
            other.update_harness(harness.id, edited)

    with (
        scripted_server(tmp_path / "data") as url,
        connected("blocking", url) as other,
        httpx2.Client(event_hooks={"request": [edit_once]}) as http,
    ):
        harness = other.create_harness(models.HarnessCreate(base="agent"))
        folder = packages.write(tmp_path / "plugin", packages.package())
        uhpkit.Client(url, KEY, http_client=http).install_plugin(harness.id, folder)
        after = other.get_harness(harness.id)
    assert (after.name, len(after.plugins)) == ("Edited", 1)


def test_installing_a_plugin_keeps_the_other_settings(client, tmp_path):  # HARN-12
    secret = {"auth": "s3cret", "headers": {"X-Key": "k3y"}}
    before = client.create_harness(
        models.HarnessCreate(
            base="agent",
            name="Mine",
            system_prompt="Be kind.",
            max_step=9,
            disabled_tools=["rm"],
            skills=[models.Skill(name="knots", content=packages.skill())],
            mcp_servers=[
                models.McpServer(name="own", url="http://127.0.0.1", **secret)
            ],
        )
    )
    [server] = seen(client.run(DESCRIBE, harness_id=before.id))["mcp_servers"]
    assert "s3cret" in str(server) and "k3y" in str(server)
    other = {"plugin.json": packages.manifest(name="other")}
    client.install_plugin(before.id, packages.write_zip(tmp_path, other))
    for version in ("1.0.0", "2.0.0"):
        files = packages.package({"plugin.json": packages.manifest(version=version)})
        folder = packages.write(tmp_path / version, files)
        assert client.install_plugin(before.id, folder).manifest.version == version
    after = client.get_harness(before.id)
    assert [each.name for each in after.plugins] == ["other", "quillmoor"]
    assert after.model_dump() | {"plugins": []} == before.model_dump()
    task = seen(client.run(DESCRIBE, harness_id=before.id))
    assert server in task["mcp_servers"] and task["skills"].keys() == {"knots", "tides"}


def test_what_is_no_plugin_is_refused_by_name(client, tmp_path):
    broken = packages.write(tmp_path, {"plugin.json": "{"})
    (empty := tmp_path / "empty").mkdir()
    for path in (broken, empty, tmp_path / "absent"):
        with pytest.raises(uhpkit.UHPError, match=path.name):
            client.install_plugin("chrn_1", path)


def test_generated_operations_are_reachable(client):
    request = models.CreateResponseRequest(input=script(["write", "a.txt", "A"]))
    with client.create_response_stream(request) as events:
        response = list(events)[-1].response
    [file] = client.list_session_files(response.metadata.session_id).files
    with client.download_file(file.container_id, file.id) as download:
        assert download.read() == b"A"
    assert client.create_response(request).status == "completed"


def test_the_two_clients_have_the_same_methods_and_hide_no_operation():
    def names(kind):
        return {name for name in vars(kind) if not name.startswith("_")}

    for name in ("Client", "Stream", "Conversation"):
        assert names(getattr(uhpkit, name)) == names(getattr(uhpkit, f"Async{name}"))
    assert not names(uhpkit.Client) & names(generated.Client)
