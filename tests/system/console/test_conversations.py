"""Sending a message, and all that its task shows."""

import json

import httpx2
from playwright.sync_api import expect

import uhpkit
from tests.support import scripted
from tests.support.memories import Memory
from tests.support.projects import Project
from tests.support.scripted import script
from tests.system.console.chat import Chat, session_of, sessions, turns


def test_a_task_shows_live_and_the_same_after_a_reload(page, wire, tmp_path):
    gate = tmp_path / "gate"
    chat = Chat(page, wire.base_url)
    chat.send(
        script(
            ["reason", "Let me look."],
            ["call", "search", "c1"],
            ["result", "three hits", "c1"],
            ["call", "fetch", "c2"],
            ["notice", "A server is slow."],
            ["text", "It is **"],
            ["await_file", str(gate)],
            ["text", "here**."],
            ["usage", 1200, 34],
        )
    )
    expect(chat.text).to_have_text("It is **")
    expect(chat.reply.get_by_role("img", name="Running")).to_have_count(1)
    expect(chat.reply).to_contain_text("A server is slow.")
    expect(chat.sessions).to_contain_text("In progress")

    gate.touch()
    expect(page.locator("#announcements")).to_contain_text("The agent has finished.")
    for _ in ("live", "reloaded"):
        expect(chat.text.locator("strong")).to_have_text("here")
        steps = chat.reply.locator("summary")
        expect(steps).to_contain_text(["Let me look.", "search", "No result"])
        steps.nth(1).click()
        expect(chat.reply.get_by_label("Arguments")).to_have_text('{ "n": 1 }')
        expect(chat.reply.get_by_label("Result")).to_have_text("three hits")
        expect(chat.reply.locator(".notice")).to_have_text(["A server is slow."])
        expect(chat.reply).to_contain_text("1,200 tokens in, 34 out")
        expect(chat.sessions).not_to_contain_text("In progress")
        page.reload()


def test_each_ending_gives_its_reason_and_the_conversation_goes_on(page, wire):
    chat = Chat(page, wire.base_url)
    chat.say(script(["fail", "The key was refused."]), "failed")
    expect(chat.reply).to_contain_text("The task failed. The key was refused.")
    chat.say(script(["incomplete", "max_steps"]), "incomplete")
    expect(chat.reply).to_contain_text("It reached its limit of steps.")

    chat.send(script(["text", "so far"], ["sleep", 600]))
    expect(chat.text).to_have_text("so far")
    chat.box.fill("too early")
    chat.box.press("Enter")
    chat.button("Stop").click()
    chat.wait_for("cancelled")
    expect(chat.text).to_have_text("so far")
    expect(chat.reply).to_contain_text("The task was stopped.")
    expect(chat.box).to_have_value("too early")
    statuses = [turn["status"] for turn in turns(wire, chat.session_id)]
    assert statuses == ["failed", "incomplete", "cancelled"]


def test_a_failed_tool_is_marked(page, start):
    async def agent(task):
        yield uhpkit.ToolCall("pay", '{"account": 12345678901234567891}')
        yield uhpkit.ToolResult("declined", is_error=True)

    chat = Chat(page, start(agent).base_url)
    chat.say("go")
    chat.reply.get_by_text("Failed").click()
    expect(chat.reply.get_by_label("Arguments")).to_contain_text("12345678901234567891")


def test_the_chosen_harness_model_and_memory_last_for_the_session(page, start):
    wire = start(uhpkit.Base(scripted.agent, name="plain", models=["small", "large"]))
    harness = wire.ok("POST", "/v1/harnesses", json={"name": "Mine", "base": "plain"})
    agent = wire.ok("GET", f"/v1/harnesses/{harness['id']}/memories")["principal"]
    people = Memory.create(wire, "People")
    grant = {"principal": agent, "privileges": ["read"]}
    people.ok("POST", "/grants", **grant)
    ann = people.child("Ann")

    chat = Chat(page, wire.base_url)
    page.get_by_role("combobox", name="Harness").select_option(label="Mine")
    page.get_by_role("combobox", name="Memory").select_option(label="Ann")
    page.get_by_role("combobox", name="Model").select_option("large")
    chat.say("one")
    page.reload()
    expect(page.get_by_role("combobox")).to_have_count(1)
    chat.say("two")

    for turn in turns(wire, chat.session_id):
        response = wire.ok("GET", f"/v1/responses/{turn['id']}")
        assert response["model"] == "large"
        assert response["metadata"]["harness_id"] == harness["id"]
        assert response["metadata"]["memory"] == ann.id


def test_a_built_environment_can_be_chosen_and_stays_chosen(page, start):
    wire = start(uhpkit.command_harness("sh"), sandbox=True)
    Project(wire, "Studio", files={"a": "mounted"}).build()
    Project(wire, "Unbuilt")
    chat = Chat(page, wire.base_url)
    environment = page.get_by_role("combobox", name="Environment")
    expect(environment.locator("option")).to_have_text(["Default", "Studio"])
    environment.select_option(label="Studio")
    chat.say("cat /env/studio/a")
    expect(chat.text).to_have_text("mounted")
    page.reload()
    expect(environment.locator("option:checked")).to_have_text("Studio")


def test_a_branch_is_a_new_conversation_from_an_earlier_turn(page, wire):
    first = wire.run(script(["write", "a.txt", "old"]))
    wire.run(script(["write", "a.txt", "new"]), previous_response_id=first["id"])
    chat = Chat(page, wire.base_url, session_of(first))
    chat.button("Branch from here").first.click()
    expect(chat.box).to_be_focused()
    chat.send(script(["describe"]))

    expect(page.get_by_text("Branched from")).to_be_visible()
    chat.wait_for("completed")
    expect(chat.turns).to_have_count(2)
    seen = json.loads(turns(wire, chat.session_id)[-1]["assistant"])
    assert seen["workspace"] == {"a.txt": "old"}
    assert len(turns(wire, session_of(first))) == 2


def test_a_link_is_shared_and_revoked(page, wire, problems):
    problems.allow("status of 404.*/share")
    chat = Chat(page, wire.base_url, session_of(wire.run("hello")))
    chat.button("Share").click()
    chat.button("Create link").click()
    link = page.get_by_label("Link", exact=True).input_value()
    assert httpx2.get(link, trust_env=False).json()["turns"][0]["user"] == "hello"

    page.keyboard.press("Escape")
    expect(chat.button("Share")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Link", exact=True)).to_have_value(link)
    chat.button("Stop sharing").click()
    expect(chat.button("Create link")).to_be_focused()
    assert httpx2.get(link, trust_env=False).status_code == 404


def test_deleting_asks_first(page, wire, problems):
    problems.allow("status of 404")
    session_id = session_of(wire.run("doomed"))
    chat = Chat(page, wire.base_url, session_id)
    chat.button("Delete").click()
    expect(chat.button("Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    assert len(sessions(wire)) == 1

    chat.button("Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(chat.sessions).to_have_text("Your conversations will be listed here.")
    assert sessions(wire) == []
    page.evaluate(f"location.hash = '#/conversations/{session_id}'")
    expect(page.get_by_text("There is no such conversation")).to_be_visible()


def test_past_conversations_come_in_pages_that_are_kept(page, wire):
    for number in range(35):
        wire.run(f"talk {number}.")
    chat = Chat(page, wire.base_url)
    links = chat.sessions.get_by_role("link")
    expect(links).to_have_count(30)
    chat.button("Show more").click()
    expect(links.nth(30)).to_be_focused()
    links.last.click()
    expect(chat.text).to_have_text("talk 0.")
    expect(links).to_contain_text([f"talk {n}." for n in reversed(range(35))])
    expect(links.last).to_have_attribute("aria-current", "page")
    expect(links.last).to_be_in_viewport()
    expect(chat.button("Show more")).to_have_count(0)


def test_a_conversation_whose_harness_is_gone_can_only_be_read(page, wire):
    base = wire.ok("GET", "/v1/harnesses")["harnesses"][0]["base"]
    harness = wire.ok("POST", "/v1/harnesses", json={"name": "Gone", "base": base})
    response = wire.run("hello", metadata={"harness_id": harness["id"]})
    wire.ok("DELETE", f"/v1/harnesses/{harness['id']}")
    chat = Chat(page, wire.base_url, session_of(response))
    expect(chat.text).to_have_text("hello")
    expect(page.get_by_text("this conversation cannot go on")).to_be_visible()
    expect(chat.box).to_have_count(0)
    expect(chat.button("Branch from here")).to_have_count(0)


def test_enter_sends_but_not_with_shift_or_while_composing(page, wire):
    chat = Chat(page, wire.base_url)
    expect(chat.box).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.type("one")
    page.keyboard.press("Shift+Enter")
    devtools = page.context.new_cdp_session(page)
    composition = {"text": "に", "selectionStart": 1, "selectionEnd": 1}
    devtools.send("Input.imeSetComposition", composition)
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    page.keyboard.insert_text("二")
    page.keyboard.press("Enter")

    chat.wait_for("completed")
    assert [turn["user"] for turn in turns(wire, chat.session_id)] == ["one\n二"]
    expect(chat.box).to_be_focused()


def test_a_phone_fits_it_all_and_sends_by_button(new_page, wire):
    wire.run("an older one")
    page = new_page(
        viewport={"width": 360, "height": 700},
        is_mobile=True,
        has_touch=True,
        color_scheme="dark",
    )
    chat = Chat(page, wire.base_url)
    chat.box.fill(f"{'w' * 300}\n\n```\n{'x' * 300}\n```")
    chat.box.press("Enter")
    expect(chat.turns).to_have_count(0)
    chat.button("Send").tap()
    expect(chat.text.locator("pre")).to_be_visible()
    for selector in ("html", ".main", ".scroller"):
        assert page.locator(selector).evaluate("it => it.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 28)")

    chat.button("Show past conversations").tap()
    chat.sessions.get_by_role("link", name="an older one").tap()
    expect(chat.text).to_have_text("an older one")
    expect(chat.sessions).to_be_hidden()
