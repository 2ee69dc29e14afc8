"""Checks of the error envelope and its codes."""

import re

from uhpkit._check.assertions import expect
from uhpkit._check.client import HttpReply, ServerUnderTest
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures import unknown
from uhpkit._check.shapes import expect_keys, expect_shape
from uhpkit_api import models

chapter = Chapter("errors")

_TRACE = re.compile(
    r'Traceback \(most recent|File "[^"]+", line \d|\bat \S+ ?\(\S+:\d+'
    r"|goroutine \d+ \[|site-packages/|node_modules/"
)


def _expect_envelope(reply: HttpReply, *statuses: int) -> str:
    reply.expect_status(*statuses)
    error = reply.error()
    subject = f"the error for {reply.request}"
    expect_keys(error, "type code message param detail", subject)
    expect_shape(error, models.Error, subject)
    return f"{reply.status} {error['code']}"


async def _post_malformed(server: ServerUnderTest, content: bytes) -> HttpReply:
    headers = {"Content-Type": "application/json"}
    return await server.request(
        "POST", "/v1/responses", headers=headers, content=content
    )


@chapter.check("ERR-1", official="E-01")
async def envelope(server: ServerUnderTest) -> str:
    """A refusal has all five fields of an error."""
    return _expect_envelope(await server.get(f"/v1/harnesses/{unknown.HARNESS}"), 404)


@chapter.check("ERR-1")
async def unknown_route(server: ServerUnderTest) -> str:
    """A path that does not exist is refused in the envelope too."""
    return _expect_envelope(await server.get("/v1/uhpkit-no-such-route"), 404)


@chapter.check("ERR-1")
async def unknown_method(server: ServerUnderTest) -> str:
    """A method that a path lacks is refused in the envelope too."""
    return _expect_envelope(await server.request("PATCH", "/v1/models"), 404, 405)


@chapter.check("ERR-3", official="E-02")
async def harness_not_found(server: ServerUnderTest) -> str:
    """An unknown harness has the standard code."""
    reply = await server.get(f"/v1/harnesses/{unknown.HARNESS}")
    return reply.expect_error(404, "harness_not_found")


@chapter.check("ERR-3", official="E-03")
async def response_not_found(server: ServerUnderTest) -> str:
    """An unknown response has the standard code."""
    reply = await server.get(f"/v1/responses/{unknown.RESPONSE}")
    return reply.expect_error(404, "response_not_found")


@chapter.check("ERR-3", needs="session_listing")
async def session_not_found(server: ServerUnderTest) -> str:
    """An unknown session has the standard code."""
    reply = await server.get(f"/v1/sessions/{unknown.SESSION}")
    return reply.expect_error(404, "session_not_found")


@chapter.check("ERR-3")
async def invalid_input(server: ServerUnderTest) -> str:
    """Broken JSON, and a task with no usable input, are invalid_input."""
    for content in (b'{"input": ', b"[]", b"{}", b'{"input": 1}'):
        reply = await _post_malformed(server, content)
        reply.request += f" with {content.decode()}"
        reply.expect_error(400, "invalid_input")
    return "400 invalid_input for four malformed bodies"


@chapter.check("ERR-2", official="E-04")
async def no_traces(server: ServerUnderTest) -> str:
    """Refusals show no stack trace."""
    for reply in (
        await server.get(f"/v1/harnesses/{unknown.HARNESS}"),
        await server.get(f"/v1/responses/{unknown.RESPONSE}"),
        await _post_malformed(server, b'{"input": '),
    ):
        text = reply.text.replace('\\"', '"').replace("\\n", "\n")
        expect(not _TRACE.search(text), f"internals are shown: {reply}")
    return "none in three refusals"
