"""Links that show a session to anyone."""

from collections.abc import Iterator

from uhpkit._check import paths
from uhpkit._check.registry import Chapter, scenario
from uhpkit._check.replies import Json, Reply
from uhpkit._check.scenarios import (
    DeletedSession,
    blocking_task,
    deleted_session,
    share_link,
)
from uhpkit._check.server import Server
from uhpkit._check.verdicts import expect, expect_equal
from uhpkit_api import models

chapter = Chapter("sharing", needs="session_sharing")

_SECRET_NAMES = frozenset(
    ("auth", "authorization", "api_key", "apikey", "token", "access_token", "env")
    + ("refresh_token", "secret", "password", "credentials", "headers")
)


@scenario(blocking_task)
async def share(server: Server, response: Json) -> Reply:
    return await server.post(f"{paths.of_session(response)}/share")


async def _visit(server: Server, published: Reply, method: str = "GET") -> Reply:
    return await server.anonymous.request(method, server.link(published.ok()["url"]))


def _filled_names(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (name.lower() for name in value if value[name])
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _filled_names(each)


@chapter.check("SESS-9", share, official="R-08")
async def publish(server: Server, published: Reply) -> str:
    """A POST with no body gives a share with an id and a URL."""
    found = published.ok(models.SessionShare)
    expect(found["id"] and found["url"], f"expected an id and a URL, but {published}")
    return "it has an id and a URL"


@chapter.check("SESS-10", share, official="R-01")
async def link_opens(server: Server, published: Reply) -> str:
    """The link opens without a token."""
    return f"a view with {sorted((await _visit(server, published)).ok())}"


@chapter.check("SESS-9", blocking_task, share, official="R-02")
async def read_back(server: Server, response: Json, published: Reply) -> str:
    """The share can be read where it was made."""
    reply = await server.get(f"{paths.of_session(response)}/share")
    expect_equal(reply.ok(models.SessionShare)["id"], published.ok()["id"], "its id")
    return "the same share"


@chapter.check("SESS-10", blocking_task, share, official="R-03")
async def id_is_no_token(server: Server, response: Json, published: Reply) -> str:
    """A share's id does not work as a bearer token."""
    holder = server.with_key(published.ok()["id"])
    for path in ("/v1/harnesses", paths.of_response(response)):
        (await holder.get(path)).expect_status(401)
    return "401 as a token"


@chapter.check("SESS-10", share, official="R-04")
async def read_only(server: Server, published: Reply) -> str:
    """The link takes no write."""
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        reply = await _visit(server, published, method)
        expect(not reply.is_success, f"a write was taken: {reply}")
    (await _visit(server, published)).ok()
    return "four methods are refused, and the link still opens"


@chapter.check("SESS-11", share, official="R-05")
async def no_secrets(server: Server, published: Reply) -> str:
    """The view has no field that is named like a credential."""
    view = (await _visit(server, published)).ok()
    found = sorted(_SECRET_NAMES.intersection(_filled_names(view)))
    expect(not found, f"the view has {found}")
    return "none at any depth"


@chapter.check("SESS-12", blocking_task, official="R-06")
async def revoke(server: Server, response: Json) -> str:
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
async def ends_with_session(server: Server, deleted: DeletedSession) -> str:
    """A link does not outlive its session."""
    assert deleted.share, "the chapter needs session_sharing"
    (await _visit(server, deleted.share)).expect_status(404, 410)
    return "the link is dead"
