"""How an ACP agent's session goes on from one process to the next."""

import pytest

from tests.support.acp import acts, given, stand_in, with_notices
from tests.support.serving import wait_for
from tests.support.wire import text_of


@pytest.fixture(scope="module")
def wire(tmp_path_factory):
    folder, models = tmp_path_factory.mktemp("acp"), ["default", "large", "unknown"]
    with stand_in(folder, "resume", "systemPrompt", "models", models=models) as wire:
        yield wire


def after(response, **fields):
    return {"previous_response_id": response["id"], **fields}


@pytest.mark.parametrize("way", ["resume", "load"])
def test_a_session_continues_after_a_restart(tmp_path, way):
    with stand_in(tmp_path, way) as wire:
        first = wire.run("One")
    with stand_in(tmp_path, way) as wire:
        second, notices = with_notices(wire, "Two", **after(first))
    told = given(second)
    assert told["methods"] == ["initialize", f"session/{way}", "session/prompt"]
    assert told["sessionId"] == given(first)["sessionId"]
    assert (told["text"], notices) == ("Two", {})


@pytest.mark.parametrize("traits", [(), ("resume",), ("resume", "fragile")])
def test_history_goes_in_the_prompt_when_resuming_fails(tmp_path, traits):
    with stand_in(tmp_path, *traits) as wire:
        first = wire.run(acts(("say", "Ebb"), ["forget"]))
        second, notices = with_notices(wire, "Two", **after(first))
    assert '"assistant": "Ebb"' in given(second)["text"]
    assert list(notices) == ["uhpkit_session_restarted"]


def test_a_turn_that_was_cut_short_is_told_again_just_once(wire):
    first = wire.run(acts(("say", "Ebb"), ["hang"]), background=True)
    wait_for(lambda: text_of(wire.ok("GET", f"/v1/responses/{first['id']}")))
    wire.ok("POST", f"/v1/responses/{first['id']}/cancel")
    second = wire.run(acts(("tool", "a"), ("tool", "b")), **after(first, max_step=1))
    third = wire.run("Three", **after(second))
    told = given(third)
    assert "session/resume" in told["methods"]
    assert '"assistant": "Ebb' in told["text"] and '"cancelled"' in told["text"]
    assert '"status": "incomplete"' in told["text"]
    assert given(wire.run("Four", **after(third)))["text"] == "Four"


def test_history_that_the_caller_wrote_is_told_just_once(wire):
    def exchange(word):
        turns = [("user", "Say it"), ("assistant", word), ("user", "Go on")]
        return [{"role": role, "content": text} for role, text in turns]

    first = wire.run(exchange("Ebb"))
    assert '"assistant": "Ebb"' in given(first)["text"]
    text = given(wire.run(exchange("Flow"), **after(first)))["text"]
    assert '"assistant": "Flow"' in text and "Ebb" not in text


def test_deleting_a_response_does_not_make_the_agent_hear_all_again(wire):
    first = wire.run("One")
    second = wire.run("Two", **after(first))
    wire.ok("DELETE", f"/v1/responses/{second['id']}")
    assert given(wire.run("Three", **after(first)))["text"] == "Three"


def test_instructions_are_put_in_the_prompt_only_when_they_change(wire):
    first = wire.run("One", instructions="Be brief.")
    assert given(first)["systemPrompt"]["content"][0]["text"] == "Be brief."
    assert given(first)["text"] == "One"
    second = wire.run("Two", **after(first, instructions="Be brief."))
    assert given(second)["text"] == "Two"
    third = wire.run("Three", **after(second, instructions="Be kind."))
    assert "earlier turns:\nBe kind." in given(third)["text"]
    assert "no longer apply" in given(wire.run("Four", **after(third)))["text"]


def test_an_agent_with_no_system_prompt_gets_instructions_in_the_prompt(tmp_path):
    with stand_in(tmp_path) as wire:
        told = given(wire.run("One", instructions="Be brief."))
    assert "Be brief." in told["text"] and "systemPrompt" not in told


def test_each_task_has_its_own_model(wire):
    first = wire.run("One")
    second = wire.run("Two", **after(first, model="large"))
    third, notices = with_notices(wire, "Three", **after(second, model="default"))
    models = [given(each).get("model") for each in (first, second, third)]
    assert models == [None, "large", None]
    assert given(second)["configId"] == "brain"
    assert list(notices) == ["uhpkit_session_restarted"]


def test_a_model_that_the_agent_refuses_fails_the_task_and_spares_the_session(wire):
    first = wire.run("One")
    second = wire.run("Two", **after(first, model="unknown"))
    assert second["error"]["message"] == "The agent refused the model 'unknown'."
    third = wire.run("Three", **after(second, model="default"))
    assert given(third)["sessionId"] == given(first)["sessionId"]


def test_the_older_way_to_choose_a_model(tmp_path):
    with stand_in(tmp_path, "legacy", models=["large"]) as wire:
        assert given(wire.run("One"))["modelId"] == "large"


def test_an_agent_with_no_choice_of_model_is_reported(tmp_path):
    with stand_in(tmp_path, models=["large"]) as wire:
        response, notices = with_notices(wire, "One")
    assert response["status"] == "completed"
    assert list(notices) == ["uhpkit_model_ignored"]


def test_a_session_gets_a_title_so_that_no_model_is_asked_for_one(tmp_path):
    with stand_in(tmp_path, "title") as wire:
        told = given(wire.run("A private matter"))
    assert told["methods"][-2:] == ["session/set_title", "session/prompt"]
    assert "private" not in told["title"]


@pytest.mark.parametrize("trait", ["models", "legacy"])
def test_the_response_names_the_model_that_the_agent_chose(tmp_path, trait):  # TASK-4
    with stand_in(tmp_path, trait, models=["default", "large"]) as wire:
        assert wire.run("One")["model"] == "own"
        assert wire.run("One", model="large")["model"] == "large"
