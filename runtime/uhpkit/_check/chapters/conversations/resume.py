"""Checks of the resume item. Only its refusals can be seen without a restart."""

from uhpkit._check.assertions import assume, expect_equal
from uhpkit._check.chapters.execution.interruptions import CancelledTask, cancelled_task
from uhpkit._check.client import Json, ServerUnderTest
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures import prompts
from uhpkit._check.fixtures.tasks import blocking_task
from uhpkit._check.responses import describe_end

chapter = Chapter("resume", needs="resume")

_RESUME = {"type": "resume"}


async def _expect_not_resumed(server: ServerUnderTest, response: Json) -> str:
    before = await server.reread(response)
    reply = await server.submit([_RESUME], previous_response_id=response["id"])
    evidence = reply.expect_error(409, "resume_not_pending")
    after = await server.reread(response)
    for name in ("status", "error", "output"):
        expect_equal(after.get(name), before.get(name), f"the {name} afterwards")
    return f"{evidence}, and it is still {after['status']}"


@chapter.check("RESUME-8", blocking_task, official="T-15")
async def completed(server: ServerUnderTest, response: Json) -> str:
    """A task that completed cannot be resumed, and stays as it was."""
    return await _expect_not_resumed(server, response)


@chapter.check("RESUME-8", cancelled_task)
async def cancelled(server: ServerUnderTest, task: CancelledTask) -> str:
    """A task that its caller cancelled was not interrupted, and cannot be resumed."""
    assume(task.stored["status"] == "cancelled", describe_end(task.stored))
    return await _expect_not_resumed(server, task.stored)


@chapter.check("RESUME-10", blocking_task, official="T-15")
async def malformed(server: ServerUnderTest, response: Json) -> str:
    """A resume item is refused unless it is alone, and has a previous_response_id."""
    chained: Json = {"previous_response_id": response["id"]}
    message = {"role": "user", "content": prompts.SHORT}
    for flaw, items, fields in (
        ("no previous_response_id", [_RESUME], {}),
        ("a message beside it", [_RESUME, message], chained),
        ("two resume items", [_RESUME, _RESUME], chained),
    ):
        reply = await server.submit(items, **fields)
        reply.request += f" with {flaw}"
        reply.expect_error(400, "invalid_input")
    return "400 invalid_input for all three"
