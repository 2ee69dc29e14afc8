"""Checks of a first task whose input also holds the conversation so far."""

from typing import NamedTuple

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import Json, ServerUnderTest
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts
from uhpkit._check.fixtures.sessions import expect_no_cost, read_turns
from uhpkit._check.shapes import expect_keys

chapter = Chapter("history", needs="input_history")

_USER_WORDS = ("walnut", "ginger")
_ASSISTANT_WORDS = ("pelican", "lantern")
_INSTRUCTION_WORDS = ("granite", "saffron")
_MANY_TURNS = 250
_HOUR_IN_SECONDS = 3600


class ImportedSession(NamedTuple):
    """The response to a task that came with earlier turns, and its session's turns."""

    response: Json
    turns: list[Json]

    @property
    def earlier(self) -> list[Json]:
        """The turns ahead of the task's own. With none, the check is skipped."""
        assume(self.turns[:-1], "nothing was imported, as is allowed past a limit")
        return self.turns[:-1]


def _conversation(*, has_file: bool) -> list[Json]:
    """Two earlier turns, instructions before and after them, and then the task."""
    user = [prompts.giving_word(word) for word in _USER_WORDS]
    assistant = [prompts.giving_word(word) for word in _ASSISTANT_WORDS]
    system, developer = map(prompts.giving_word, _INSTRUCTION_WORDS)
    first_parts = [{"type": "input_text", "text": user[0]}]
    if has_file:
        first_parts.append({"type": "input_file", **prompts.INLINE_FILE})
    return [
        {"role": "system", "content": system},
        {"role": "user", "content": first_parts},
        {"role": "assistant", "content": assistant[0]},
        {"role": "user", "content": user[1]},
        {
            "role": "assistant",
            "content": [{"type": "output_text", "text": assistant[1]}],
        },
        {"role": "developer", "content": developer},
        {"role": "user", "content": prompts.RECALL},
    ]


def _small_talk(turns: int) -> list[Json]:
    """Earlier turns that say nothing, and then a short task."""
    turn = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hi"}]
    return [*(turn * turns), {"role": "user", "content": prompts.SHORT}]


def _expect_recalled(response: Json, words: tuple[str, ...]) -> str:
    text = prompts.assume_followed(response)
    missing = [word for word in words if word not in text]
    expect(not missing, f"the agent was not told {missing}: it says {text!r}")
    return f"the agent repeats {', '.join(words)}"


@scenario(needs="input_history", tasks=1)
async def task_with_history(server: ServerUnderTest) -> Json:
    """The response to a task that asks for the words in its earlier messages."""
    return await server.run(_conversation(has_file=server.has("files_input")))


@scenario(task_with_history, needs="session_listing")
async def imported_session(server: ServerUnderTest, response: Json) -> ImportedSession:
    """The session of `task_with_history`, before any other task has continued it."""
    return ImportedSession(response, await read_turns(server, response))


@chapter.check("HIST-1", task_with_history)
async def reaches_agent(server: ServerUnderTest, response: Json) -> str:
    """The agent knows what both sides said earlier."""
    return _expect_recalled(response, _USER_WORDS + _ASSISTANT_WORDS)


@chapter.check("HIST-2", task_with_history)
async def instructions(server: ServerUnderTest, response: Json) -> str:
    """The agent gets system and developer messages, wherever they are."""
    return _expect_recalled(response, _INSTRUCTION_WORDS)


@chapter.check("HIST-1", imported_session)
async def last_message(server: ServerUnderTest, session: ImportedSession) -> str:
    """Only the last message is the `user` of the turn that ran."""
    turn = session.turns[len(session.earlier)]
    expect_equal(turn["id"], session.response["id"], "the last turn's id")
    assume("user" in turn, "turns have no text, which is allowed")
    expect_equal(turn["user"], prompts.RECALL, "the last turn's user")
    return "the last turn has only the last message"


@chapter.check("HIST-3", imported_session)
async def texts(server: ServerUnderTest, session: ImportedSession) -> str:
    """Earlier messages are kept in order, as a string or in parts, but no instructions."""
    assume("user" in session.earlier[0], "turns have no text, which is allowed")
    known = _USER_WORDS + _ASSISTANT_WORDS + _INSTRUCTION_WORDS
    for side, wanted in (("user", _USER_WORDS), ("assistant", _ASSISTANT_WORDS)):
        said = [turn.get(side) or "" for turn in session.earlier]
        found = [[word for word in known if word in text] for text in said]
        expect(found == [[word] for word in wanted], f"the {side}'s texts are {said}")
    return "both sides of two turns are kept"


@chapter.check("HIST-4", imported_session)
async def imported_turns(server: ServerUnderTest, session: ImportedSession) -> str:
    """Earlier turns are completed, marked as imported and free. The task's is not marked."""
    for turn in session.earlier:
        expect_equal(turn["status"], "completed", "an earlier turn's status")
        expect_equal(turn.get("imported"), True, "imported, on an earlier turn,")
        await expect_no_cost(server, turn)
    own = session.turns[-1]
    expect_equal(own.get("imported"), False, "imported, on the turn that ran,")
    return f"{len(session.earlier)} turns are imported"


@chapter.check("HIST-5", imported_session)
async def times(server: ServerUnderTest, session: ImportedSession) -> str:
    """An imported turn's times, if they are sent, are both the time of the import."""
    for turn in session.earlier:
        assume("created_at" in turn, "turns have no times, which are only recommended")
        expect_keys(turn, "completed_at", "an imported turn")
        start = turn["created_at"]
        expect_equal(turn["completed_at"], start, "an imported turn's completed_at")
        is_near = abs(start - session.response["created_at"]) < _HOUR_IN_SECONDS
        expect(is_near, f"created_at {start} is not the time of the import")
    return "both are the time of the import"


@chapter.check("HIST-6", needs="session_listing", tasks=1)
async def all_or_none(server: ServerUnderTest) -> str:
    """A long history is imported whole or not at all, and its task runs either way."""
    response = await server.run(_small_talk(_MANY_TURNS))
    count = len(await read_turns(server, response)) - 1
    found = f"{count} of {_MANY_TURNS} turns were imported"
    expect(count in (0, _MANY_TURNS), found)
    return found


@chapter.check("HIST-7", imported_session, tasks=1)
async def only_first_task(server: ServerUnderTest, session: ImportedSession) -> str:
    """A task that continues a session imports nothing."""
    first = session.response
    response = await server.run(_small_talk(1), previous_response_id=first["id"])
    found = [turn["id"] for turn in await read_turns(server, response)]
    wanted = [*(turn["id"] for turn in session.turns), response["id"]]
    expect_equal(found, wanted, "the list of turns")
    return "the session grew by one turn"
