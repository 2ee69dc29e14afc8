"""A session's public link."""

import pytest

import uhpkit
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.tasks import session_of
from tests.support.wire import Wire, refusal

pytestmark = [on_each_deployment, under_each_version]


@pytest.fixture
def visitor(wire):
    with Wire(wire.base_url) as client:
        yield client


def test_a_share_is_readable_by_anyone_and_grants_no_more(wire, visitor):  # SESS-10
    session = session_of(wire.run("public"))
    assert wire.get(f"{session}/share").status_code == 404
    share = wire.ok("POST", f"{session}/share")
    assert share["object"] == "session.share"
    assert wire.ok("GET", f"{session}/share") == share  # SESS-9
    view = visitor.ok("GET", share["url"])
    assert [turn["assistant"] for turn in view["turns"]] == ["public"]
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        assert visitor.request(method, share["url"]).status_code == 405
    as_token = visitor.get(session, headers={"authorization": f"Bearer {share['id']}"})
    assert refusal(as_token) == (401, "invalid_credential")
    assert visitor.ok("GET", share["url"]) == view


def test_a_shared_view_holds_nothing_private(start):  # SESS-11
    async def discreet(task):
        yield uhpkit.ToolCall("login", {"password": "private argument"})
        yield uhpkit.ToolResult("private result")
        yield uhpkit.State("private state")
        yield uhpkit.Text("public")

    wire = start(discreet)
    wire.run("private neighbour")
    response = wire.run("hi", instructions="private", metadata={"token": "private"})
    view = wire.get(wire.ok("POST", f"{session_of(response)}/share")["url"]).text
    assert "public" in view
    assert "private" not in view
