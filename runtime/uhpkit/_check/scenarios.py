"""Tasks and objects that several chapters look at, so that each is paid for once."""

import uuid
from typing import NamedTuple

from uhpkit._check import paths
from uhpkit._check.ledger import NAME_PREFIX
from uhpkit._check.registry import scenario
from uhpkit._check.replies import Json, Reply, Stream
from uhpkit._check.server import Server
from uhpkit._check.verdicts import (
    assume,
    ending_of,
    expect,
    expect_equal,
    expect_not_stopped,
)

BRIEF = "Answer only: ok"
MEDIUM = "Count from 1 to 30, with one number on each line."
"""Lasts long enough to be disturbed, and is left to finish."""
LONG = (
    "Count slowly from 1 to 300. Put each number on a line of its own, first in digits "
    "and then in words. Do not leave any out, do not shorten the list, and do not use "
    "any tools. You will be stopped before the end, which is as it should be."
)
"""Is always stopped early."""
WRITE = "Write ok to uhpkit-check.txt"

FINAL_STATUSES = ("completed", "failed", "incomplete", "cancelled")
ABSENT = "0" * 32
"""With a prefix, an id that names nothing."""
MCP_URL = "https://mcp.example.invalid/uhpkit-check"
TOO_SOON = "the task ended too soon"


def text_of(response: Json) -> str:
    messages = [item for item in response["output"] if item["type"] == "message"]
    parts = [part for item in messages for part in item.get("content", ())]
    return "".join(part.get("text", "") for part in parts)


def with_file(part: Json) -> list[Json]:
    text = {"type": "input_text", "text": BRIEF}
    return [{"role": "user", "content": [text, {"type": "input_file", **part}]}]


def new_name() -> str:
    return NAME_PREFIX + uuid.uuid4().hex[:8]


def new_idempotency_key() -> dict[str, str]:
    return {"Idempotency-Key": f"uhpkit-check-{uuid.uuid4().hex}"}


def assume_running(response: Json) -> None:
    """For a task that a check means to disturb, and has not disturbed yet."""
    expect(response["status"] != "failed", ending_of(response))
    assume(response["status"] == "in_progress", TOO_SOON)


async def start_running(server: Server, prompt: str) -> tuple[Stream, Json]:
    """A streamed task that the server has just confirmed to be running."""
    stream = await server.stream(prompt)
    response = await server.reread(stream.first_response())
    assume_running(response)
    return stream, response


async def delete_session(server: Server, response: Json) -> None:
    reply = await server.delete(paths.of_session(response))
    is_required = server.discovery.get("conformance_class") == "full"
    assume(
        is_required or reply.status not in (404, 405, 501),
        f"below class full, a server need not delete sessions: {reply}",
    )
    reply.expect_status(200, 202, 204)


async def post_harness(server: Server, base: str, **config: object) -> Reply:
    name = new_name()
    reply = await server.post("/v1/harnesses", {"name": name, "base": base, **config})
    if reply.is_success:
        # Checks change and delete it, so it must not be one of the user's.
        expect_equal(reply.json.get("name"), name, "the new harness's name")
    return reply


async def share_link(server: Server, response: Json) -> str:
    share = (await server.post(f"{paths.of_session(response)}/share")).ok()
    return server.link(share["url"])


@scenario()
async def chosen_harness(server: Server) -> Json:
    listed: list[Json] = (await server.get("/v1/harnesses")).ok()["harnesses"]
    assume(listed, "the server lists no harness")
    return next((h for h in listed if h["id"] == server.harness_id), listed[0])


@scenario(needs="harness_management")
async def usable_base(server: Server) -> str:
    """GAP-7: a refusal may be the only place that names the bases."""
    listed = (await server.get("/v1/harnesses")).ok()["harnesses"]
    listed.sort(key=lambda harness: harness["id"] != server.harness_id)
    refusal = (await post_harness(server, "uhpkit-no-such-base")).json.get("error")
    supported = ((refusal or {}).get("detail") or {}).get("supported") or []
    in_use = [h["base"] for h in listed if h["base"] in supported or not supported]
    assume(in_use or supported, "the server names no base to make a harness on")
    return str([*in_use, *supported][0])


@scenario(tasks=1)
async def blocking_call(server: Server) -> Json:
    """The response to a plain task, however that ended."""
    return (await server.submit(BRIEF)).ok()


@scenario(blocking_call)
async def blocking_task(server: Server, response: Json) -> Json:
    expect_not_stopped(response)
    return response


@scenario(needs="files_output", tasks=1)
async def writing_task(server: Server) -> Json:
    return await server.run(WRITE)


@scenario(writing_task)
async def artifact(server: Server, response: Json) -> Json:
    listing = await server.get(f"{paths.of_session(response)}/files")
    files: list[Json] = listing.ok()["files"]
    assume(files, "the agent wrote no file")
    return files[0]


@scenario(needs="files_input")
async def uploaded_file(server: Server) -> Json:
    file = ("uhpkit-check.txt", b"ok\n", "text/plain")
    return (await server.request("POST", "/v1/files", files={"file": file})).ok()


class DeletedSession(NamedTuple):
    response: Json
    share: Reply | None


@scenario(needs="sessions", tasks=1)
async def deleted_session(server: Server) -> DeletedSession:
    response, share = await server.run(BRIEF), None
    if server.has("session_sharing"):
        share = await server.post(f"{paths.of_session(response)}/share")
    await delete_session(server, response)
    return DeletedSession(response, share)
