from pathlib import Path

import pytest

import uhpkit
from tests.support.archives import zipped
from tests.support.processes import ServerProcess
from tests.support.projects import Project
from tests.support.serving import wait_for
from tests.support.wire import refusal, text_of

READ = "cat /env/studio/a"
NOT_READY, BUSY = (409, "environment_not_ready"), (409, "environment_busy")


def rebuilt(project, text):
    project.put("a", text)
    return project.build()["version"]


def session_of(response):
    return f"/v1/sessions/{response['metadata']['session_id']}"


def test_only_a_successful_build_changes_what_tasks_see(project):  # ENV-9 ENV-10
    wire = project.wire
    assert refusal(wire.submit(READ, metadata={"environment": project.id})) == NOT_READY
    project.put("setup.sh", "echo broken >&2; exit 3")
    failed = project.build("failed")
    assert "status 3" in failed["error"] and "broken" in failed["log"]
    assert project.read()["status"] == "failed"
    wire.ok("DELETE", project.file("setup.sh"))
    assert (rebuilt(project, "two"), rebuilt(project, "three")) == (2, 3)
    project.put("a", "four"), project.put("setup.sh", "exit 1")
    assert project.says(READ) == "three"
    project.build("failed")
    now = project.read()
    assert (now["status"], now["version"], now["latestVersion"]) == ("ready", 3, 4)
    assert wire.ok("POST", f"{project.path}/versions/2/activate")["version"] == 2
    assert project.says(READ) == "two"
    for version in (1, 4, 5, 10**30):
        assert (
            refusal(wire.post(f"{project.path}/versions/{version}/activate"))
            == NOT_READY
        )
    assert wire.get(f"{project.path}/builds/{10**30}").status_code == 404
    listed = wire.ok("GET", f"{project.path}/versions")
    states = [each["status"] for each in listed["versions"]]
    assert (listed["active"], states) == (2, ["failed", "ready", "ready", "failed"])


def test_a_build_has_the_source_as_it_was_when_it_was_asked_for(project, data_dir):
    project.take(zipped({f"{n}": b"old" for n in range(2000)}))
    version = project.start()
    project.take(zipped({"999": b"new", "added": b""}), replace=1)
    assert project.ended(version)["files"] == 2000
    assert project.says("cd /env/studio; cat 999 added") == "old"
    wait_for(lambda: len(list(data_dir.glob("environments/*/blobs/*"))) == 2)


def test_a_running_build_shows_its_log_and_holds_the_environment(serve):  # ENV-4 ENV-8
    project = Project(wire := serve(max_running_builds=1))
    rebuilt(project, "one")
    assert project.record(project.start_held())["stage"] == "setup.sh"
    assert (project.read()["status"], project.says(READ)) == ("building", "one")
    assert refusal(wire.post(f"{project.path}/build")) == BUSY
    assert refusal(wire.delete(project.path)) == BUSY
    other = wire.post(f"{Project(wire, 'Other').path}/build")
    assert refusal(other) == (429, "rate_limited")


@pytest.mark.parametrize(
    ("limit", "script", "cause"),
    [
        ({"max_build_seconds": 0.5}, "sleep 60", "limit of 0.5 s"),
        ({"max_environment_bytes": 9999}, "head -c 20000 /dev/zero >big", "9999 bytes"),
        ({"max_storage_bytes": 9999}, "head -c 20000 /dev/zero >big", "allowance"),
    ],
)
def test_a_build_past_a_limit_fails_and_is_removed(
    serve, data_dir, limit, script, cause
):
    project = Project(serve(**limit), files={"setup.sh": script})
    assert cause in project.build("failed")["error"]
    wait_for(lambda: not list(data_dir.glob("environments/*/1")))


def test_a_long_log_keeps_its_start_and_its_end(serve):
    script = r"echo first; seq 100000; printf '\0\377last'"
    log = Project(serve(max_build_log_bytes=1000), files={"setup.sh": script}).build()[
        "log"
    ]
    assert len(log) <= 1000 and "first" in log and "left out" in log and "last" in log


@pytest.mark.parametrize("first_line", ["", "#!/bin/sh\r\n"])
def test_a_script_saved_on_windows_runs(project, first_line):
    script = f"\ufeff{first_line}printf é >a\r\nmkdir b\r\n".encode()
    project.put("setup.sh", script), project.put("pyproject.toml", "[tool.x]")
    project.put(".venv/x", ""), project.put("b2/node_modules/x", "")
    project.build()
    assert project.says(f"{READ}; cd /env/studio; ls -A . b2 | tr -d '\\n'") == (
        "é.:abb2pyproject.tomlsetup.shb2:"
    )
    assert project.tree()["setup.sh"] == script


def test_neither_a_build_nor_a_task_sees_anything_else(project, data_dir):  # ENV-15
    wire = project.wire
    Project(wire, "Other", files={"secret-file": "x"}).build()
    wire.run("touch secret-file")
    look = (
        f"ls /env; find {data_dir} -name 'secret-file' -o -name 'store*' -o -name blobs"
    )
    project.put("setup.sh", f"({look}) >a")
    project.build()
    assert project.says(READ) == project.says(look) == "studio\n"
    assert text_of(wire.run("ls /env || echo none")) == "none\n"


def test_a_task_is_told_of_a_mount_that_it_cannot_change(wire):  # ENV-13 ENV-14
    project = Project(
        wire, files={"a": "one", "run": "#!/bin/sh\necho ran"}, entry="./run é"
    )
    project.build()
    changes = (
        "touch b",
        "echo >>a",
        "rm a",
        "chmod 777 a",
        "mkdir ../b",
        "mv $PWD ../c",
    )
    for change in changes:
        assert "Read-only" in project.says(f"cd $PROJECT_ROOT; ({change}) 2>&1; true")
    told = project.says("cat $UHP_INSTRUCTIONS_FILE")
    assert all(each in told for each in ("/env/studio", "read-only", "./run é"))
    response = project.run("/env/studio/run; ln -s /env/studio/a link; echo >out")
    assert text_of(response) == "ran\n"
    files = wire.ok("GET", f"{session_of(response)}/files")["files"]
    assert [each["filename"] for each in files] == ["out"]
    (turn,) = wire.ok("GET", f"{session_of(response)}/turns")["turns"]
    for record in (response["metadata"], turn):
        assert (record["environment"], record["environment_version"]) == (project.id, 1)
    assert wire.ok("GET", session_of(response))["environment"] == project.id


def test_a_python_harness_reaches_it_through_its_programs(start):
    async def agent(task):
        yield uhpkit.Text((await task.run(["cat", str(task.environment / "a")])).stdout)

    project = Project(start(agent, sandbox=True))
    rebuilt(project, "one")
    assert project.says("") == "one"


def test_a_harness_names_the_default(project):  # ENV-12
    wire, other = project.wire, Project(project.wire, "Other")
    rebuilt(project, "one"), rebuilt(other, "other")
    body = {"base": "command", "name": "Cutter", "environment": project.id}
    harness = wire.ok("POST", "/v1/harnesses", json=body)["id"]
    path, old = f"/v1/harnesses/{harness}", {"uhp-version": "2026-08-11"}
    wire.ok("PUT", path, json=wire.ok("GET", path, headers=old), headers=old)
    users = wire.ok("GET", f"{project.path}/harnesses")["harnesses"]
    assert users == [{"id": harness, "name": "Cutter", "base": "command"}]
    for named, text in (
        ({}, "one"),
        ({"environment": other.id}, "other"),
        ({"environment": ""}, ""),
    ):
        assert (
            text_of(wire.run("cat /env/*/a", metadata={"harness_id": harness, **named}))
            == text
        )
    wire.ok("DELETE", project.path)
    assert wire.ok("GET", path)["environment"] == project.id  # ENV-4
    refused = wire.submit(READ, metadata={"harness_id": harness})
    assert refusal(refused) == (404, "environment_not_found")


def test_a_session_keeps_its_environment_and_version(project):  # ENV-9
    rebuilt(project, "one")
    first = project.run(READ)["id"]
    rebuilt(project, "two")
    assert project.says(READ) == "two"
    assert project.says(READ, previous_response_id=first) == "one"
    assert text_of(project.wire.run(READ, previous_response_id=first)) == "one"


def test_a_running_task_outlasts_a_rebuild_and_a_deletion(project, data_dir):
    wire, script = project.wire, f"until [ -e go ]; do sleep 0.05; done; {READ}"
    rebuilt(project, "one")
    with wire.streamed(
        f"echo; {script}", metadata={"environment": project.id}
    ) as events:
        next(each for each in events if "delta" in each)
        rebuilt(project, "two")
        wire.ok("DELETE", project.path)
        assert [each.name for each in data_dir.glob("environments/*/*")] == ["1"]
        Path(*data_dir.glob("sessions/*/workspace"), "go").touch()
        *_, last = events
    assert text_of(last["response"]) == "\none"
    wait_for(lambda: not list((data_dir / "environments").iterdir()))


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_server_that_ends_during_a_build_keeps_the_active_version(tmp_path, ending):
    with ServerProcess(tmp_path, "--command", "sh", drain_seconds=0) as server:
        project = Project(server.wire)
        rebuilt(project, "one")
        project.put("a", "two")
        version = project.start_held()
        getattr(server.process, ending)()
        server.process.wait(20)
        project.wire = server.start().wire
        record, now = project.record(version), project.read()
        assert (record["status"], now["status"], now["version"]) == (
            "failed",
            "ready",
            1,
        )
        assert "stopped" in record["error"] and "holding" in record["log"]
        assert project.says(READ) == "one"
        assert not [
            *server.data.glob("environments/*/2"),
            *server.data.glob("scratch/*"),
        ]
        project.put("setup.sh", "true")
        assert project.build()["version"] == 3


def test_a_script_whose_interpreter_is_missing_says_which(project):
    project.put("setup.sh", "#!/bin/no-such-shell -e\necho ok\n")
    assert "/bin/no-such-shell: No such file" in project.build("failed")["log"]
    project.put("setup.sh", "#! /bin/sh -e\nfalse\necho ok\n")
    assert "status 1" in project.build("failed")["error"]
