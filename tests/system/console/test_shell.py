"""Signing in and out, moving between screens, and serving under a prefix."""

import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

import uhpkit
from tests.support import scripted
from tests.support.identities import token_command
from tests.support.processes import KEY
from tests.support.scripted import script
from tests.support.serving import serving
from tests.system.console.chat import Chat, session_of


def tokens(data_dir, *arguments):
    """Run `uhpkit token` on a thread that has no event loop, and return what it prints."""
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(token_command, data_dir, None, *arguments).result()
    assert result.exit_code == 0, result.output
    return result.stdout.strip()


def test_a_wrong_token_is_refused_and_a_right_one_lasts_for_the_tab(
    page, wire, problems
):
    problems.allow("status of 401")
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    chat = Chat(page, wire.base_url, token="wrong")
    expect(page.get_by_role("alert")).to_contain_text("does not accept this token")
    chat.sign_in("n\N{SNOWMAN} header can hold this")
    expect(page.get_by_role("alert")).to_contain_text("does not accept this token")

    chat.sign_in(f" {KEY} ")
    expect(chat.box).to_be_focused()
    page.reload()
    expect(chat.box).to_be_focused()
    assert not any(KEY in url for url in urls)

    other_tab = Chat(page.context.new_page(), wire.base_url, token=None)
    expect(other_tab.button("Sign in")).to_be_visible()


def test_staying_signed_in_lasts_until_signing_out_which_leaves_nothing(page, wire):
    chat = Chat(page, wire.base_url, token=None)
    page.get_by_label("Stay signed in").check()
    chat.sign_in(KEY)
    chat.box.fill("a private draft")
    other_tab = Chat(page.context.new_page(), wire.base_url, token=None)
    expect(other_tab.box).to_be_visible()
    assert KEY in chat.stored()
    assert "a private draft" in chat.stored()

    chat.button("Sign out").click()
    expect(chat.button("Sign in")).to_be_visible()
    assert chat.stored() == '[{},{},""]'


def test_a_revoked_token_leads_to_signing_in_and_back_with_the_draft(
    page, wire, data_dir, problems
):
    problems.allow("status of 401")
    chat = Chat(page, wire.base_url, token=tokens(data_dir, "create", "guest"))
    chat.say("first")
    tokens(data_dir, "revoke", "guest")
    chat.box.fill("second")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("no longer accepts your token")

    chat.sign_in(tokens(data_dir, "create", "guest"))
    expect(chat.text).to_have_text("first")
    expect(chat.box).to_have_value("second")


def test_only_the_screens_that_the_server_reports_are_offered(page, start):
    chat = Chat(page, start(memories=False).base_url)
    links = page.get_by_role("navigation", name="Screens").get_by_role("link")
    expect(links).to_have_text(["Conversations", "Harnesses", "Usage"])
    expect(links.first).to_have_attribute("aria-current", "page")

    page.evaluate("location.hash = '#/memories'")
    expect(page.get_by_text("There is no such page")).to_be_visible()
    page.go_back()
    expect(chat.box).to_be_visible()


def test_a_screen_that_fails_to_load_can_be_tried_again(page, wire, problems):
    problems.allow("net::ERR_")
    page.route("**/conversations/screen.js", lambda route: route.abort())
    page.route("**/v1/harnesses", lambda route: route.abort(), times=1)
    chat = Chat(page, wire.base_url)
    expect(page.get_by_role("alert")).to_contain_text("screen could not be loaded")
    chat.button("Try again").click()
    expect(page.get_by_role("alert")).to_contain_text("server could not be reached")
    chat.button("Try again").click()
    chat.say("hello")


def test_leaving_a_screen_ends_its_stream_but_not_its_task(page, wire, tmp_path):
    chat = Chat(page, wire.base_url)
    gate = tmp_path / "gate"
    chat.send(script(["text", "one "], ["await_file", str(gate)], ["text", "two"]))
    expect(chat.text).to_have_text("one")
    with page.expect_event("requestfailed", lambda it: "stream=true" in it.url):
        page.get_by_role("link", name="Harnesses").click()
    gate.touch()
    page.go_back()
    expect(chat.text).to_have_text("one two")


def test_a_read_only_token_reads_and_is_offered_no_writes(page, wire, data_dir):
    first = wire.run(script(["text", "**done**"], ["write", "a.txt", "a"]))
    wire.run(script(["ask", {"prompt": "Why?"}]), previous_response_id=first["id"])
    reader = tokens(data_dir, "create", "default", "--read-only")
    chat = Chat(page, wire.base_url, session_of(first), token=reader)

    expect(chat.turns.first.locator("strong")).to_have_text("done")
    expect(chat.reply).to_contain_text("Why?")
    names = page.get_by_role("main").get_by_role("button")
    assert set(names.evaluate_all("all => all.map(b => b.title || b.textContent)")) == {
        "Files",
        "Download a.txt",
        "Copy the answer",
    }
    expect(page.get_by_role("textbox")).to_have_count(0)
    expect(page.get_by_role("link", name="New conversation")).to_have_count(0)


def test_all_of_it_works_under_a_prefix(page, data_dir, problems):
    problems.allow("status of 404.*/share")
    inner = uhpkit.create_app(
        scripted.agent, data_dir=data_dir, api_key=KEY, sandbox=False, drain_seconds=0
    )
    app = Starlette(routes=[Mount("/a/b", inner)], lifespan=inner.lifespan)
    with serving(app) as url:
        chat = Chat(page, f"{url}/a/b")
        chat.say(script(["text", "**bold**"], ["write", "out.txt", "made"]))
        expect(chat.text.locator("strong")).to_have_text("bold")
        with page.expect_download() as saved:
            chat.button("Download out.txt").click()
        assert saved.value.path().read_text() == "made"
        chat.button("Share").click()
        chat.button("Create link").click()
        link = re.compile(re.escape(f"{url}/a/b/v1/shares/share_"))
        expect(page.get_by_label("Link", exact=True)).to_have_value(link)
        page.close()
