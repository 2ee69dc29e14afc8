"""Bearer tokens."""

from uhpkit._check.registry import Chapter
from uhpkit._check.replies import Reply
from uhpkit._check.scenarios import ABSENT
from uhpkit._check.server import Server
from uhpkit._check.verdicts import assume, expect, expect_equal

chapter = Chapter("access")

_SHORTEST_DISTINCT_KEY = 8


async def _private_operations(caller: Server) -> list[Reply]:
    """None of these does anything on a server that lets them through."""
    return [
        await caller.get("/v1/harnesses"),
        await caller.get("/v1/models"),
        await caller.get(f"/v1/responses/resp_{ABSENT}"),
        await caller.post(f"/v1/responses/resp_{ABSENT}/cancel"),
        await caller.submit("ok", previous_response_id=f"resp_{ABSENT}"),
    ]


async def _expect_no_entry(caller: Server, code: str) -> str:
    replies = await _private_operations(caller)
    for reply in replies:
        reply.refused(401, code)
        subject = f"the error type for {reply.request}"
        expect_equal(reply.error().get("type"), "authentication_error", subject)
    return f"{len(replies)} operations answered 401 {code}"


@chapter.check("AUTH-1", official="A-01")
async def no_token(server: Server) -> str:
    """A request without a token is refused."""
    return await _expect_no_entry(server.anonymous, "missing_credential")


@chapter.check("AUTH-1", official="A-02")
async def bad_token(server: Server) -> str:
    """A request with an unknown token is refused."""
    caller = server.with_key("uhpkit-check-not-a-token")
    return await _expect_no_entry(caller, "invalid_credential")


@chapter.check("AUTH-3")
async def token_not_echoed(server: Server) -> str:
    """Answers and refusals do not hold the caller's token."""
    key = server.key or ""
    assume(len(key) >= _SHORTEST_DISTINCT_KEY, "the key is too short to search for")
    replies = [await server.get("/v1/uhp"), *await _private_operations(server)]
    for reply in replies:
        expect(key not in reply.text, f"the answer to {reply.request} holds the key")
    return f"not in {len(replies)} answers"
