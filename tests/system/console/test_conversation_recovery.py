"""Reloads, lost connections and restarts lose no text, and run nothing twice."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.scripted import Gate, script
from tests.support.servers import start_server
from tests.system.console.chat import Chat, network_to, session_of, sessions, turns


def numbers(count):
    return "".join(f"{number} " for number in range(count))


def counting_between(*gates):
    """Count to 50 before each gate. The task is still running after the last count."""
    steps = [[["count", 50, 0], ["await_file", str(gate)]] for gate in gates]
    return script(*(step for pair in steps for step in pair))


def lose_the_answer(route):
    route.fetch()
    route.abort()


def test_a_reload_picks_a_running_task_up(page, wire, tmp_path):
    gates = tmp_path / "first", tmp_path / "second"
    chat = Chat(page, wire.base_url)
    chat.send(counting_between(*gates))
    expect(chat.text).to_have_text(numbers(50))
    chat.box.fill("my next thought")
    page.reload()
    expect(chat.text).to_have_text(numbers(50))
    expect(chat.box).to_have_value("my next thought")
    gates[0].touch()
    expect(chat.text).to_have_text(numbers(50) * 2)
    chat.button("Stop").click()
    chat.wait_for("cancelled")
    expect(chat.turns).to_have_count(1)


def test_a_lost_connection_goes_on_from_the_last_event(page, wire, tmp_path, problems):
    problems.allow("net::ERR_")
    gates = tmp_path / "first", tmp_path / "second"
    with network_to(wire) as network:
        chat = Chat(page, network.url)
        chat.send(counting_between(*gates))
        expect(chat.text).to_have_text(numbers(50))
        network.cut()
        expect(chat.reply).to_contain_text("Reconnecting")
        gates[0].touch()
        network.connect(wire)
        expect(chat.text).to_have_text(numbers(50) * 2)
        expect(chat.reply).to_contain_text("Working")
        gates[1].touch()
        chat.wait_for("completed")


def test_a_connection_that_goes_silent_is_replaced(page, wire, tmp_path):
    gates = tmp_path / "first", tmp_path / "second"
    page.clock.install()
    chat = Chat(page, wire.base_url)
    chat.send(counting_between(*gates))
    expect(chat.text).to_have_text(numbers(50))
    with page.expect_request(lambda it: "starting_after=" in it.url):
        page.clock.fast_forward(41_000)
    gates[0].touch()
    expect(chat.text).to_have_text(numbers(50) * 2)


def test_a_send_whose_answer_was_lost_runs_once(page, start, problems):
    problems.allow("net::ERR_")
    gate = Gate()
    gate.set()
    chat = Chat(page, start(gate.agent).base_url)
    page.route("**/v1/responses", lose_the_answer, times=2)
    chat.say("once")
    expect(chat.text).to_have_text("once")
    assert gate.runs == 1


@pytest.mark.parametrize("earlier", [0, 1], ids=["first turn", "later turn"])
def test_a_reload_before_the_answer_runs_it_once(page, wire, problems, earlier):
    problems.allow("net::ERR_")
    chat = Chat(page, wire.base_url, session_of(wire.run("old")) if earlier else "")
    page.route("**/v1/responses", lose_the_answer)
    chat.send("once")
    expect(chat.reply).to_contain_text("Trying again")
    page.goto("about:blank")
    page.unroute_all(behavior="ignoreErrors")
    with page.expect_response("**/v1/responses"):
        page.go_back()

    expect(chat.text).to_have_text("once")
    expect(chat.turns).to_have_count(earlier + 1)
    [session] = sessions(wire)
    assert len(turns(wire, session["id"])) == earlier + 1


def test_a_message_that_was_given_up_and_sent_again_runs_once(page, wire, problems):
    problems.allow("net::ERR_")
    chat = Chat(page, wire.base_url)
    page.route("**/v1/responses", lose_the_answer)
    chat.send("once")
    expect(chat.reply).to_contain_text("Trying again")
    chat.button("Stop").click()
    expect(chat.box).to_have_value("once")
    page.unroute_all(behavior="ignoreErrors")
    chat.button("Send").click()
    chat.wait_for("completed")
    assert len(sessions(wire)) == 1


def test_a_session_that_went_on_elsewhere_is_shown_and_the_message_kept(
    page, wire, problems
):
    problems.allow("status of 409")
    first = wire.run("first")
    chat = Chat(page, wire.base_url, session_of(first))
    expect(chat.box).to_be_visible()
    busy = script(["text", "from elsewhere"], ["sleep", 600])
    wire.run(busy, previous_response_id=first["id"], background=True)
    chat.send("mine")
    expect(chat.text).to_have_text("from elsewhere")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(chat.box).to_have_value("mine")


def test_a_task_that_a_restart_interrupted_is_resumed(page, data_dir, problems):
    problems.allow("net::ERR_", "status of 503")
    with ExitStack() as first_server, ExitStack() as stack:
        wire = start_server(first_server, data_dir)
        network = stack.enter_context(network_to(wire))
        chat = Chat(page, network.url)
        chat.send(script(["text", "half"], ["sleep", 600]))
        expect(chat.text).to_have_text("half")
        network.cut()
        first_server.close()
        wire = start_server(stack, data_dir)
        network.connect(wire)

        expect(chat.reply).to_contain_text("The task was interrupted.")
        expect(chat.text).to_have_text("half")
        page.get_by_label("A note for the agent").fill("Skip the tests.")
        chat.button("Resume").click()
        chat.wait_for("completed")
        expect(chat.text).to_contain_text("Skip the tests.")
        expect(chat.button("Resume")).to_have_count(0)
        page.reload()
        expect(chat.turns.last).to_contain_text("Resumed the task")
        page.close()
