"""Checks of a task that starts a new session from an earlier response."""

import io
import zipfile
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.chapters.conversations.history import (
    ImportedSession,
    imported_session,
)
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, paths
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts, unknown
from uhpkit._check.fixtures.questions import Question, ask, send_answer
from uhpkit._check.fixtures.sessions import delete_session, expect_no_cost, read_turns
from uhpkit._check.fixtures.tasks import start_running
from uhpkit._check.responses import assume_running, expect_not_stopped

chapter = Chapter("branches", needs="session_branching")

_MAX_FILE_BYTES = 4096
"""How much of each file is compared. The checks' own files are one word long."""


class Snapshot(NamedTuple):
    """A response, and its session as it was just after it. None is what cannot be read."""

    response: Json
    turns: list[Json] | None
    files: dict[str, bytes] | None


async def _read_files(server: ServerUnderTest, turn: Json) -> dict[str, bytes] | None:
    """Get the files of a response's session by name, or None if there is no archive."""
    reply = await server.get(f"{paths.of_session(turn)}/files/archive")
    if reply.status in (404, 405, 501):
        return None
    reply.expect_status(200)
    files = {}
    with zipfile.ZipFile(io.BytesIO(reply.body)) as archive:
        for name in archive.namelist():
            with archive.open(name) as file:
                files[PurePosixPath(name).name] = file.read(_MAX_FILE_BYTES)
    return files


async def _snapshot(server: ServerUnderTest, response: Json) -> Snapshot:
    has_turns = server.has("session_listing")
    turns = await read_turns(server, response) if has_turns else None
    return Snapshot(response, turns, await _read_files(server, response))


def _branching(source: Json) -> dict[str, Any]:
    """The fields of a task that branches from a response."""
    return {"previous_response_id": source["id"], "branch": True}


def _expect_branched(response: Json, source: Json) -> str:
    session_id = paths.session_id(response)
    expect(session_id != paths.session_id(source), "it ran in the source's session")
    origin = response["metadata"].get("branched_from")
    expect_equal(origin, source["id"], "metadata.branched_from")
    return f"it is in {session_id}, and names its source"


def _expect_bad_branch(reply: HttpReply) -> None:
    reply.expect_error(400, "invalid_input")
    expect(reply.error().get("param") == "branch", f"param is not branch: {reply}")


@scenario(tasks=1)
async def branch_point(server: ServerUnderTest) -> Snapshot:
    """The first turn of the source session, which gives a word and writes a file."""
    return await _snapshot(server, await server.run(prompts.BEFORE_BRANCH))


@scenario(branch_point, tasks=1)
async def source_end(server: ServerUnderTest, point: Snapshot) -> Snapshot:
    """The source's second turn, none of which may reach a branch from its first."""
    previous = point.response["id"]
    response = await server.run(prompts.AFTER_BRANCH, previous_response_id=previous)
    return await _snapshot(server, response)


@scenario(branch_point, source_end, tasks=1)
async def new_branch(server: ServerUnderTest, point: Snapshot, _: Snapshot) -> Snapshot:
    """A branch from the source's first turn, made after its second."""
    response = await server.run(prompts.RECALL, **_branching(point.response))
    return await _snapshot(server, response)


@scenario(new_branch, tasks=2)
async def later_turns(server: ServerUnderTest, branch: Snapshot) -> list[Json]:
    """Two more turns of the branch, with `branch` false and then null."""
    turns = [branch.response]
    for value in (False, None):
        fields = _branching(turns[-1]) | {"branch": value}
        turns.append(await server.run(prompts.SHORT, **fields))
    return turns[1:]


@scenario(needs="input_requests", tasks=1)
async def open_question(server: ServerUnderTest) -> Question:
    """A yes-or-no question that awaits its answer."""
    return await ask(server, prompts.ASK_CONFIRM)


@chapter.check("BRANCH-5", branch_point, new_branch, official="B-01")
async def new_session(server: ServerUnderTest, point: Snapshot, new: Snapshot) -> str:
    """A branch's first response is in a new session and names its source, also if reread."""
    _expect_branched(new.response, point.response)
    return _expect_branched(await server.reread(new.response), point.response)


@chapter.check("BRANCH-1", branch_point, source_end, new_branch, official="B-01")
async def files(
    server: ServerUnderTest, point: Snapshot, end: Snapshot, branch: Snapshot
) -> str:
    """A branch has the files as they were, with no later edit and no later file."""
    then, now = point.files or {}, end.files or {}
    assume(end.files is not None, "there is no archive, which is allowed")
    edited, added = prompts.EDITED_FILE, prompts.ADDED_FILE
    is_edited = edited in then and now.get(edited) != then[edited]
    is_added = added in now and added not in then
    assume(is_edited and is_added, "the agent did not write the files")
    found = branch.files or {}
    expect_equal(found.get(edited), then[edited], f"the branch's {edited}")
    expect(added not in found, f"the branch has {added}, which was written later")
    return f"{edited} is as it was, and {added} is absent"


@chapter.check("BRANCH-1", new_branch)
async def transcript(server: ServerUnderTest, branch: Snapshot) -> str:
    """A branch's agent knows what was said up to its source, and nothing after."""
    text = prompts.assume_followed(branch.response)
    expect(prompts.EARLY_WORD in text, f"the agent lacks the first turn: {text!r}")
    expect(prompts.LATE_WORD not in text, f"the agent knows a later turn: {text!r}")
    return f"the agent repeats {prompts.EARLY_WORD}, and not {prompts.LATE_WORD}"


@chapter.check(
    "BRANCH-2", source_end, new_branch, official="B-02", needs="session_listing"
)
async def source_unchanged(server: ServerUnderTest, end: Snapshot, _: Snapshot) -> str:
    """Branching changes neither the turns nor the files of the source."""
    after = await _snapshot(server, end.response)
    expect(after.turns == end.turns, "the source's turns have changed")
    expect_equal(after.files, end.files, "the source's archive afterwards")
    return f"its turns and {len(after.files or ())} file(s) are the same"


@chapter.check(
    "BRANCH-6", branch_point, new_branch, official="B-03", needs="session_listing"
)
async def origin(server: ServerUnderTest, point: Snapshot, branch: Snapshot) -> str:
    """The new session tells where it came from."""
    found = (await server.read(paths.of_session(branch.response))).get("branched_from")
    wanted: Json = {
        "response_id": point.response["id"],
        "session_id": paths.session_id(point.response),
    }
    if isinstance(found, dict) and "turn" in found:
        wanted["turn"] = 1
    expect_equal(found, wanted, "the session's branched_from")
    return f"{found}"


@chapter.check("BRANCH-11", branch_point, new_branch, needs="session_listing")
async def copied_turns(server: ServerUnderTest, point: Snapshot, new: Snapshot) -> str:
    """A copied turn has its whole text and a new id, and is imported and free."""
    turns = new.turns or []
    expect_equal(len(turns), 2, "the number of turns in the branch")
    copy, original = turns[0], (point.turns or [])[0]
    expect(copy["id"] != original["id"], "the copied turn has the id of the original")
    expect_equal(copy.get("imported"), True, "imported, on the copied turn,")
    for side in ("user", "assistant"):
        expect_equal(copy.get(side), original.get(side), f"the copied turn's {side}")
    await expect_no_cost(server, copy)
    return f"{original['id']} was copied as {copy['id']}"


@chapter.check("BRANCH-3", new_branch, later_turns, official="B-05")
async def false_or_null(
    server: ServerUnderTest, branch: Snapshot, turns: list[Json]
) -> str:
    """With branch false or null, a task is an ordinary turn."""
    own = paths.session_id(branch.response)
    for value, turn in zip(("false", "null"), turns, strict=True):
        expect(paths.session_id(turn) == own, f"branch {value} made a new session")
    return "both stayed in the session"


@chapter.check("BRANCH-5", later_turns, official="B-06")
async def only_first_turn(server: ServerUnderTest, turns: list[Json]) -> str:
    """A branch's later turns do not have branched_from, even as null."""
    for turn in (*turns, await server.reread(turns[0])):
        has_key = "branched_from" in turn["metadata"]
        expect(not has_key, f"the later turn {turn['id']} has metadata.branched_from")
    return "two later turns lack it"


@chapter.check("BRANCH-3", branch_point, official="B-05")
async def malformed(server: ServerUnderTest, point: Snapshot) -> str:
    """A branch that is no boolean, or has no source, is refused, and nothing runs."""
    before = await _snapshot(server, point.response)
    for flaw, fields in (
        ('branch "true"', _branching(point.response) | {"branch": "true"}),
        ("branch 1", _branching(point.response) | {"branch": 1}),
        ("no previous_response_id", {"branch": True}),
    ):
        reply = await server.submit(prompts.SHORT, **fields)
        reply.request += f" with {flaw}"
        _expect_bad_branch(reply)
    after = await _snapshot(server, point.response)
    expect(after.turns == before.turns, "a refused task changed the session's turns")
    return "400 invalid_input for all three"


@chapter.check("BRANCH-5", branch_point, needs="streaming", tasks=1)
async def streamed(server: ServerUnderTest, point: Snapshot) -> str:
    """A streamed branch names its source in its first event, and in its last."""
    stream = await server.stream(prompts.SHORT, **_branching(point.response))
    await stream.wait_for_end()
    expect_not_stopped(stream.final_response())
    _expect_branched(stream.first_response(), point.response)
    return _expect_branched(stream.final_response(), point.response)


@chapter.check("BRANCH-5", branch_point, tasks=1)
async def background(server: ServerUnderTest, point: Snapshot) -> str:
    """A branch in the background names its source at once, and when it has ended."""
    fields = _branching(point.response)
    started = await server.run(prompts.SHORT, background=True, **fields)
    _expect_branched(started, point.response)
    ended = await server.wait_for_task(started)
    expect_not_stopped(ended)
    return _expect_branched(ended, point.response)


@chapter.check("BRANCH-7", official="B-04", needs="streaming", tasks=1)
async def running_source(server: ServerUnderTest) -> str:
    """A running response cannot be branched from."""
    _, response = await start_running(server, prompts.LONG)
    reply = await server.stream(prompts.SHORT, **_branching(response))
    if reply.is_success:
        assume_running(await server.reread(response))
    return reply.expect_error(409, "branch_unavailable")


@chapter.check("BRANCH-8")
async def unknown_source(server: ServerUnderTest) -> str:
    """An unknown source is an HTTP error, even for a stream or a background task."""
    modes: list[Json] = [{}, {"stream": True}, {"background": True}]
    for mode in modes:
        fields = _branching({"id": unknown.RESPONSE}) | mode
        reply = await server.submit(prompts.SHORT, **fields)
        reply.request += "".join(f" with {name}" for name in mode)
        reply.expect_error(404, "response_not_found")
    return "404 response_not_found for all three"


@chapter.check("BRANCH-9", imported_session)
async def imported_source(server: ServerUnderTest, session: ImportedSession) -> str:
    """An imported turn has no files to go back to, so it cannot be branched from."""
    reply = await server.submit(prompts.SHORT, **_branching(session.earlier[0]))
    return reply.expect_error(409, "branch_unavailable")


@chapter.check("BRANCH-4", open_question)
async def beside_answer(server: ServerUnderTest, question: Question) -> str:
    """An answer cannot start a branch."""
    reply = await send_answer(server, question, question.option_ids[0], branch=True)
    return reply.expect_error(400, "invalid_input")


@chapter.check("BRANCH-4", open_question, tasks=2)
async def question_stays_open(server: ServerUnderTest, question: Question) -> str:
    """Branching from a question leaves it to be answered."""
    branch = await server.run(prompts.SHORT, **_branching(question.response))
    voided = branch["metadata"].get("voided_input_requests")
    expect(not voided, f"the branch voided {voided}")
    reply = await send_answer(server, question, question.option_ids[0])
    reply.request += " with the answer"
    expect_not_stopped(reply.expect_ok())
    return "the answer was accepted afterwards"


# It is last, as it deletes the session that the others branch from.
@chapter.check("BRANCH-12", branch_point, new_branch, needs="session_listing")
async def outlives_source(
    server: ServerUnderTest, point: Snapshot, branch: Snapshot
) -> str:
    """A branch keeps its turns and files when its source is deleted."""
    before = await _snapshot(server, branch.response)
    await delete_session(server, point.response)
    after = await _snapshot(server, branch.response)
    expect(after.turns == before.turns, "the branch's turns have changed")
    expect_equal(after.files, before.files, "the branch's archive afterwards")
    return f"its turns and {len(after.files or ())} file(s) are the same"
