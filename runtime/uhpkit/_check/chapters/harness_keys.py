"""Checks of creating a harness with an Idempotency-Key."""

import asyncio
from typing import NamedTuple, Self

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, paths
from uhpkit._check.client.created_resources import new_name
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures.harnesses import usable_base

chapter = Chapter("harness-keys")

CAPABILITY = "harness_idempotency"
_COPIES = 4


class KeyedCreation(NamedTuple):
    """A request for a harness that can be sent again with the same key."""

    key: str
    body: Json

    @classmethod
    def on(cls, base: str) -> Self:
        """Make one with a new key and a new name."""
        return cls(new_name(), {"name": new_name(), "base": base})

    async def send(self, server: ServerUnderTest, **changes: object) -> HttpReply:
        """Send it, with `changes` to its body. The server may refuse."""
        headers = {"Idempotency-Key": self.key}
        body = self.body | changes
        return await server.request("POST", "/v1/harnesses", headers=headers, json=body)

    async def create(self, server: ServerUnderTest) -> Json:
        """Send it, and return the harness."""
        harness = (await self.send(server)).expect_ok()
        # Checks delete it, so it must not be one of the user's.
        expect_equal(harness.get("name"), self.body["name"], "the harness's name")
        return harness

    async def expect_one_harness(self, server: ServerUnderTest) -> None:
        """Fail unless exactly one listed harness has its name."""
        names = [each["name"] for each in await server.list_harnesses()]
        expect_equal(names.count(self.body["name"]), 1, "the number of harnesses made")


@chapter.check("HKEY-1", usable_base, official="F-10", needs=CAPABILITY)
async def later(server: ServerUnderTest, base: str) -> str:
    """A repeat gets the first harness, and creates nothing."""
    creation = KeyedCreation.on(base)
    first = await creation.create(server)
    expect_equal((await creation.create(server))["id"], first["id"], "the repeat's id")
    await creation.expect_one_harness(server)
    return f"it got {first['id']} again"


@chapter.check("HKEY-2", usable_base, needs=CAPABILITY)
async def concurrent(server: ServerUnderTest, base: str) -> str:
    """Simultaneous requests with one key all get one harness."""
    creation = KeyedCreation.on(base)
    replies = await asyncio.gather(*(creation.send(server) for _ in range(_COPIES)))
    ids = {reply.expect_ok()["id"] for reply in replies}
    expect(len(ids) == 1, f"{_COPIES} requests with one key got {len(ids)} harnesses")
    await creation.expect_one_harness(server)
    return f"{_COPIES} requests got {ids.pop()}"


@chapter.check("HKEY-3", usable_base, official="F-10", needs=CAPABILITY)
async def other_request(server: ServerUnderTest, base: str) -> str:
    """The same key with another request is refused."""
    creation = KeyedCreation.on(base)
    await creation.create(server)
    reply = await creation.send(server, name=new_name())
    return reply.expect_error(409, "idempotency_key_reused")


@chapter.check("HKEY-4", usable_base, official="F-10", needs=CAPABILITY)
async def freed_by_deletion(server: ServerUnderTest, base: str) -> str:
    """After its harness is deleted, a key makes a new one."""
    creation = KeyedCreation.on(base)
    first = await creation.create(server)
    (await server.delete(paths.of_harness(first))).expect_ok()
    second = await creation.create(server)
    expect(second["id"] != first["id"], "the repeat got the deleted harness")
    await server.read(paths.of_harness(second))
    return f"the repeat made {second['id']}"


@chapter.check("HKEY-5", usable_base, needs="2026-10-19")
async def ignored(server: ServerUnderTest, base: str) -> str:
    """A server that does not report the capability ignores the header."""
    assume(not server.has(CAPABILITY), f"the server has {CAPABILITY}")
    creation = KeyedCreation.on(base)
    first = await creation.create(server)
    second = (await creation.send(server, name=new_name())).expect_ok()
    expect(second["id"] != first["id"], "the key gave the first harness again")
    return "one key made two harnesses"
