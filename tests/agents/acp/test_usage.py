"""Usage is exact or null (TASK-7), whatever an agent counts and however its turn ends."""

import pytest

from tests.support.acp import as_every_preset, call, chunk
from tests.support.serving import wait_for
from tests.support.wire import text_of

COUNTS = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}
ANSWER = "end", {"usage": COUNTS}
CLAUDES_SUBAGENT = call(
    "p", status="completed", _meta={"claudeCode": {"toolName": "Agent"}}
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with as_every_preset(tmp_path_factory.mktemp("acp"), "resume") as run:
        yield run


def tokens(response):
    usage = response["usage"]
    return usage and (usage["input_tokens"], usage["output_tokens"])


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({}, (10, 5)),
        ({"cachedReadTokens": 4, "thoughtTokens": 3}, (10, 5)),
        ({"totalTokens": 21, "cachedReadTokens": 4, "cachedWriteTokens": 2}, (16, 5)),
        ({"totalTokens": 22, "cachedReadTokens": 4, "thoughtTokens": 3}, (14, 8)),
        ({"totalTokens": 475_000, "inputTokens": 0, "outputTokens": 0}, None),
        ({"totalTokens": 0, "inputTokens": 0, "outputTokens": 0}, None),
        ({"totalTokens": 14}, None),
        ({"inputTokens": None}, None),
        ({"inputTokens": "10"}, None),
        ({"inputTokens": -10, "outputTokens": 25}, None),
    ],
)
def test_each_token_counts_once_or_none_does(run, counts, expected):
    response = run("acp", ("end", {"usage": COUNTS | counts}))
    assert (response["status"], tokens(response)) == ("completed", expected)
    if expected:
        assert response["usage"].get("cache_read_tokens") == counts.get(
            "cachedReadTokens"
        )


@pytest.mark.parametrize(("inputs", "expected"), [(0, None), (10, (10, 0))])
def test_the_total_of_codex_on_a_full_context_is_not_usage(run, inputs, expected):
    counts = {"totalTokens": 475_000, "inputTokens": inputs, "outputTokens": 0}
    assert tokens(run("codex", ("end", {"usage": counts}))) == expected


def test_updates_for_each_model_call_replace_the_answers_figures(run):
    one = "update", "token_usage", {"usage": COUNTS}
    assert tokens(run("acp", one, one, ANSWER)) == (20, 10)
    assert tokens(run("acp", one, ("die", "Out of memory."))) == (10, 5)


@pytest.mark.parametrize("base", ["acp", "codex"])
def test_figures_that_leave_out_a_subagent_are_not_given(run, base):
    subagent = "update", "subagent_update", {"sessionId": "child"}
    assert tokens(run(base, subagent, ANSWER)) is None


def claudes_total(calls):
    """The raw result in which Claude counts its whole session, here over two models."""
    by_model = {
        "large": {"inputTokens": 10 * calls - 10, "outputTokens": 5 * calls - 5},
        "small": {"inputTokens": 10, "outputTokens": 5},
    }
    return "notify", "_claude/sdkMessage", {"message": {"modelUsage": by_model}}


def test_claudes_subagents_count_in_their_own_turn(run):
    def then(response, *steps):
        return run("claude", *steps, previous_response_id=response["id"])

    first = run("claude", CLAUDES_SUBAGENT, claudes_total(7), ANSWER)
    second = then(first, CLAUDES_SUBAGENT, claudes_total(10), ANSWER)
    failed = then(second, claudes_total(12), ("fail", -32603, "Overloaded."))
    assert [tokens(each) for each in (first, second, failed)] == [
        (70, 35),
        (30, 15),
        (20, 10),
    ]
    # It was killed, so the total from which it resumes is not known.
    unsure = then(failed, CLAUDES_SUBAGENT, claudes_total(13), ANSWER)
    known = then(unsure, CLAUDES_SUBAGENT, claudes_total(15), ANSWER)
    reset = then(known, claudes_total(1), ANSWER)
    assert [tokens(each) for each in (unsure, known, reset)] == [
        None,
        (20, 10),
        (10, 5),
    ]


def opencode_stores(**fields):
    """A step that adds a model call to opencode's database."""
    counts = {
        "input": 10,
        "output": 4,
        "reasoning": 1,
        "cache": {"read": 2, "write": 0},
    }
    message = {"role": "assistant", "tokens": counts, **fields}
    code = f"""
import json, pathlib, sqlite3, time
folder = pathlib.Path.home() / ".local/share/opencode"
folder.mkdir(parents=True, exist_ok=True)
with sqlite3.connect(folder / "opencode.db") as database:
    database.execute("CREATE TABLE IF NOT EXISTS message (time_created, data)")
    row = time.time() * 1000, json.dumps({message!r})
    database.execute("INSERT INTO message VALUES (?, ?)", row)
"""
    return "run", code


def test_opencodes_database_has_what_its_answer_lacks(run):
    first = run("opencode", opencode_stores(), opencode_stores(finish="stop"), ANSWER)
    assert (first["status"], tokens(first)) == ("completed", (24, 10))
    cut = run(
        "opencode", opencode_stores(finish="length"), previous_response_id=first["id"]
    )
    assert cut["incomplete_details"] == {"reason": "max_output_tokens"}
    assert tokens(cut) == (12, 5)
    refusal = opencode_stores(error={"data": {"statusCode": 429}})
    failed = run("opencode", refusal, ("fail", -32603, "Slow down."))
    assert failed["error"]["code"] == "rate_limited"


def test_without_its_database_opencode_has_no_usage(run, caplog):
    response = run("opencode", ANSWER)
    assert (response["status"], tokens(response)) == ("completed", None)
    assert "gave no usage" in caplog.text


def test_usage_survives_a_cancel(run):
    response = run("acp", chunk("So far"), ANSWER, ["await_cancel"], background=True)
    path = f"/v1/responses/{response['id']}"
    wait_for(lambda: text_of(run.wire.ok("GET", path)))
    cancelled = run.wire.ok("POST", f"{path}/cancel")
    assert (cancelled["status"], tokens(cancelled)) == ("cancelled", (10, 5))


def test_usage_survives_a_timeout(run):
    response = run("acp", ANSWER, ["await_cancel"], timeout_seconds=3)
    assert response["incomplete_details"] == {"reason": "timeout"}
    assert tokens(response) == (10, 5)


def test_usage_survives_max_step(run):
    response = run("acp", ("tool", "first"), ("tool", "second"), ANSWER, max_step=1)
    assert response["incomplete_details"] == {"reason": "max_steps"}
    assert tokens(response) == (10, 5)


def test_an_agent_that_would_report_nothing_gets_no_time_for_more_steps(run, caplog):
    steps = call("a", status="completed"), call("b", status="in_progress")
    more = call("c", status="completed")
    response = run("opencode", *steps, ["await_cancel"], more, ANSWER, max_step=1)
    assert response["incomplete_details"] == {"reason": "max_steps"}
    assert [item["call_id"] for item in response["output"]] == ["a", "a", "b"]
    assert (tokens(response), caplog.text) == (None, "")
