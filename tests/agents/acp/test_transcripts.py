"""The shapes in which real agents report their work, played by the stand-in."""

import json

import pytest

from tests.support.acp import as_every_preset, call, chunk, given, progress, words
from tests.support.wire import text_of

CHILD = "s:subagent:1"
SPAWN = (
    ("update", "subagent_update", {"sessionId": CHILD}),
    (
        "update",
        "session_message",
        {"messageId": "m", "recipientSessionId": CHILD, "content": [words("Help")]},
    ),
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with as_every_preset(tmp_path_factory.mktemp("acp")) as run:
        yield run


def items(response, kind):
    return [item for item in response["output"] if item["type"] == kind]


def calls(response):
    found = items(response, "function_call")
    return [(each["name"], json.loads(each["arguments"])) for each in found]


def results(response):
    found = items(response, "function_call_output")
    return [(each["status"], each["output"]) for each in found]


def content(text):
    return [{"type": "content", "content": words(text)}]


def in_child(step):
    _, kind, fields = step
    params = {"sessionId": CHILD, "update": {"sessionUpdate": kind, **fields}}
    return "notify", "session/update", params


def test_a_changed_message_id_starts_a_new_message(run):
    response = run("acp", chunk("I will ", "a"), chunk("look.", "a"), chunk("42", "b"))
    texts = [each["content"][0]["text"] for each in items(response, "message")]
    assert texts == ["I will look.", "42"]


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (
            {"result": {"content": [words("High."), {"type": "image", "data": "AA"}]}},
            ("completed", "High.\n[image]"),
        ),
        (
            {"result": {"content": [], "structuredContent": {"metres": 4}}},
            ("completed", '{"metres": 4}'),
        ),
        ({"result": None, "error": {"message": "No port."}}, ("failed", "No port.")),
    ],
)
def test_an_mcp_call_of_codex_is_unwrapped(run, outcome, expected):
    wrapped = {"server": "pier", "tool": "tide", "arguments": {"port": "Leith"}}
    fields = {"title": "pier: tide", "kind": "execute", "status": "in_progress"}
    response = run(
        "acp",
        call("a", **fields, rawInput=wrapped, _meta={"is_mcp_tool_call": True}),
        progress("a", status=expected[0], rawOutput=outcome),
    )
    assert calls(response) == [("mcp__pier__tide", {"port": "Leith"})]
    assert results(response) == [expected]


PRINTED = {"terminal_output_delta": {"data": "partial\n"}}
EXITED = ("failed", "partial\nThe command exited with status 3.")


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        (
            {
                "status": "failed",
                "_meta": PRINTED | {"terminal_exit": {"exit_code": 3}},
            },
            EXITED,
        ),
        ({"status": "failed", "_meta": PRINTED, "rawOutput": {"exit_code": 3}}, EXITED),
        (
            {"content": content("partial"), "rawOutput": {"metadata": {"exit": 3}}},
            EXITED,
        ),
        (
            {"content": content("partial"), "rawOutput": {"metadata": {"exit": None}}},
            ("failed", "partial\nThe command was stopped."),
        ),
        (
            {"_meta": {"terminal_exit": {"exit_code": None, "signal": "SIGKILL"}}},
            ("failed", "The command was ended by the signal SIGKILL."),
        ),
        (
            {
                "status": "failed",
                "rawOutput": "Exit code 3",
                "content": content("```\nExit code 3\n```"),
            },
            ("failed", "Exit code 3"),
        ),
        (
            {"_meta": PRINTED | {"terminal_exit": {"exit_code": 0}}},
            ("completed", "partial\n"),
        ),
        ({"rawOutput": {"exit_code": 0}}, ("completed", "")),
    ],
)
def test_how_a_command_ended_is_recorded(run, ending, expected):
    ended = progress("a", **{"status": "completed"} | ending)
    assert results(run("acp", call("a", status="in_progress"), ended)) == [expected]


def edit(old, new, status="completed"):
    diff = {"type": "diff", "path": "/w/a.txt", "oldText": old, "newText": new}
    fields = {"title": "Editing files", "kind": "edit", "content": [diff]}
    return call("a", status="in_progress", **fields), progress("a", status=status)


def test_an_edit_shows_its_diff(run):
    same = "".join(f"{n}\n" for n in range(2000))
    response = run("codex", *edit(f"{same}ebb\nend\n", f"{same}flöw\nend\n"))
    assert calls(response) == [
        ("apply_patch", {"title": "Editing files", "paths": ["/w/a.txt"]})
    ]
    diff = "--- /w/a.txt\n+++ /w/a.txt\n@@\n 1997\n 1998\n 1999\n-ebb\n+flöw\n end"
    assert results(response) == [("completed", diff)]


def test_a_new_file_and_a_vast_change_show_all_their_lines(run):
    [(_, new)] = results(run("acp", *edit(None, "a\fb\n")))
    assert new == "--- /dev/null\n+++ /w/a.txt\n@@\n+a\fb"
    [(_, vast)] = results(run("acp", *edit("a\n" * 5000, "b\n" * 5000)))
    assert (vast.count("\n-a"), vast.count("\n+b")) == (5000, 5000)


def test_an_edit_that_failed_shows_no_diff(run):
    assert results(run("acp", *edit("a", "b", "failed"))) == [
        ("failed", "The tool failed.")
    ]


def test_the_name_of_a_tool_of_gemini_is_in_its_id(run):
    step = call("run_shell_command__1", title="ls", kind="execute", status="completed")
    assert calls(run("gemini", step)) == [("run_shell_command", {"title": "ls"})]


def test_a_plan_goes_into_the_reasoning_and_is_no_step(run):
    entries = [
        {"content": status.title(), "status": status, "priority": "low"}
        for status in ("completed", "in_progress", "pending")
    ]
    thoughts = [
        ("update", "agent_thought_chunk", {"content": words(t)})
        for t in ("\n\n", "Hm.")
    ]
    plan = "update", "plan", {"entries": entries}
    round_ = (
        call("a", status="in_progress"),
        call("b"),
        plan,
        progress("b", status="failed"),
    )
    response = run("acp", *thoughts, plan, *round_, max_step=1)
    checklist = "Plan:\n- [x] Completed\n- [~] In_Progress\n- [ ] Pending\n"
    texts = [each["summary"][0]["text"] for each in items(response, "reasoning")]
    assert (response["status"], texts) == (
        "completed",
        [f"Hm.\n\n{checklist}", checklist],
    )


def test_a_call_that_began_past_max_step_is_recorded_with_its_result(run):
    response = run(
        "acp",
        call("a", status="completed", rawOutput="first"),
        call("b", status="in_progress"),
        ["await_cancel"],
        progress("b", status="completed", rawOutput="second"),
        call("never"),
        call(
            "refused",
            status="failed",
            _meta={"claudeCode": {"nonExecutionKind": "user"}},
        ),
        chunk("Too late."),
        max_step=1,
    )
    assert response["incomplete_details"] == {"reason": "max_steps"}
    assert results(response) == [("completed", "first"), ("completed", "second")]
    assert (len(calls(response)), text_of(response)) == (2, "")


def test_a_subagents_calls_are_shown_and_its_words_are_not(run):
    steps = call("a", status="completed"), chunk("Helped.")
    response = run("acp", *SPAWN, *map(in_child, steps), steps[0], chunk("Done."))
    assert [name for name, _ in calls(response)] == ["subagent", "look", "look"]
    assert (calls(response)[0][1], text_of(response)) == ({"message": "Help"}, "Done.")
    assert "subagents" in given(run("codex"))["clientCapabilities"]


@pytest.mark.parametrize(
    "steps",
    [
        [*SPAWN, in_child(call("a", status="in_progress"))],
        [
            call("p", title="Agent"),
            call(
                "a",
                status="in_progress",
                _meta={"claudeCode": {"parentToolUseId": "p"}},
            ),
        ],
    ],
)
def test_a_subagents_calls_are_steps(run, steps):  # TASK-10
    assert run("acp", *steps, max_step=1)["incomplete_details"] == {
        "reason": "max_steps"
    }
    assert run("acp", *steps, max_step=2)["status"] == "completed"


@pytest.mark.parametrize(
    "step",
    [
        ("update", "usage_update", {"_meta": {"_claude/model": "large"}}),
        ("update", "token_usage", {"model": "large"}),
        (
            "end",
            {
                "_meta": {
                    "quota": {"model_usage": [{"model": "auto"}, {"model": "large"}]}
                }
            },
        ),
    ],
)
def test_a_model_that_is_named_during_the_turn_is_the_responses(run, step):
    assert run("acp", step)["model"] == "large"


def test_updates_of_the_wrong_shape_are_skipped(run):
    kinds = (
        "tool_call",
        "plan",
        "session_message",
        "token_usage",
        "agent_message_chunk",
    )
    steps = [
        ("update", kind, {"_meta": 1, "usage": [], "entries": 1}) for kind in kinds
    ]
    steps += [("notify", "session/update", each) for each in (None, [], {"update": 1})]
    response = run("acp", *steps, chunk("Done."))
    assert (response["status"], text_of(response)) == ("completed", "Done.")
