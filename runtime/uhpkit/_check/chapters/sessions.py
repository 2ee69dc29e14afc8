"""Checks of continuing, listing and deleting sessions."""

import asyncio
from functools import partial
from urllib.parse import urlencode

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import Json, ServerUnderTest, paths
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts, unknown
from uhpkit._check.fixtures.harnesses import new_harness
from uhpkit._check.fixtures.sessions import DeletedSession, deleted_session
from uhpkit._check.fixtures.tasks import blocking_task
from uhpkit._check.responses import TOO_SOON
from uhpkit._check.shapes import expect_keys
from uhpkit_api import models

chapter = Chapter("sessions", needs="sessions")

_HOUR_IN_SECONDS = 3600
_CONTINUATIONS = 6
_RACE_SECONDS = 0.5
_MAX_PAGES = 20


@scenario(blocking_task, tasks=1)
async def second_turn(server: ServerUnderTest, first: Json) -> Json:
    """The response to a task that continues the session of `blocking_task`."""
    return await server.run(prompts.SHORT, previous_response_id=first["id"])


@chapter.check("SESS-1", blocking_task, second_turn, official="C-01")
async def continuation(server: ServerUnderTest, first: Json, second: Json) -> str:
    """previous_response_id continues the same session."""
    expect_equal(paths.session_id(second), paths.session_id(first), "the session")
    echoed = second.get("previous_response_id")
    expect_equal(echoed, first["id"], "previous_response_id")
    expect(second["id"] != first["id"], "the second turn has the id of the first")
    return f"both turns are in {paths.session_id(first)}"


@chapter.check("SESS-2")
async def unknown_previous(server: ServerUnderTest) -> str:
    """Continuing an unknown response is refused."""
    reply = await server.submit(prompts.SHORT, previous_response_id=unknown.RESPONSE)
    return reply.expect_error(404, "response_not_found")


@chapter.check("SESS-5", blocking_task, official="X-03", needs="session_listing")
async def read(server: ServerUnderTest, response: Json) -> str:
    """A session can be read, with all its fields."""
    found = await server.read(paths.of_session(response), models.Session)
    expect_equal(found["id"], paths.session_id(response), "the id")
    fields = "object harness_id title status created_at updated_at"
    expect_keys(found, fields, "the session")
    return f"its status is {found['status']}"


@chapter.check(
    "SESS-6", blocking_task, second_turn, official="X-04", needs="session_listing"
)
async def turns(server: ServerUnderTest, first: Json, second: Json) -> str:
    """Turns come oldest first, each with its response's id and status."""
    reply = await server.get(f"{paths.of_session(first)}/turns")
    found = [(t["id"], t["status"]) for t in reply.expect_ok(models.TurnList)["turns"]]
    wanted = [(each["id"], each["status"]) for each in (first, second)]
    expect_equal(found, wanted, "the list of turns")
    return "two turns, in order"


@chapter.check("NEW-5", blocking_task, needs="2026-10-19 session_listing")
async def turn_times(server: ServerUnderTest, response: Json) -> str:
    """A turn's times, if they are sent, are in seconds and in order."""
    reply = await server.get(f"{paths.of_session(response)}/turns")
    turn = reply.expect_ok(models.TurnList)["turns"][0]
    assume("created_at" in turn, "turns have no times, which are only recommended")
    expect_keys(turn, "completed_at", "the turn")
    start = turn["created_at"]
    end = turn["completed_at"]
    found = f"the turn ran from {start} to {end}"
    is_near = abs(start - response["created_at"]) < _HOUR_IN_SECONDS
    expect(is_near, f"{found}, but its response is from {response['created_at']}")
    expect(end is None or start <= end < start + 24 * _HOUR_IN_SECONDS, found)
    return found


@chapter.check("SESS-4", blocking_task, official="X-01", needs="session_listing")
async def listing(server: ServerUnderTest, response: Json) -> str:
    """A new session is listed."""
    page = await server.read("/v1/sessions?limit=100", models.SessionList)
    is_listed = paths.session_id(response) in [s["id"] for s in page["sessions"]]
    assume(is_listed or not page.get("next_cursor"), "it is not in the first 100")
    expect(is_listed, f"{paths.session_id(response)} is not listed")
    return f"it is among {len(page['sessions'])}"


@chapter.check("SESS-4", blocking_task, official="X-02", needs="session_listing")
async def paging(server: ServerUnderTest, response: Json) -> str:
    """Pages repeat nothing, and the cursor is null on the last one even if it is full."""
    seen: list[str] = []
    query = {"limit": "1"}
    while len(seen) < _MAX_PAGES:
        page = await server.read(f"/v1/sessions?{urlencode(query)}")
        expect_keys(page, "sessions next_cursor", "a page")
        expect_equal(len(page["sessions"]), 1, f"the size of page {len(seen) + 1}")
        found = page["sessions"][0]["id"]
        expect(found not in seen, f"{found} is on two pages")
        seen.append(found)
        if page["next_cursor"] is None:
            return f"{len(seen)} page(s) of one, and then a null cursor"
        query["cursor"] = page["next_cursor"]
    return f"{len(seen)} pages of one repeat nothing; the last page was not reached"


@chapter.check("SESS-2", blocking_task)
async def harness_mismatch(server: ServerUnderTest, response: Json) -> str:
    """A session cannot move to another harness."""
    listed = await server.list_harnesses()
    own = server.harness_id or response["metadata"].get("harness_id")
    others = [each for each in listed if own and each["id"] != own]
    if listed and not others and server.has("harness_management"):
        others = [await new_harness(server, listed[0]["base"])]
    assume(others, "the server has no other harness, and cannot make one")
    metadata = {"harness_id": others[0]["id"]}
    reply = await server.submit(
        prompts.SHORT, previous_response_id=response["id"], metadata=metadata
    )
    return reply.expect_error(409, "harness_mismatch")


@chapter.check("SESS-3", second_turn, needs="streaming", tasks=1)
async def busy_race(server: ServerUnderTest, latest: Json) -> str:
    """Of six simultaneous continuations, one runs and five are session_busy."""
    start_turn = partial(server.stream, prompts.LONG, previous_response_id=latest["id"])
    streams = await asyncio.gather(*(start_turn() for _ in range(_CONTINUATIONS)))
    accepted = [each for each in streams if each.is_success]
    if len(accepted) > 1:
        # A task that was over at once left the session free for the next.
        ended = [each for each in accepted if each.terminal_event]
        assume(all(each.seconds > _RACE_SECONDS for each in ended), TOO_SOON)
    expect(len(accepted) <= 1, f"{len(accepted)} of {_CONTINUATIONS} were accepted")
    for stream in streams:
        if stream not in accepted:
            stream.expect_error(409, "session_busy")
    expect(accepted, "all were refused, though the session was idle")
    return "one ran, and five got 409 session_busy"


@chapter.check("SESS-13", deleted_session, official="F-08")
async def delete(server: ServerUnderTest, deleted: DeletedSession) -> str:
    """A deleted session is gone, with its turns, files and responses."""
    session = paths.of_session(deleted.response)
    response = paths.of_response(deleted.response)
    for path in (session, f"{session}/turns", f"{session}/files", response):
        (await server.get(path)).expect_status(404)
    return "all of them are 404"
