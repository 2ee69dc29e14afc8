"""Long streams and long sessions are shown whole, and leave scrolling to the person.

`scripts/bench_console.py` measures how smoothly.
"""

import asyncio
import queue

from playwright.sync_api import expect

import uhpkit
from tests.support.scripted import script
from tests.system.console.chat import Chat, session_of

DISTANCE = "it => it.scrollHeight - it.scrollTop - it.clientHeight"
TWO_FRAMES = "new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))"


class Dictation(queue.SimpleQueue):
    """A harness that says each text that it is given, until it is given None."""

    async def agent(self, task):
        while True:
            if self.empty():
                await asyncio.sleep(0.01)
            elif (text := self.get()) is None:
                return
            else:
                yield uhpkit.Text(text)


def test_20_000_deltas_are_all_shown_with_few_requests(page, wire):
    requests = []
    chat = Chat(page, wire.base_url)
    expect(chat.box).to_be_visible()
    page.on("request", lambda request: requests.append(request.url))
    chat.say(script(["count", 20_000, 0]))
    assert chat.text.text_content() == "".join(f"{n} " for n in range(20_000))
    assert len(requests) < 15


def test_whole_sections_are_rendered_while_the_rest_arrives(page, start):
    dictation = Dictation()
    page.clock.install()
    chat = Chat(page, start(dictation.agent).base_url)
    chat.send("go")
    dictation.put("# Title\n\n```\ncode\n")
    expect(chat.text).to_contain_text("code")
    page.clock.fast_forward(2000)
    dictation.put("\nmore **code**\n")
    expect(chat.text.locator("h1")).to_have_text("Title")
    expect(chat.text.locator(".plain-text")).to_have_text("``` code more **code**")

    paragraphs = [f"Paragraph *{number}* {'word ' * 40}" for number in range(300)]
    dictation.put("```\n\n" + "\n\n".join(paragraphs))
    dictation.put(None)
    expect(chat.text.locator("em")).to_have_text([str(n) for n in range(300)])
    expect(chat.text.locator("pre")).to_have_text("code more **code**")


def test_text_stays_as_written_if_markdown_fails(page, wire, problems):
    problems.allow("net::ERR_")
    page.route("**/markdown", lambda route: route.abort())
    chat = Chat(page, wire.base_url, session_of(wire.run("**still** here")))
    expect(chat.text).to_have_text("**still** here")


def test_it_follows_the_end_until_the_person_scrolls_away(page, start):
    dictation = Dictation()
    chat = Chat(page, start(dictation.agent).base_url)
    scroller = page.get_by_role("region", name="Conversation")

    def say(word):
        dictation.put(f"{word}\n" * 100)
        expect(chat.text).to_contain_text(word)
        page.evaluate(TWO_FRAMES)

    chat.send("go")
    say("first")
    assert scroller.evaluate(DISTANCE) <= 1
    scroller.evaluate("it => it.scrollTop = 300")
    expect(chat.button("Go to the latest")).to_be_visible()
    say("second")
    assert scroller.evaluate("it => it.scrollTop") == 300
    chat.button("Go to the latest").click()
    say("third")
    assert scroller.evaluate(DISTANCE) <= 1


def test_200_turns_open_at_their_end_and_load_upwards_in_place(page, wire):
    response = wire.run("turn 0")
    for number in range(1, 200):
        response = wire.run(f"turn {number}", previous_response_id=response["id"])
    chat = Chat(page, wire.base_url, session_of(response))
    expect(chat.text).to_have_text("turn 199")
    expect(chat.text).to_be_in_viewport()
    assert chat.turns.count() <= 30

    scroll_up = """(scroller) => {
      scroller.scrollTop = 0;
      const turns = scroller.querySelectorAll(".turn");
      window.anchor = turns[0];
      return [turns.length, anchor.getBoundingClientRect().top];
    }"""
    while chat.turns.count() < 200:
        count, top = page.locator(".scroller").evaluate(scroll_up)
        expect(chat.turns).not_to_have_count(count)
        assert abs(page.evaluate("anchor.getBoundingClientRect().top") - top) <= 1
    expect(page.locator(".rich-text")).to_have_text([f"turn {n}" for n in range(200)])
    expect(chat.button("Show earlier turns")).to_be_hidden()
