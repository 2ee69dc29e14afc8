"""What only one of the frameworks has."""

import asyncio
import json

import agents
import pydantic_ai
import pytest

import uhpkit
from tests.system.frameworks.builders import OpenAiAgents, PydanticAi
from tests.system.frameworks.model import Call, Refusal, Reply
from tests.system.frameworks.run_scenarios import depth, model_calls_in, sounding
from tests.system.frameworks.transcripts import results, transcript
from uhpkit import testing


@pytest.fixture
def sdk(model):
    return OpenAiAgents(model.url, "responses")


@pytest.fixture
def pydantic(model):
    return PydanticAi(model.url, "responses")


def test_each_function_refuses_the_other_frameworks_agent():
    with pytest.raises(uhpkit.ArgumentError, match="expected a pydantic_ai.Agent"):
        uhpkit.pydantic_ai_harness(agents.Agent(name="Sailor"))
    with pytest.raises(uhpkit.ArgumentError, match="expected an agents.Agent"):
        uhpkit.openai_agents_harness(pydantic_ai.Agent())


def test_pydantic_tools_get_the_authors_deps(pydantic, model):
    async def team(context: pydantic_ai.RunContext[str]) -> str:
        return context.deps

    model.will(Reply("", Call("team")), Reply("Done."))
    harness = pydantic.harness(team, deps=lambda task: task.metadata["team"])
    response = testing.run(harness, "Who?", metadata={"team": "blue"})
    assert results(response) == [("gets", "blue")]


def test_a_pydantic_tools_exception_fails_the_task_and_keeps_usage(pydantic, model):
    async def depth(port: str) -> str:
        raise KeyError("private")

    model.will(Reply("", sounding()))
    with pytest.raises(KeyError), testing.Server(pydantic.harness(depth)) as server:
        response = server.client.run("How deep?")
    assert (response.status, model_calls_in(response)) == ("failed", 1)
    assert "private" not in response.model_dump_json()


def test_a_pydantic_retry_is_a_message_of_its_own(pydantic, model):
    agent = pydantic_ai.Agent(pydantic.model())

    @agent.output_validator
    def is_a_number(text: str) -> str:
        if not text.isdigit():
            raise pydantic_ai.ModelRetry("Use digits.")
        return text

    model.will(Reply("Four"), Reply("4"))
    response = testing.run(uhpkit.pydantic_ai_harness(agent), "How deep?")
    assert transcript(response) == [("says", "Four"), ("says", "4")]


def test_a_pydantic_agents_own_event_handler_still_runs(pydantic, model):
    seen = []

    async def handler(context, events):
        seen.extend([event async for event in events])

    class Watched(pydantic_ai.Agent):
        event_stream_handler = staticmethod(handler)

    model.will(Reply("Ahoy."))
    harness = uhpkit.pydantic_ai_harness(Watched(pydantic.model()))
    assert testing.run(harness, "Hi").output_text == "Ahoy." and seen


ASKED = {"parts": [{"content": "Ahoy.", "part_kind": "user-prompt"}], "kind": "request"}
TOLD = {"parts": [{"content": "As saved.", "part_kind": "text"}], "kind": "response"}


@pytest.mark.parametrize(
    ("kind", "key", "saved", "expected"),
    [
        (PydanticAi, "pydantic-ai", [ASKED, TOLD], "As saved."),
        (PydanticAi, "pydantic-ai", [{"kind": "of a later version"}], "As text."),
        (
            OpenAiAgents,
            "openai-agents",
            [{"role": "assistant", "content": "As saved."}],
            "As saved.",
        ),
    ],
)
def test_a_stored_state_keeps_opening(model, tmp_path, kind, key, saved, expected):
    turn = uhpkit.Turn(prompt="Ahoy.", output_text="As text.", id="resp_1")
    state = {key: {"resp_1": json.dumps(saved)}}
    task = uhpkit.Task("Well?", tmp_path, history=[turn], state=state)

    async def updates():
        return [each async for each in kind(model.url, "chat").harness().run(task)]

    model.will(Reply("Fine."))
    asyncio.run(updates())
    assert model.was_sent(expected)


def test_a_handoff_is_shown_and_keeps_the_callers_instructions(sdk, model):
    pilot = agents.Agent(name="Pilot", model=sdk.model(), instructions="Steer.")
    model.will(Reply("", Call("transfer_to_pilot")), Reply("Port."), Reply("Yes."))
    with testing.Server(sdk.harness(agent_options={"handoffs": [pilot]})) as server:
        chat = server.client.conversation()
        call, _, answer = transcript(chat.run("Which way?", instructions="Be brief."))
        assert model.requests[-1]["instructions"] == "Steer.\n\nBe brief."
        assert chat.run("Sure?").status == "completed"
    assert (call, answer) == (("calls", "transfer_to_pilot", {}), ("says", "Port."))


def test_an_agent_that_is_a_tool_counts_in_usage(sdk, model):
    pilot = agents.Agent(name="Pilot", model=sdk.model()).as_tool("pilot", "Steers.")
    model.will(
        Reply("", Call("pilot", {"input": "Way?"})), Reply("Port."), Reply("So.")
    )
    response = testing.run(sdk.harness(pilot), "Which way?")
    assert (results(response), model_calls_in(response)) == ([("gets", "Port.")], 3)


def test_an_agent_that_is_a_tool_is_marked_when_it_fails(sdk, model):
    pilot = agents.Agent(name="Pilot", model=sdk.model()).as_tool("pilot", "Steers.")
    model.will(
        Reply("", Call("pilot", {"input": "Way?"})), Refusal(500, ""), Reply("So.")
    )
    [(kind, _)] = results(testing.run(sdk.harness(pilot), "Which way?"))
    assert kind == "fails"


def test_a_tools_output_can_be_the_answer(sdk, model):
    model.will(Reply("", sounding()))
    harness = sdk.harness(
        depth, agent_options={"tool_use_behavior": "stop_on_first_tool"}
    )
    assert testing.run(harness, "How deep?").output_text == "4 fathoms"


def test_a_guardrail_fails_the_task(sdk, model):
    @agents.input_guardrail(run_in_parallel=False)
    def refuse(context, agent, input):
        return agents.GuardrailFunctionOutput("private", tripwire_triggered=True)

    response = testing.run(
        sdk.harness(agent_options={"input_guardrails": [refuse]}), "Hi"
    )
    assert response.error.message == "A guardrail of the agent stopped the task."
    assert not model.requests


def test_the_authors_context_and_callbacks_are_kept(sdk, model):
    async def depth(run: agents.RunContextWrapper[str], port: str) -> str:
        raise KeyError(run.context)

    def shout(data):
        given = data.model_data
        return agents.run.ModelInputData(given.input, given.instructions.upper())

    config = agents.RunConfig(
        call_model_input_filter=shout,
        tool_error_formatter=lambda failure: f"No chart for {failure.error}.",
    )
    harness = sdk.harness(depth, context=lambda task: task.principal, run_config=config)
    model.will(Reply("", sounding()), Reply("No."))
    response = testing.run(harness, "How deep?", instructions="Be brief.")
    assert results(response) == [("fails", "No chart for 'default'.")]
    assert model.was_sent("BE BRIEF.")
