"""What both frameworks' harnesses do: answers, tools, history, budgets and failures."""

import asyncio
import threading

import pydantic
import pytest

import uhpkit
from tests.system.frameworks.builders import OWN_INSTRUCTIONS
from tests.system.frameworks.model import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Call,
    Refusal,
    Reply,
)
from tests.system.frameworks.transcripts import results, transcript
from uhpkit import testing
from uhpkit_api import models

on_each_api = pytest.mark.usefixtures("on_each_api")


async def depth(port: str) -> str:
    """Tells how deep a port is."""
    return f"{len(port)} fathoms"


def sounding(port="Oslo"):
    return Call("depth", {"port": port})


def model_calls_in(response):
    usage = response.usage
    count = usage.input_tokens // INPUT_TOKENS
    counted = (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens)
    assert counted == (
        count * INPUT_TOKENS,
        count * OUTPUT_TOKENS,
        count * CACHED_TOKENS,
    )
    return count


@on_each_api
def test_a_task_streams_reasoning_text_tools_and_usage(framework, model):
    model.will(
        Reply("I will look.", sounding(), thought="Ports differ."),
        Reply("It is 4 fathoms, naïvely."),
    )
    with (
        testing.Server(framework.harness(depth)) as server,
        server.client.stream("How deep?", instructions="Be brief.") as stream,
    ):
        deltas = [e.delta for e in stream if e.type == "response.output_text.delta"]
        response = stream.final_response()
    assert deltas == [
        "I ",
        "will ",
        "look.",
        "It ",
        "is ",
        "4 ",
        "fathoms, ",
        "naïvely.",
    ]
    assert transcript(response) == [
        ("thinks", "Ports differ."),
        ("says", "I will look."),
        ("calls", "depth", {"port": "Oslo"}),
        ("gets", "4 fathoms"),
        ("says", "It is 4 fathoms, naïvely."),
    ]
    assert (response.status, response.model) == ("completed", "gpt-5.2")
    assert model_calls_in(response) == 2
    assert model.was_sent(OWN_INSTRUCTIONS) and model.was_sent("Be brief.")


@on_each_api
def test_a_later_turn_knows_earlier_tools_but_not_their_instructions(framework, model):
    model.will(Reply("", sounding(), thought="Hm."), Reply("Deep."), Reply("Yes."))
    with testing.Server(framework.harness(depth)) as server:
        chat = server.client.conversation()
        chat.run("How deep?", instructions="Be brief.")
        second = chat.run("Sure?")
    assert (second.output_text, model_calls_in(second)) == ("Yes.", 1)
    for text in (OWN_INSTRUCTIONS, "How deep?", "4 fathoms", "Deep.", "Sure?"):
        assert str(model.requests[-1]).count(text) == 1, text
    assert not model.was_sent("Be brief.")


def test_a_deleted_turn_is_forgotten_and_a_callers_own_is_told(framework, model):
    model.will(Reply("", sounding()), Reply("Deep."), Reply("Fine."), Reply("Yes."))
    written = [
        {"role": "user", "content": "Ahoy."},
        {"role": "assistant", "content": "Ahoy there."},
        {"role": "user", "content": "Well?"},
    ]
    with testing.Server(framework.harness(depth)) as server:
        chat = server.client.conversation()
        first = chat.run("How deep?")
        chat.run(written)
        server.client.delete_response(first.id)
        chat.run("Sure?")
    for text in (OWN_INSTRUCTIONS, "Ahoy.", "Ahoy there.", "Well?", "Fine."):
        assert str(model.requests[-1]).count(text) == 1, text
    assert not any(map(model.was_sent, ["How deep?", "fathoms", "Deep."]))


def test_sessions_that_run_together_stay_apart(framework, model):
    both_called = asyncio.Barrier(2)

    async def depth(port: str) -> str:
        await both_called.wait()
        return port

    async def run_both():
        async with testing.Server(framework.harness(depth)) as server:
            return await asyncio.gather(*map(server.async_client.run, ["One", "Two"]))

    model.will(
        Reply("", sounding("A")), Reply("", sounding("B")), *[Reply("Done.")] * 2
    )
    responses = asyncio.run(run_both())
    assert sorted(map(results, responses)) == [[("gets", "A")], [("gets", "B")]]
    assert [model_calls_in(each) for each in responses] == [2, 2]
    assert not any(
        model.was_sent("One", n) and model.was_sent("Two", n) for n in range(4)
    )


@on_each_api
def test_no_tool_runs_past_max_step_and_the_session_goes_on(framework, model):
    ran = []

    async def depth(port: str) -> str:
        ran.append(port)
        return f"sounded {port}"

    # So many words that the server falls behind the framework.
    model.will(
        Reply("", sounding("A"), sounding("B")),
        Reply("more " * 600, sounding("C")),
        Reply("Done."),
    )
    with testing.Server(framework.harness(depth)) as server:
        chat = server.client.conversation()
        stopped = chat.run("How deep?", max_step=1)
        assert chat.run("Go on.").status == "completed"
    assert stopped.incomplete_details.reason == "max_steps"
    assert sorted(ran) == ["A", "B"]
    assert transcript(stopped)[-1] == ("says", ("more " * 600).strip())
    assert model_calls_in(stopped) == 2
    assert model.was_sent("sounded A") and model.was_sent("sounded B")


def test_max_step_outranks_the_frameworks_default_limit(framework, model):
    steps = framework.default_model_calls + 1
    model.will(*(Reply("", sounding()) for _ in range(2 * steps - 1)), Reply("Done."))
    with testing.Server(framework.harness(depth)) as server:
        unasked = server.client.run("Sound.")
        asked = server.client.run("Sound.", max_step=steps)
    assert (unasked.status, model_calls_in(unasked)) == ("incomplete", steps - 1)
    assert (asked.status, len(results(asked))) == ("completed", steps)


def test_the_authors_limit_outranks_max_step(framework, model):
    model.will(Reply("", sounding()), Reply("", sounding()))
    harness = framework.harness(depth, **framework.limit(2))
    response = testing.run(harness, "Sound.", max_step=9)
    assert (response.status, model_calls_in(response)) == ("incomplete", 2)
    assert len(results(response)) == 2


def test_a_reply_cut_at_the_token_limit_is_incomplete(framework, model):
    model.will(Reply("It is", is_cut=True))
    response = testing.run(framework.harness(), "How deep?")
    assert response.incomplete_details.reason == "max_output_tokens"
    assert (response.output_text, model_calls_in(response)) == ("It is", 1)


@on_each_api
def test_cancelling_hangs_up_on_the_model_and_keeps_usage(framework, model):
    model.will(Reply("", sounding()), Reply("It is deep", hangs=True), Reply("Yes."))
    with testing.Server(framework.harness(depth)) as server:
        chat = server.client.conversation()
        with chat.stream("How deep?") as stream:
            next(stream.text())
            stream.cancel()
            response = stream.final_response()
        assert model.was_left.wait(20)
        assert chat.run("Sure?").output_text == "Yes."
    assert (response.status, model_calls_in(response)) == ("cancelled", 1)
    assert model.was_sent("4 fathoms")


def test_cancelling_stops_a_tool_and_leaves_nothing_running(framework, model):
    has_started, was_stopped = asyncio.Event(), threading.Event()

    async def depth(port: str) -> str:
        has_started.set()
        try:
            return await asyncio.Future()
        finally:
            was_stopped.set()

    async def cancel_and_go_on():
        async with testing.Server(framework.harness(depth)) as server:
            client = server.async_client
            started = await client.start("How deep?")
            await has_started.wait()
            assert (await client.cancel_response(started.id)).status == "cancelled"
            again = await client.run("Sure?", previous_response_id=started.id)
            assert was_stopped.is_set() and again.output_text == "Yes."
        assert asyncio.all_tasks() == {asyncio.current_task()}

    model.will(Reply("", sounding()), Reply("Yes."))
    asyncio.run(cancel_and_go_on())
    assert model.was_sent("How deep?")


def test_a_failed_tool_is_marked_and_the_agent_goes_on(framework, model):
    async def depth(port: str) -> str:
        raise framework.tool_failure("The line broke.")

    model.will(
        Reply("", sounding()), Reply("", Call("depth", {"prot": 1})), Reply("No.")
    )
    response = testing.run(framework.harness(depth), "How deep?")
    assert [kind for kind, _ in results(response)] == ["fails", "fails"]
    assert (response.status, response.output_text) == ("completed", "No.")


def test_a_tool_that_needs_approval_fails_the_task_unrun(framework, model):
    model.will(Reply("", sounding()))
    response = testing.run(framework.needing_approval(depth), "How deep?")
    assert response.status == "failed" and "approval" in response.error.message
    assert not results(response)


def test_a_disabled_tool_is_not_offered(framework, model):
    async def anchor() -> str:
        return "dropped"

    model.will(Reply("No."))
    with testing.Server(base := framework.harness(depth, anchor)) as server:
        body = models.HarnessCreate(name="a", base=base.name, disabled_tools=["depth"])
        harness = server.client.create_harness(body)
        server.client.run("How deep?", harness_id=harness.id)
    assert model.tool_names() == {"anchor"}


def test_a_structured_answer_is_json(framework, model):
    class Depth(pydantic.BaseModel):
        fathoms: int

    # One framework asks for it as a tool's arguments, and the other as text.
    harness = framework.harness(agent_options={"output_type": Depth})
    by_tool = Reply("", Call("final_result", {"fathoms": 4}))
    model.will(by_tool if harness.name == "pydantic-ai" else Reply('{"fathoms":4}'))
    assert transcript(testing.run(harness, "How deep?")) == [("says", '{"fathoms":4}')]


def test_a_providers_own_tool_shows_where_it_ran(framework, model):
    model.will(Reply("Deep.", search="depth of Oslo"))
    call, result, answer = transcript(testing.run(framework.harness(), "How deep?"))
    assert call[:2] == ("calls", "web_search") and "depth of Oslo" in str(call[2])
    assert (result[0], answer) == ("gets", ("says", "Deep."))


def test_callers_choose_among_the_authors_models(framework, model):
    choices = {name: framework.model(f"gpt-{name}") for name in ("large", "small")}
    model.will(Reply("A."), Reply("B."), Reply("C."))
    with testing.Server(framework.harness(models=choices)) as server:
        for name in (None, "small", "unlisted"):
            server.client.run("Hi", model=name)
    asked_for = [request["model"] for request in model.requests]
    assert asked_for == ["gpt-large", "gpt-small", "gpt-large"]


def test_another_frameworks_state_gives_way_to_text(framework, model, tmp_path):
    turn = uhpkit.Turn(prompt="Ahoy.", output_text="Ahoy there.", id="resp_1")
    task = uhpkit.Task("Well?", tmp_path, history=[turn], state=[3])

    async def updates():
        return [update async for update in framework.harness().run(task)]

    model.will(Reply("Fine."))
    assert asyncio.run(updates())
    assert model.was_sent("Ahoy there.")


@on_each_api
@pytest.mark.parametrize(
    ("status", "given", "is_in_stream", "code"),
    [
        (400, "context_length_exceeded", False, "uhpkit_context_length_exceeded"),
        (200, "context_length_exceeded", True, "uhpkit_context_length_exceeded"),
        (429, "rate_limit_exceeded", False, "rate_limited"),
        (200, "rate_limit_exceeded", True, "rate_limited"),
        (429, "insufficient_quota", False, "quota_exhausted"),
        (401, "invalid_api_key", False, "provider_error"),
    ],
)
def test_a_providers_refusal_has_its_code_and_none_of_its_words(
    framework, model, caplog, status, given, is_in_stream, code
):
    model.will(Reply("", sounding()), Refusal(status, given, "org-7 no", is_in_stream))
    model.will(Reply("Yes."))
    with testing.Server(framework.harness(depth)) as server:
        chat = server.client.conversation()
        response = chat.run("How deep?")
        chat.run("Try again.")
    assert (response.error.code, model_calls_in(response)) == (code, 1)
    assert "org-7" not in response.model_dump_json() and "org-7" in caplog.text
    assert model.was_sent("4 fathoms")


def test_an_unexpected_error_reaches_the_author(framework, model):
    model.will(Refusal(404, "model_not_found", "There is no such model."))
    with pytest.raises(Exception, match="There is no such model"):
        testing.run(framework.harness(), "Hi")
