"""A share link, as a browser and as a program get it."""

import pytest

import uhpkit
from tests.support.pages import BROWSER, share, visitor
from tests.support.scripted import script
from tests.support.servers import on_each_deployment
from tests.support.serving import serving, wait_for
from tests.support.wire import refusal


async def secretive(task):
    yield uhpkit.Reasoning("secret thought")
    yield uhpkit.ToolCall("look_up", {"key": "secret argument"}, call_id="a")
    yield uhpkit.ToolResult("secret result", call_id="a")
    (task.workspace / "tides.csv").write_text("secret content")
    yield uhpkit.Text("High at **six**.")


@on_each_deployment
def test_a_browser_reads_the_conversation_and_no_more(start):  # SESS-11
    wire = start(secretive)
    response = wire.run("When is <high> tide?")
    with visitor(wire.base_url) as anyone:
        page = anyone.get(share(wire, response), headers=BROWSER)
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    for shown in ("&lt;high&gt; tide?", "<strong>six</strong>", "look_up", "tides.csv"):
        assert shown in page.text
    for hidden in ("secret", "<script", response["metadata"]["session_id"], "resp_"):
        assert hidden not in page.text


def test_only_a_preference_for_html_gets_the_page(wire, anyone):
    link = share(wire, wire.run("Hi"))
    usual = wire.get(link)
    for accept in (
        "",
        "*/*",
        "text/*",
        "application/json",
        "text/html, application/json",
        "text/html;q=0.5, */*",
        "text/html;q=0",
        "text/html;q=much",
    ):
        reply = anyone.get(link, headers={"accept": accept})
        assert (reply.content, reply.headers["vary"]) == (usual.content, "Accept")
    for accept in ("text/html", "TEXT/HTML, */*", "application/json; q=0.9, text/html"):
        assert anyone.get(link, headers={"accept": accept}).text.endswith("</html>")
    assert anyone.post(link, headers=BROWSER).status_code == 405


def test_the_page_is_private_and_ends_with_its_link(wire, anyone):
    response = wire.run("Private words")
    link = share(wire, response)
    replies = [anyone.get(link, headers=BROWSER), anyone.head(link, headers=BROWSER)]
    wire.ok("DELETE", f"/v1/sessions/{response['metadata']['session_id']}/share")
    gone = anyone.get(link, headers=BROWSER)
    assert [each.status_code for each in (*replies, gone)] == [200, 200, 404]
    for headers in (each.headers for each in (*replies, gone)):
        assert (headers["cache-control"], headers["vary"]) == ("no-store", "Accept")
        assert "noindex" in headers["x-robots-tag"]
        assert headers["referrer-policy"] == "no-referrer"
        assert headers["content-security-policy"].startswith("default-src 'none'")
        assert "script-src" not in headers["content-security-policy"]
    assert "Private words" not in gone.text
    assert gone.text == anyone.get("/v1/shares/never", headers=BROWSER).text
    assert refusal(anyone.get(link))[0] == 404
    assert anyone.get(link).headers["vary"] == "Accept"


def test_it_says_which_turns_failed_or_still_run(wire, anyone):
    failed = wire.run(script(["fail", "No"]))
    steps = script(["text", "**So far**"], ["sleep", 60])
    wire.run(steps, previous_response_id=failed["id"], background=True)
    link = share(wire, failed)
    wait_for(lambda: wire.get(link).json()["turns"][-1]["assistant"])
    text = anyone.get(link, headers=BROWSER).text
    marks = ["This task failed", "<strong>So far</strong>", "Still running"]
    assert sorted(marks, key=text.index) == marks


def test_a_long_session_is_shown_whole_and_in_order(wire, anyone):
    response = wire.run("Turn 0.")
    for number in range(1, 260):  # More than a page of the store.
        response = wire.run(f"Turn {number}.", previous_response_id=response["id"])
    text = anyone.get(share(wire, response), headers=BROWSER).text
    places = [text.index(f"<p>Turn {number}.</p>") for number in range(260)]
    assert places == sorted(places)


@pytest.mark.parametrize("unit", ["é", "\x01", '"', "🌊"])
def test_a_huge_answer_is_cut_wherever_that_falls(start, unit):
    async def agent(task):
        yield uhpkit.Text("Start" + unit * int(task.prompt) + "End")

    wire = start(agent)
    large = wire.run("600000")
    huge = wire.run("5000000", previous_response_id=large["id"])
    wire.run("1", previous_response_id=huge["id"])
    with visitor(wire.base_url) as anyone:
        text = anyone.get(share(wire, huge), headers=BROWSER).text
    _, *turns = text.split("<article")
    assert ["Start" in each for each in turns] == [True, True, True]
    assert ["End" in each for each in turns] == [True, False, True]
    assert ["too long to show" in each for each in turns] == [False, True, False]


def test_a_server_that_cannot_answer_says_so_in_a_page(data_dir):
    app = uhpkit.create_app(data_dir=data_dir, sandbox=False)

    async def without_lifespan(scope, receive, send):
        if scope["type"] == "http":
            await app(scope, receive, send)

    with serving(without_lifespan) as url, visitor(url) as anyone:
        page = anyone.get("/v1/shares/any", headers=BROWSER)
    assert page.status_code == 503 and "Try again" in page.text
