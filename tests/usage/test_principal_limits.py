"""Each limit that `[principals.NAME]` accepts holds for that principal alone."""

import ast
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import uhpkit
from tests.support import ROOT, scripted
from tests.support.embedder import Embedder
from tests.support.memories import MEMORIES, Memory
from tests.support.programs import PYTHON
from tests.support.projects import Project
from tests.support.scripted import script
from tests.support.servers import on_each_deployment
from tests.support.serving import serving, wait_for
from tests.support.usage import spend
from tests.support.wire import Wire, cited, refusal
from uhpkit._process import server
from uhpkit._settings import Limits, Settings, load
from uhpkit_api.errors import ArgumentError

MB = 1024 * 1024
LONG = "x" * 5000
FILE = {
    "type": "input_file",
    "filename": "a",
    "file_data": "data:text/plain;base64,YQ==",
}


def is_refused(reply):
    assert reply.status_code in (200, 400, 413, 429), reply.text
    return reply.is_error


def is_stopped(response):
    return response["status"] != "completed"


def upload(wire, **fields):
    return wire.post("/v1/files", files={"file": ("a", LONG.encode())}, data=fields)


def nested(depth):
    return {"a": nested(depth - 1)} if depth else {}


def loses_an_artifact(wire):
    written = wire.run(script(["write", "a", "a"], ["write", "b", LONG]))
    return len(cited(written)) < 2


def loses_history(wire):
    second = wire.run("next", previous_response_id=wire.run(LONG)["id"])
    return "uhpkit_notices" in second["metadata"]


def refuses_a_second_task(wire):
    wire.run(script(["sleep", 600]), background=True)
    return is_refused(wire.submit("hi", background=True))


def refuses_a_second_reader(wire):
    with wire.streamed(script(["sleep", 600])) as events:
        next(events)
        return is_refused(wire.submit("hi"))


def refuses_the_third_request(wire):
    return any(is_refused(wire.get("/v1/harnesses")) for _ in range(3))


def refuses_a_task_after_some_tokens(wire):
    spend(wire, 10)
    return is_refused(wire.submit("hi"))


def refuses_a_second_memory(wire):
    Memory.create(wire)
    return is_refused(wire.post(MEMORIES, json={"name": "second"}))


def refuses_a_second_file(wire):
    return is_refused(Project(wire, files={"a": b"1"}).put("b", b"2"))


def refuses_a_second_build(wire):
    Project(wire).start_held()
    return is_refused(wire.post(f"{Project(wire, 'Other').path}/build"))


def built(wire, setup):
    project = Project(wire, files={"setup.sh": setup})
    return project.ended(project.start())


def stops(program):
    def check(wire):
        made = wire.ok("POST", "/v1/harnesses", json={"name": "p", "base": "python"})
        return is_stopped(wire.run(program, metadata={"harness_id": made["id"]}))

    return check


HOLD = f"import time; held = b'x' * {60 * MB}; time.sleep(1)"
FORK = "import os, time\nfor _ in range(9):\n if not os.fork(): break\ntime.sleep(1)"
WRITE = "import os; os.write(f := os.open({!r}, 65), bytes(2**21)); os.write(f, b'x')"

# For each limit: a low value, and a function that says whether a caller runs into that.
CASES = {
    "max_body_bytes": (1000, lambda w: is_refused(w.submit(LONG))),
    "max_json_depth": (8, lambda w: is_refused(w.submit("hi", metadata=nested(20)))),
    "max_json_values": (9, lambda w: is_refused(w.submit("hi", metadata=nested(20)))),
    "max_metadata_bytes": (
        99,
        lambda w: is_refused(w.submit("", metadata={"a": LONG})),
    ),
    "max_input_files": (1, lambda w: is_refused(w.submit([FILE, FILE]))),
    "max_form_parts": (1, lambda w: is_refused(upload(w, purpose="user_data"))),
    "max_upload_bytes": (1000, lambda w: is_refused(upload(w))),
    "max_storage_bytes": (4000, lambda w: is_refused(w.submit(LONG))),
    "max_artifact_bytes": (1000, loses_an_artifact),
    "max_artifacts": (1, loses_an_artifact),
    "max_output_bytes": (4000, lambda w: is_stopped(w.run(LONG))),
    "max_state_bytes": (99, lambda w: is_stopped(w.run(script(["state", LONG])))),
    "max_history_bytes": (1000, loses_history),
    "max_task_seconds": (0.1, lambda w: is_stopped(w.run(script(["sleep", 0.5])))),
    "max_running_tasks": (1, refuses_a_second_task),
    "max_open_readers": (1, refuses_a_second_reader),
    "max_requests_per_minute": (2, refuses_the_third_request),
    "max_tokens_per_day": (10, refuses_a_task_after_some_tokens),
    "max_memories": (1, refuses_a_second_memory),
    "max_record_bytes": (
        1000,
        lambda w: is_refused(Memory.create(w).send("POST", "/records", content=LONG)),
    ),
}
SANDBOXED_CASES = {
    "max_sandbox_memory_bytes": (30 * MB, stops(HOLD)),
    "max_sandbox_processes": (4, stops(FORK)),
    "max_sandbox_file_bytes": (4096, stops(WRITE.format("big"))),
    "max_sandbox_tmp_bytes": (MB, stops(WRITE.format("/tmp/big"))),
    "max_environment_bytes": (1000, lambda w: is_refused(Project(w).put("a", LONG))),
    "max_environment_files": (1, refuses_a_second_file),
    "max_running_builds": (1, refuses_a_second_build),
    "max_build_seconds": (0.2, lambda w: built(w, "sleep 0.5")["status"] == "failed"),
    "max_build_log_bytes": (256, lambda w: "left out" in built(w, "seq 999")["log"]),
}


def test_every_limit_has_a_case():
    tested = {*CASES, *SANDBOXED_CASES, "max_embedder_seconds"}
    assert tested == Limits.model_fields.keys()


@pytest.fixture
def callers(start, token):
    """Starts a server with a low limit. Gives a caller whose own is high, and a guest."""

    def callers(name, low, *harnesses, **settings):
        high = max(Limits.model_fields[name].default or low * 1000, 60)
        other = "max_artifacts" if name == "max_memories" else "max_memories"
        principals = {"default": {name: high}, "guest": {other: 5}}
        wire = start(*harnesses, principals=principals, **{name: low}, **settings)
        return wire, stack.enter_context(Wire(str(wire.base_url), token))

    with ExitStack() as stack:
        yield callers


@on_each_deployment
@pytest.mark.parametrize("name", CASES)
def test_a_principal_has_its_own_limit(callers, name):
    low, runs_into_it = CASES[name]
    assert list(map(runs_into_it, callers(name, low))) == [False, True]


@on_each_deployment
@pytest.mark.parametrize("name", SANDBOXED_CASES)
def test_a_principals_programs_and_builds_have_its_own_limit(callers, name):
    low, runs_into_it = SANDBOXED_CASES[name]
    python = uhpkit.command_harness(PYTHON, name="python")
    both = callers(name, low, scripted.agent, python, sandbox=True)
    assert list(map(runs_into_it, both)) == [False, True]


def test_a_search_waits_as_long_as_its_callers_limit_says(callers):
    def degraded(memory):
        return memory.ok("POST", "/recall", query="slow")["degraded"]

    embedder = Embedder()
    embedder.holds = lambda text: text == "slow"
    with serving(embedder) as url, ThreadPoolExecutor() as pool:
        settings = {"embedder_url": f"{url}/v1", "embedder_model": "first"}
        own, guests = map(
            Memory.create, callers("max_embedder_seconds", 0.05, **settings)
        )
        try:
            waiting = pool.submit(degraded, own)
            wait_for(embedder.is_holding.is_set)
            assert degraded(guests)
        finally:
            embedder.holds = lambda text: False
        assert not waiting.result()


@on_each_deployment
def test_a_memory_takes_as_much_as_its_creator_may_store(callers):
    wire, guest = callers("max_storage_bytes", 8000)
    roomy, small = Memory.create(wire), Memory.create(guest)
    roomy.grant("guest", "read", "write"), small.grant("default", "read", "write")
    roomy.seen_by(guest).remember(LONG)
    refused = small.seen_by(wire).refusal("POST", "/records", content=LONG)
    assert refused == (429, "quota_exhausted")


@pytest.mark.parametrize("deployment", ["cluster"])
def test_tasks_that_are_admitted_together_have_each_their_own_limit(callers):
    def submit(wire):
        return wire.submit(script(["sleep", 600]), background=True)

    wire, guest = callers("max_running_tasks", 2)
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(submit, [wire, guest] * 8))
    assert all(each.is_success for each in replies[::2])
    refused = [refusal(each) for each in replies[1::2] if each.is_error]
    assert refused == [(429, "rate_limited")] * 6


def test_no_code_reads_a_principals_limit_from_the_servers_settings():
    found = [
        f"{file}:{node.lineno}"
        for file in (ROOT / "runtime").rglob("*.py")
        if "settings.max_" in (source := file.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Attribute)
        and node.attr in Limits.model_fields
        and ast.unparse(node.value).endswith("settings")
    ]
    assert not found, "ask settings.limits_of(principal)"


def test_a_table_overrides_the_file_the_environment_and_flags(tmp_path, monkeypatch):
    file = tmp_path / "uhpkit.toml"
    file.write_text('max_memories = 3\n[principals."a.b"]\nmax_artifacts = 4\n')
    monkeypatch.setenv("UHPKIT_MAX_INPUT_FILES", "5")
    settings = load(file, {"max_artifacts": 6})
    own = settings.limits_of("a.b")
    assert (own.max_memories, own.max_artifacts, own.max_input_files) == (3, 4, 5)
    assert settings.limits_of("another").max_artifacts == 6


def test_no_principal_can_take_all_the_connections():
    settings = Settings(principals={"ann": {"max_open_readers": 9999}})
    lowered = server._within_file_limit(settings, max_files=200)  # noqa: SLF001
    assert lowered.limits_of("ann").max_open_readers == 75


@pytest.mark.parametrize(
    ("table", "message"),
    [
        *(
            ({name: 9999}, f"{name} applies before a request's principal is known")
            for name in sorted(
                Settings.model_fields.keys() - Limits.model_fields.keys()
            )
            if name.startswith("max_") and name != "max_vector_cache_bytes"
        ),
        ({"max_vector_cache_bytes": 1}, "a cache that all principals share"),
        ({"port": 1}, "port is no limit"),
        ({"max_token_per_day": 1}, "did you mean 'max_tokens_per_day'"),
        ({"max_tokens_per_day": 0}, "ann.max_tokens_per_day: .* greater than 0"),
        (7, "valid dictionary"),
    ],
)
def test_a_table_with_anything_else_is_refused_with_the_reason(table, message):
    with pytest.raises(ArgumentError, match=f"setting principals.*{message}"):
        uhpkit.create_app(principals={"ann": table})
