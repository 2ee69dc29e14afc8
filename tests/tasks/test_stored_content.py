"""Files are stored once by their content, counted as they lie on disk, and really removed."""

import asyncio
import json
import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

import uhpkit
from tests.support import BUNDLED
from tests.support.processes import KEY, SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.servers import on_each_deployment
from tests.support.serving import wait_for
from tests.support.wire import Wire, cited, refusal, text_of
from tests.support.wire_plugins import file, skill_md

MARK = "a1b2c3-private"
BIG = f"yes {MARK} | head -c 200000"
FULL = (429, "quota_exhausted")


async def shell(task):
    """Runs its prompt with the server's own rights, as a Python harness can."""
    skills = {name: str(folder) for name, folder in task.skills.items()}
    done = await asyncio.to_thread(
        subprocess.run,
        ["sh", "-ec", task.prompt],
        cwd=task.workspace,
        env=os.environ | skills,
        capture_output=True,
        check=True,
    )
    yield uhpkit.Text(done.stdout.decode() or "done")


def after(wire, response, command):
    return wire.run(command, previous_response_id=response["id"])


def names(response):
    return sorted(cited(response))


def download(wire, response, name):
    return wire.get(cited(response)[name]["download_url"]).content


def delete(wire, response):
    wire.ok("DELETE", f"/v1/sessions/{response['metadata']['session_id']}")


def upload(wire, content):
    return wire.ok("POST", "/v1/files", files={"file": ("a", content)})["id"]


def content_of(wire, file_id):
    token = wire.headers["authorization"]
    return wire.probe(
        f"/openai/v1/files/{file_id}/content", authorization=token
    ).content


def copies(data_dir):
    """The inodes outside workspaces that hold the mark."""
    return {
        path.stat().st_ino
        for folder in ("content", "sessions", "uploads")
        for path in (data_dir / folder).rglob("*")
        if path.is_file()
        and "workspace" not in path.relative_to(data_dir).parts
        and MARK.encode() in path.read_bytes()
    }


def used(wire, allowance=10**6):
    """What a principal is charged for, as a refusal tells it."""
    answer = wire.post("/v1/files", files={"file": ("a", b"?" * (allowance + 1))})
    return answer.json()["error"]["detail"]["used_bytes"]


@on_each_deployment
def test_content_is_stored_once_and_goes_with_its_last_holder(start, data_dir):
    wire = start(shell, max_storage_bytes=10**6)
    empty = used(wire)
    first = wire.run(f"{BIG} >a; cp a b")
    content = download(wire, first, "a")
    second = wire.run(f"{BIG} >c")
    uploaded = upload(wire, content)
    assert len(copies(data_dir)) == 1
    assert 800_000 < used(wire) - empty < 900_000  # Three in workspaces, and one.

    delete(wire, first)
    assert download(wire, second, "c") == content
    delete(wire, second)
    assert content_of(wire, uploaded) == content
    assert 200_000 < used(wire) - empty < 210_000
    wire.ok("DELETE", f"/v1/files/{uploaded}")
    assert not copies(data_dir)
    assert used(wire) == empty


def test_principals_share_no_content(wire, token, data_dir):
    with Wire(wire.base_url, token) as guest:
        mine, _ = (upload(each, MARK.encode()) for each in (wire, guest))
        assert len(copies(data_dir)) == 2
        assert refusal(guest.delete(f"/v1/files/{mine}")) == (404, "file_not_found")


@on_each_deployment
def test_a_removal_never_takes_content_from_a_new_holder(start, data_dir):
    wire = start(max_storage_bytes=10**6)
    empty = used(wire)

    def come_and_go(_):
        uploaded = upload(wire, MARK.encode())
        content = content_of(wire, uploaded).decode()
        wire.ok("DELETE", f"/v1/files/{uploaded}")
        return content

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(come_and_go, range(24))) == {MARK}
    assert not copies(data_dir)
    assert used(wire) == empty


def test_expiry_removes_content(start, data_dir):
    wire = start(shell, upload_seconds=1, session_seconds=1)
    upload(wire, MARK.encode())
    wire.run(f"{BIG} >a")
    wait_for(lambda: not os.listdir(next((data_dir / "content").iterdir())))
    assert not copies(data_dir)


@pytest.mark.parametrize("version", BUNDLED)
@pytest.mark.parametrize("prefix", ["/v1", "/openai/v1"])
def test_an_upload_can_be_deleted_and_an_artifact_cannot(wire, prefix, version):
    wire.headers["uhp-version"] = version
    uploaded = upload(wire, b"x")
    deleted = wire.ok("DELETE", f"{prefix}/files/{uploaded}")
    assert deleted == {"id": uploaded, "object": "file", "deleted": True}
    artifact = cited(wire.run(script(["write", "a", "x"])))["a"]["file_id"]
    for answer in (
        wire.delete(f"{prefix}/files/{uploaded}"),
        wire.delete(f"{prefix}/files/{artifact}"),
        wire.submit([{"type": "input_file", "file_id": uploaded}]),
    ):
        assert refusal(answer) == (404, "file_not_found")


def test_the_client_deletes_an_upload_that_an_earlier_format_stored(start, data_dir):
    wire = start(max_storage_bytes=10**6)
    empty = used(wire)
    (data_dir / "uploads" / "file_old").write_text(MARK)
    with closing(sqlite3.connect(data_dir / "store.sqlite3")) as store, store:
        store.execute(
            "INSERT INTO files VALUES ('file_old', 'default', NULL, 'a', 14, 4e9, NULL)"
        )
        store.execute("UPDATE principals SET bytes = bytes + 14")
    assert content_of(wire, "file_old").decode() == MARK
    with uhpkit.Client(str(wire.base_url), api_key=KEY) as client:
        assert client.delete_file("file_old").deleted
    assert not copies(data_dir)
    assert used(wire) == empty


def test_endings_that_wait_for_the_disk_hold_up_no_one(start, data_dir):
    wire = start(shell)
    with ThreadPoolExecutor(7) as pool:
        # An ending reads this index first, and a pipe makes that last as long as we like.
        endings = [pool.submit(wire.run, "mkfifo ../known.json") for _ in range(7)]
        wait_for(lambda: len(list(data_dir.glob("sessions/*/known.json"))) == 7)
        with ExitStack() as writers:
            for pipe in data_dir.glob("sessions/*/known.json"):
                writers.enter_context(pipe.open("w"))
            wire.ok("DELETE", f"/v1/files/{upload(wire, b'x')}")
            delete(wire, after(wire, wire.run("echo >a"), "echo >b"))
            assert not any(each.done() for each in endings)
    assert {each.result()["status"] for each in endings} == {"completed"}


def test_the_same_bytes_are_no_new_artifact(start, data_dir):
    wire = start(shell)
    first = wire.run(f"{BIG} >a")
    last = first
    for command in ("true", "touch a", f"{BIG} >a", "cp a b; mv b a"):
        last = after(wire, last, command)
        assert names(last) == []
    assert len(list(data_dir.glob("sessions/*/artifacts/*"))) == 1
    changed = after(wire, last, "echo more >>a")
    assert download(wire, changed, "a") == download(wire, first, "a") + b"more\n"


def test_an_index_without_digests_is_still_read(start, data_dir):
    wire = start(shell)
    first = wire.run("echo 1 >a; echo 2 >b")
    [staged] = data_dir.glob("sessions/*/*.bequest")
    entries = json.loads(staged.read_text())
    staged.write_text(json.dumps({path: each[:3] for path, each in entries.items()}))
    assert names(after(wire, first, "echo 3 >>b")) == ["b"]


@pytest.mark.parametrize(
    ("command", "least", "most"),
    [
        ("truncate -s 20M a; echo x >>a; truncate -s 30M a", 0, 50_000),
        (f"{BIG} >a; ln a b; ln a c", 200_000, 250_000),
        (f"mkdir -p {'d/' * 70}; {BIG} >{'d/' * 70}a", 200_000, 550_000),
        (f"mkdir d; {BIG} >d/a; chmod 0 d", 400_000, 450_000),
    ],
    ids=["sparse", "linked", "deep", "hidden"],
)
def test_the_allowance_counts_what_is_on_disk(start, command, least, most):
    wire = start(shell, max_storage_bytes=10**6)
    first = wire.run(command)
    assert least < used(wire) < most
    assert (used(wire) > 200_000) == (least > 0)
    delete(wire, first)
    assert used(wire) < 5000


def test_holes_stay_holes_in_an_artifact_and_in_its_use_as_input(start, data_dir):
    wire = start(shell, max_storage_bytes=10**7)
    first = wire.run("truncate -s 3M a; printf x >>a; truncate -s 5M a")
    assert download(wire, first, "a") == bytes(3 << 20) + b"x" + bytes((2 << 20) - 1)
    given = {"type": "input_file", "file_id": cited(first)["a"]["file_id"]}
    second = wire.run([given, {"type": "input_text", "text": "touch a"}])
    assert names(second) == []
    large = [f.stat() for f in data_dir.rglob("*") if f.stat().st_size == 5 << 20]
    assert len({each.st_ino for each in large}) == 3
    assert all(each.st_blocks < 64 for each in large)


@on_each_deployment
def test_a_turn_over_the_allowance_can_free_its_session(start):
    wire = start(shell, max_storage_bytes=100_000)
    bare = wire.run("true")
    first = wire.run(f"{BIG} >a")
    assert refusal(wire.submit("true")) == FULL
    assert refusal(wire.submit("true", previous_response_id=bare["id"])) == FULL
    idle = after(wire, first, "echo 1 >b")
    assert names(idle) == []
    assert names(after(wire, idle, "rm a; echo 2 >c")) == ["c"]
    assert wire.run("true")["status"] == "completed"


@pytest.mark.parametrize("command", [f"{BIG} >>a", "true"], ids=["files", "words"])
def test_turns_over_the_allowance_are_no_way_round_it(start, command):
    wire = start(shell, max_storage_bytes=100_000)
    first = wire.run(f"{BIG} >a")
    for _ in range(40):
        answer = wire.submit(command, previous_response_id=first["id"])
        if not answer.is_success:
            break
    assert refusal(answer) == FULL
    assert used(wire) < (420_000 if ">>" in command else 290_000)


@on_each_deployment
def test_a_crowded_folder_costs_neither_other_files_nor_later_turns(start):
    wire = start(shell, max_artifacts=5)
    build = "mkdir -p app/build; for n in $(seq 20); do echo $n >app/build/$n; done"
    first = wire.run(f"{build}; mkdir out; echo >out/r; echo >app/main; echo >z")
    assert len(names(first)) == 5
    assert {"out/r", "app/main", "z"} < set(names(first))
    second = after(wire, first, "echo 2 >second")
    assert names(second) == ["second"]
    assert names(after(wire, second, "rm -r app; echo 3 >third")) == ["third"]


def test_many_artifacts_are_recorded_and_released_in_batches(start):
    wire = start(shell, max_storage_bytes=10**7)
    empty = used(wire, 10**7)
    first = wire.run("seq 1100 | split -l 1 -a 3")
    assert len(names(first)) == 1100
    assert names(after(wire, first, "true")) == []
    delete(wire, first)
    assert used(wire, 10**7) == empty


@pytest.mark.parametrize("is_on", [False, True])
def test_gitignore_is_honoured_where_the_setting_asks(start, is_on):
    wire = start(shell, artifacts_gitignore=is_on)
    first = wire.run("echo '*.log' >.gitignore; echo >a.log; echo >b")
    assert names(first) == [".gitignore", *["a.log"] * (not is_on), "b"]


def with_skill(wire, text=MARK):
    [default] = wire.ok("GET", "/v1/harnesses")["harnesses"][:1]
    skill = {"name": "tide", "files": [skill_md("tide"), file("data/a", text)]}
    config = {"name": "skilled", "base": default["base"], "skills": [skill]}
    return {"harness_id": wire.ok("POST", "/v1/harnesses", json=config)["id"]}


def test_a_skill_is_laid_out_once_and_is_counted(start, data_dir):
    wire = start(shell, max_storage_bytes=10**6)
    chosen = with_skill(wire, "x" * 200_000)
    before = used(wire)
    first = wire.run("true", metadata=chosen)
    assert used(wire) - before > 200_000
    [laid_out] = data_dir.glob("sessions/*/skills/tide/data/a")
    written = laid_out.stat()
    after(wire, first, "true")
    assert laid_out.stat().st_ctime_ns == written.st_ctime_ns


@pytest.mark.parametrize(
    "damage",
    [
        f"printf {'x' * len(MARK)} >$tide/data/a",
        "rm $tide/data/a; touch $tide/data/b",
        "rm -r $tide/data; ln -s $PWD $tide/data",
    ],
)
def test_what_a_task_does_to_a_skill_reaches_no_other_task(start, data_dir, damage):
    wire = start(shell)
    chosen = with_skill(wire)
    look = "ls $tide/data; cat $tide/data/a"
    other = wire.run(look, metadata=chosen)
    first = wire.run(damage, metadata=chosen)
    session = data_dir / "sessions" / other["metadata"]["session_id"]
    assert (session / "skills/tide/data/a").read_text() == MARK
    assert text_of(after(wire, first, look)) == text_of(other) == f"a\n{MARK}"


def test_a_failed_ending_leaves_no_copies_and_counts_its_workspace(start, data_dir):
    wire = start(shell, max_storage_bytes=10**6)
    with closing(sqlite3.connect(data_dir / "store.sqlite3")) as store:
        store.execute(
            "CREATE TRIGGER refuse BEFORE INSERT ON files"
            " BEGIN SELECT RAISE(ABORT, 'refused'); END"
        )
        first = wire.run(f"{BIG} >a")
        store.execute("DROP TRIGGER refuse")
    assert first["status"] == "failed"
    assert not copies(data_dir)
    assert 200_000 < used(wire) < 250_000
    assert names(after(wire, first, "true")) == ["a"]


def test_what_a_crash_left_in_an_ending_is_removed(tmp_path):
    go = tmp_path / "go"
    steps = script(["write", "a", MARK], ["text", "x"], ["await_file", str(go)])
    with ServerProcess(tmp_path, SCRIPTED) as server:
        [database] = tmp_path.rglob("store.sqlite3")
        data_dir = database.parent
        with server.wire.streamed(steps) as events:
            next(each for each in events if each["type"].endswith("text.delta"))
        with closing(sqlite3.connect(database)) as store:
            store.execute(
                "BEGIN IMMEDIATE"
            )  # The ending gets no further than its copies.
            go.touch()
            wait_for(lambda: list(data_dir.glob("content/*/*")))
            server.kill()
    [made] = data_dir.glob("sessions/*/workspace/a")
    made.unlink()
    assert copies(data_dir)
    (next(data_dir.glob("content/*")) / ("0" * 64)).write_text(MARK)
    with server:
        wait_for(lambda: not list(data_dir.glob("content/*/*")))
        assert not copies(data_dir)
