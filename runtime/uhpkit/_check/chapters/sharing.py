"""Checks of the links that show a session to anyone."""

import re
from collections.abc import Iterator

from uhpkit._check.assertions import expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, paths
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures.sessions import DeletedSession, deleted_session, share_link
from uhpkit._check.fixtures.tasks import blocking_task
from uhpkit_api import models

chapter = Chapter("sharing", needs="session_sharing")

_SECRET_NAME = re.compile(
    "auth|authorization|api_?key|(access_|refresh_)?token|env|secret|password"
    "|credentials|headers"
)


@scenario(blocking_task)
async def share(server: ServerUnderTest, response: Json) -> HttpReply:
    """The reply to sharing the session of `blocking_task`."""
    return await server.post(f"{paths.of_session(response)}/share")


async def _open_link(
    server: ServerUnderTest, shared: HttpReply, method: str = "GET"
) -> HttpReply:
    link = server.resolve_link(shared.expect_ok()["url"])
    return await server.anonymous.request(method, link)


def _keys_with_values(value: object) -> Iterator[str]:
    """Yield, in lower case, each key at any depth whose value is not empty."""
    if isinstance(value, dict):
        yield from (name.lower() for name in value if value[name])
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _keys_with_values(each)


@chapter.check("SESS-9", share, official="R-08")
async def publish(server: ServerUnderTest, shared: HttpReply) -> str:
    """A POST with no body gives a share with an id and a URL."""
    found = shared.expect_ok(models.SessionShare)
    for name in ("id", "url"):
        expect(found[name], f"expected an id and a URL, but {shared}")
    return "it has an id and a URL"


@chapter.check("SESS-10", share, official="R-01")
async def link_opens(server: ServerUnderTest, shared: HttpReply) -> str:
    """The link opens without a token."""
    return f"a view with {sorted((await _open_link(server, shared)).expect_ok())}"


@chapter.check("SESS-9", blocking_task, share, official="R-02")
async def read_back(server: ServerUnderTest, response: Json, shared: HttpReply) -> str:
    """The share can be read where it was made."""
    found = await server.read(
        f"{paths.of_session(response)}/share", models.SessionShare
    )
    expect_equal(found["id"], shared.expect_ok()["id"], "its id")
    return "the same share"


@chapter.check("SESS-10", blocking_task, share, official="R-03")
async def id_is_no_token(
    server: ServerUnderTest, response: Json, shared: HttpReply
) -> str:
    """A share's id does not work as a bearer token."""
    holder = server.with_key(shared.expect_ok()["id"])
    for path in ("/v1/harnesses", paths.of_response(response)):
        (await holder.get(path)).expect_status(401)
    return "401 as a token"


@chapter.check("SESS-10", share, official="R-04")
async def read_only(server: ServerUnderTest, shared: HttpReply) -> str:
    """The link takes no write."""
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        reply = await _open_link(server, shared, method)
        expect(not reply.is_success, f"a write was taken: {reply}")
    (await _open_link(server, shared)).expect_ok()
    return "four methods are refused, and the link still opens"


@chapter.check("SESS-11", share, official="R-05")
async def no_secrets(server: ServerUnderTest, shared: HttpReply) -> str:
    """The view has no field that is named like a credential."""
    view = (await _open_link(server, shared)).expect_ok()
    found = sorted(set(filter(_SECRET_NAME.fullmatch, _keys_with_values(view))))
    expect(not found, f"the view has {found}")
    return "none at any depth"


@chapter.check("SESS-12", blocking_task, official="R-06")
async def revoke(server: ServerUnderTest, response: Json) -> str:
    """Revoking ends every link that was given out, and sharing again revives none."""
    links = [await share_link(server, response) for _ in range(2)]
    (await server.anonymous.get(links[-1])).expect_status(200)
    revoked = await server.delete(f"{paths.of_session(response)}/share")
    revoked.expect_status(200, 204)
    await share_link(server, response)
    for link in links:
        (await server.anonymous.get(link)).expect_status(404, 410)
    return "both links are dead, even after sharing again"


@chapter.check("SESS-12", deleted_session, official="R-07")
async def ends_with_session(server: ServerUnderTest, deleted: DeletedSession) -> str:
    """A link does not outlive its session."""
    assert deleted.share, "the chapter needs session_sharing"
    (await _open_link(server, deleted.share)).expect_status(404, 410)
    return "the link is dead"
