"""Checks of authentication by bearer token."""

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import HttpReply, ServerUnderTest
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures import unknown

chapter = Chapter("access")

_SHORTEST_DISTINCT_KEY = 8


async def _call_private_operations(caller: ServerUnderTest) -> list[HttpReply]:
    """Call operations that need a token, and do no harm if they are let through."""
    return [
        await caller.get("/v1/harnesses"),
        await caller.get("/v1/models"),
        await caller.get(f"/v1/responses/{unknown.RESPONSE}"),
        await caller.post(f"/v1/responses/{unknown.RESPONSE}/cancel"),
        await caller.submit("ok", previous_response_id=unknown.RESPONSE),
    ]


async def _expect_unauthenticated(caller: ServerUnderTest, code: str) -> str:
    replies = await _call_private_operations(caller)
    for reply in replies:
        reply.expect_error(401, code)
        subject = f"the error type for {reply.request}"
        expect_equal(reply.error().get("type"), "authentication_error", subject)
    return f"{len(replies)} operations answered 401 {code}"


@chapter.check("AUTH-1", official="A-01")
async def no_token(server: ServerUnderTest) -> str:
    """A request without a token is refused."""
    return await _expect_unauthenticated(server.anonymous, "missing_credential")


@chapter.check("AUTH-1", official="A-02")
async def bad_token(server: ServerUnderTest) -> str:
    """A request with an unknown token is refused."""
    caller = server.with_key("uhpkit-check-not-a-token")
    return await _expect_unauthenticated(caller, "invalid_credential")


@chapter.check("AUTH-3")
async def token_not_echoed(server: ServerUnderTest) -> str:
    """Answers and refusals do not hold the caller's token."""
    key = server.key or ""
    assume(len(key) >= _SHORTEST_DISTINCT_KEY, "the key is too short to search for")
    replies = [await server.get("/v1/uhp"), *await _call_private_operations(server)]
    for reply in replies:
        expect(key not in reply.text, f"the answer to {reply.request} holds the key")
    return f"not in {len(replies)} answers"
