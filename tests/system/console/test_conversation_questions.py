"""Answering an agent's questions."""

import pytest
from playwright.sync_api import expect

import uhpkit
from tests.support.scripted import script
from tests.system.console.chat import Chat, turns


@pytest.mark.parametrize(
    ("question", "label", "value"),
    [
        ({"kind": "choice", "options": {"r": "Red", "b": "Blue"}}, "Blue", "(b)"),
        ({"kind": "confirm"}, "No", "My answer: No"),
    ],
    ids=["choice", "confirm"],
)
def test_an_option_is_chosen_even_after_a_reload(page, wire, question, label, value):
    chat = Chat(page, wire.base_url)
    chat.say(script(["ask", {"prompt": "Which?", **question}]), "incomplete")
    expect(chat.reply.get_by_text("Which?")).to_have_count(1)
    expect(page.get_by_role("group", name="Which?")).to_be_focused()
    expect(chat.box).to_be_hidden()
    page.reload()
    chat.button(label).click()

    expect(chat.text).to_contain_text(value)
    for _ in ("live", "reloaded"):
        expect(chat.turns.last.locator(".bubble")).to_have_text(label)
        expect(chat.button(label)).to_have_count(0)
        expect(chat.box).to_be_focused()
        page.reload()


def test_a_refused_answer_can_be_corrected(page, wire, problems):
    problems.allow("status of 422")
    chat = Chat(page, wire.base_url)
    chat.say(script(["ask", {"prompt": "Your name?"}]), "incomplete")
    answer = page.get_by_label("Your answer")
    expect(answer).to_be_focused()
    answer.fill(" ")
    answer.press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    answer.fill("Ann")
    answer.press("Enter")
    expect(chat.text).to_contain_text("My answer: Ann")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_secret_is_masked_and_never_kept(page, start):
    received, held = [], []

    async def agent(task):
        if task.answer is None:
            yield uhpkit.Ask("The key?", kind="secret")
        else:
            received.append(task.answer.value)
            yield uhpkit.Text("Thanks.")

    chat = Chat(page, start(agent).base_url)
    chat.say("deploy", "incomplete")
    secret = page.get_by_label("Secret", exact=True)
    expect(secret).to_have_attribute("type", "password")
    page.route("**/v1/responses", lambda route: held.append(route))
    secret.fill("hunter2-xyz")
    with page.expect_request("**/v1/responses"):
        secret.press("Enter")
    expect(chat.reply).to_contain_text("Sending")
    expect(secret).to_have_value("")
    assert "hunter2" not in chat.stored() + page.content()

    held[0].continue_()
    for _ in ("live", "reloaded"):
        expect(chat.text).to_have_text("Thanks.")
        expect(chat.turns.last).to_contain_text("Answered with a secret")
        assert "hunter2" not in chat.stored() + page.content()
        page.reload()
    assert received == ["hunter2-xyz"]


def test_a_question_can_be_passed_over(page, wire):
    chat = Chat(page, wire.base_url)
    chat.say(script(["ask", {"prompt": "Sure?", "kind": "confirm"}]), "incomplete")
    chat.button("Write something else").click()
    chat.say("never mind")
    expect(chat.button("Yes")).to_have_count(0)
    assert turns(wire, chat.session_id)[-1]["user"] == "never mind"


def test_an_expired_question_takes_no_answer(page, wire):
    chat = Chat(page, wire.base_url)
    chat.say(script(["ask", {"prompt": "Quick?", "expires_in": 600}]), "incomplete")
    expect(chat.reply).to_contain_text("Answer by")
    page.clock.set_fixed_time(page.evaluate("Date.now() / 1000") + 3600)
    page.reload()
    expect(chat.reply).to_contain_text("The time to answer has passed.")
    expect(page.get_by_label("Your answer")).to_have_count(0)
    expect(chat.box).to_be_visible()


def test_a_question_does_not_catch_what_was_being_typed(page, wire, tmp_path):
    gate = tmp_path / "gate"
    chat = Chat(page, wire.base_url)
    chat.send(script(["await_file", str(gate)], ["ask", {"prompt": "Your name?"}]))
    expect(chat.reply).to_contain_text("Working")
    page.keyboard.type("and then")
    gate.touch()
    expect(page.get_by_role("group", name="Your name?")).to_be_focused()
    page.keyboard.type(" more")
    expect(page.get_by_label("Your answer")).to_have_value("")
    chat.button("Write something else").click()
    expect(chat.box).to_have_value("and then")
