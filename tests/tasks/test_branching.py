"""A new session that starts from another's turn, with the files as they then were."""

import io
import json
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

import uhpkit
from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.stores import USAGE, query_sqlite, restore
from tests.support.tasks import DESCRIBE, reread, running, session_of, turns_of
from tests.support.wire import refusal, text_of

UNAVAILABLE = (409, "branch_unavailable")


def branch(wire, source, prompt=DESCRIBE, **fields):
    return wire.submit(prompt, previous_response_id=source["id"], branch=True, **fields)


def given_to(reply):
    assert reply.status_code == 200, reply.text
    return json.loads(text_of(reply.json()))


def archive(wire, response):
    content = wire.get(f"{session_of(response)}/files/archive").content
    with zipfile.ZipFile(io.BytesIO(content)) as opened:
        return {name: opened.read(name).decode() for name in opened.namelist()}


def sessions(wire):
    return wire.ok("GET", "/v1/sessions")["sessions"]


def two_turns(wire):
    first = wire.run(script(["write", "a/é.txt", "one"], ["state", 1], ["text", "1"]))
    steps = script(["write", "a/é.txt", "two"], ["write", "later", "x"], ["text", "2"])
    return first, wire.run(steps, previous_response_id=first["id"])


@on_each_deployment
@under_each_version
def test_a_branch_has_the_turns_and_files_of_its_source_turn(wire):
    first, second = two_turns(wire)
    before = turns_of(wire, first), archive(wire, first)
    reply = branch(wire, first)
    given, made = given_to(reply), reply.json()
    assert given["workspace"] == archive(wire, made) == {"a/é.txt": "one"}  # BRANCH-1
    assert [turn["output_text"] for turn in given["history"]] == ["1"]
    assert given["state"] is None  # BRANCH-10
    assert (turns_of(wire, first), archive(wire, first)) == before  # BRANCH-2

    assert made["metadata"]["branched_from"] == first["id"]
    assert reread(wire, made) == made
    assert wire.ok("GET", session_of(made))["branched_from"] == {
        "response_id": first["id"],
        "session_id": first["metadata"]["session_id"],
        "turn": 1,
    }
    copied, own = turns_of(wire, made)
    assert (copied["imported"], own["imported"]) == (True, False)  # BRANCH-11
    assert copied["id"] != first["id"] and reread(wire, copied)["usage"] is None
    later = wire.run("on", previous_response_id=made["id"])
    assert "branched_from" not in later["metadata"]  # BRANCH-5

    # To continue from the older response does not rewind.
    continued = wire.submit(DESCRIBE, previous_response_id=first["id"], branch=False)
    assert given_to(continued)["workspace"] == {"a/é.txt": "two", "later": "x"}
    assert continued.json()["metadata"] == second["metadata"]


@on_each_deployment
def test_a_branch_outlives_its_source_and_can_be_branched(wire, data_dir):
    first, _ = two_turns(wire)
    made = branch(wire, first, "aside").json()
    wire.ok("DELETE", session_of(first))
    assert archive(wire, made) == {"a/é.txt": "one"}  # BRANCH-12
    again = branch(wire, made)
    assert given_to(again)["workspace"] == {"a/é.txt": "one"}
    assert [turn["output_text"] for turn in given_to(again)["history"]] == [
        "1",
        "aside",
    ]
    for each in (made, again.json()):
        wire.ok("DELETE", session_of(each))
    assert not [each for each in data_dir.glob("content*/*/*") if each.is_file()]


def test_deleting_a_branch_and_its_source_frees_all_that_they_took(wire, data_dir):
    wire.ok("GET", "/v1/harnesses")
    before = query_sqlite(data_dir, USAGE)
    _, second = two_turns(wire)
    for each in (branch(wire, second).json(), second):
        wire.ok("DELETE", session_of(each))
    assert query_sqlite(data_dir, USAGE) == before


async def editor(task):
    """Applies a JSON map of paths to texts, where null removes, and then lists all."""
    for path, text in json.loads(task.prompt).items():
        file = task.workspace / path
        file.unlink(missing_ok=True)
        if text is not None:
            file.parent.mkdir(exist_ok=True)
            file.write_text(text)
            file.chmod(0o755 if text.startswith("#!") else 0o644)
    files = (each for each in task.workspace.rglob("*") if each.is_file())
    listed = {
        str(f.relative_to(task.workspace)): [f.read_text(), f.stat().st_mode & 0o100]
        for f in files
    }
    yield uhpkit.Text(json.dumps(listed))


def test_every_turn_of_a_long_session_can_be_branched(start):
    wire, chance, turns = start(editor), random.Random(1), []
    paths = ["a", "b", ".hidden", "d/a", "d/ü"]
    for _ in range(70):
        edits = {
            path: chance.choice([None, "", "#!", "same", str(chance.random())])
            for path in chance.sample(paths, chance.randint(0, 3))
        }
        previous = turns[-1]["id"] if turns else None
        turns.append(wire.run(json.dumps(edits), previous_response_id=previous))
    for turn in turns[::3]:
        assert given_to(branch(wire, turn, "{}")) == json.loads(text_of(turn))


def test_a_checkpoint_stores_only_what_its_turn_changed(start, data_dir):
    def inodes():
        files = (each for each in data_dir.glob("sessions/**/*") if each.is_file())
        return {f.stat().st_ino for f in files if f.read_bytes().startswith(b"text")}

    wire = start(editor)
    first = wire.run(json.dumps({f"f{n}": f"text {n}" for n in range(50)}))
    before = inodes()
    second = wire.run("{}", previous_response_id=first["id"])
    assert inodes() == before
    wire.run(json.dumps({"new": "text"}), previous_response_id=second["id"])
    assert len(inodes() - before) == 2  # The live file, and its one copy.


def test_a_branch_has_the_files_that_were_given_as_input(wire):
    file = {"type": "input_file", "filename": "in.txt", "file_data": "aGk="}
    first = wire.run([{"role": "user", "content": [file]}])
    assert given_to(branch(wire, first))["workspace"] == {"in.txt": "hi"}


@on_each_deployment
def test_a_running_turn_cannot_be_branched_but_an_earlier_one_can(wire):
    first = wire.run("hi")
    steps = script(["sleep", 60])
    busy = wire.run(steps, previous_response_id=first["id"], background=True)
    assert refusal(branch(wire, busy)) == UNAVAILABLE  # BRANCH-7
    assert branch(wire, first).status_code == 200


@pytest.mark.parametrize("damaged", ["checkpoints", "checkpoint-contents"])
def test_a_damaged_checkpoint_leaves_no_part_of_a_branch(wire, data_dir, damaged):
    first, _ = two_turns(wire)
    for file in data_dir.glob(f"sessions/*/{damaged}/*"):
        file.unlink()
        file.write_text("?")
    assert refusal(branch(wire, first, stream=True)) == UNAVAILABLE  # BRANCH-8
    assert len(sessions(wire)) == len(list(data_dir.glob("sessions/*"))) == 1


def test_a_turn_with_a_file_past_the_limit_has_no_checkpoint(start):
    wire = start(max_artifact_bytes=10)
    assert (
        refusal(branch(wire, wire.run(script(["write", "a", "a" * 11])))) == UNAVAILABLE
    )


def test_turns_of_an_older_store_and_imported_turns_have_no_checkpoint(start, data_dir):
    restore(data_dir, "format-3.sql")
    wire = start()
    wire.headers["authorization"] = "Bearer format-3-token"
    [old] = wire.ok("GET", f"/v1/sessions/{sessions(wire)[0]['id']}/turns")["turns"]
    assert refusal(branch(wire, old)) == UNAVAILABLE
    reply = branch(wire, wire.run("on", previous_response_id=old["id"]))
    assert given_to(reply)["workspace"] == {"a.txt": "twin", "b.txt": "twin"}
    assert refusal(branch(wire, turns_of(wire, reply.json())[0])) == UNAVAILABLE


@under_each_version
def test_a_request_that_cannot_branch_runs_nothing(wire, token):
    first = wire.run("hi")
    for reply in (
        wire.submit("x", branch=True),
        wire.submit("x", branch="yes", previous_response_id=first["id"]),
    ):
        assert refusal(reply) == (400, "invalid_input")  # BRANCH-3
        assert reply.json()["error"]["param"] == "branch"
    assert len(sessions(wire)) == len(turns_of(wire, first)) == 1
    wire.headers["authorization"] = f"Bearer {token}"
    assert refusal(branch(wire, first)) == (404, "response_not_found")


def test_a_branch_needs_room_for_its_copy(start):
    wire = start(max_storage_bytes=250_000)
    first = wire.run(script(["write", "a", "a" * 40_000]))
    replies = [branch(wire, first, "x") for _ in range(5)]
    assert refusal(replies[-1]) == (429, "quota_exhausted")
    assert len(sessions(wire)) == 1 + sum(each.is_success for each in replies)


@on_each_deployment
def test_requests_with_one_key_make_one_branch(wire, data_dir):
    first, _ = two_turns(wire)
    with ThreadPoolExecutor(5) as pool:
        replies = list(pool.map(lambda _: branch(wire, first, key="k"), range(5)))
    assert len({each.json()["id"] for each in replies}) == 1
    assert len(sessions(wire)) == len(list(data_dir.glob("sessions/*"))) == 2


def test_a_turn_that_was_killed_can_be_branched(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        steps = script(["write", "a", "half"], ["text", "so"], ["sleep", 60])
        cut = running(server.wire, steps)
        server.kill()
        assert given_to(branch(server.start().wire, cut))["workspace"] == {"a": "half"}
