"""What a second principal can see or do of the first one's objects."""

from uhpkit._check import paths
from uhpkit._check.chapters.idempotency import Keyed, keyed_task
from uhpkit._check.projects import Project, built_project
from uhpkit._check.registry import SECOND_KEY, Chapter
from uhpkit._check.replies import Json
from uhpkit._check.scenarios import (
    BRIEF,
    LONG,
    TOO_SOON,
    artifact,
    blocking_task,
    post_harness,
    share_link,
    start_running,
    uploaded_file,
    usable_base,
    with_file,
    writing_task,
)
from uhpkit._check.server import Server
from uhpkit._check.verdicts import assume, expect
from uhpkit._check.wire_files import skill_manifest

chapter = Chapter("isolation", needs=SECOND_KEY)


async def _expect_hidden(server: Server, path: str, *requests: str) -> str:
    """Each request is a method and, after a space, what to add to `path`."""
    # A 404 proves nothing unless the owner gets something else.
    own = await server.get(path)
    assume(own.is_success, f"not even the owner can read it: {own}")
    for request in requests:
        method, _, tail = request.partition(" ")
        (await server.stranger.request(method, path + tail)).expect_status(404)
    after = await server.get(path)
    expect(after.is_success, f"the owner has lost it: {after}")
    return f"404 for {', '.join(requests)}"


async def _expect_unlisted(server: Server, path: str, hidden_id: str) -> None:
    reply = await server.stranger.get(path)
    reply.ok()
    expect(hidden_id not in reply.text, f"{path} shows {hidden_id} to the second key")


@chapter.check("AUTH-2", usable_base)
async def harnesses(server: Server, base: str) -> str:
    """Another principal cannot list, read, use, change or delete a harness."""
    skill = {"name": "notes", "files": [skill_manifest("notes")]}
    made = (await post_harness(server, base, skills=[skill])).ok()
    path, stranger = paths.of_harness(made), server.stranger
    await _expect_unlisted(server, "/v1/harnesses", made["id"])
    (await stranger.put(path, {"base": base, "name": "taken"})).expect_status(404)
    used = await stranger.submit(BRIEF, metadata={"harness_id": made["id"]})
    used.expect_status(404)
    reads = ["GET", "GET /models", "GET /skills/notes/files"]
    reads += ["GET /plugin"] if server.has("plugins") else []
    return await _expect_hidden(server, path, *reads, "DELETE")


@chapter.check("AUTH-2", built_project)
async def environments(server: Server, project: Project) -> str:
    """Another principal cannot list, read, use, change or delete an environment."""
    stranger, path = server.stranger, project.path
    await _expect_unlisted(server, "/v1/environments", project.id)
    used = await stranger.submit(BRIEF, metadata={"environment": project.id})
    used.refused(404, "environment_not_found")
    if server.has("harness_management"):
        for theirs in (await stranger.get("/v1/harnesses")).ok()["harnesses"][:1]:
            named = await post_harness(stranger, theirs["base"], environment=project.id)
            named.refused(404, "environment_not_found")
    for reply in await project.try_everything(stranger):
        reply.expect_status(404)
    after = await server.get(path)
    expect(after.is_success, f"the owner has lost it: {after}")
    return "404 for every operation, and for a task that names it"


@chapter.check("AUTH-2", writing_task, artifact)
async def artifacts(server: Server, response: Json, file: Json) -> str:
    """Another principal cannot list or download artifacts."""
    listing = f"{paths.of_session(response)}/files"
    await _expect_hidden(server, listing, "GET", "GET /archive")
    await _expect_hidden(server, paths.of_content(file), "GET")
    return "404 for the list, the archive and the content"


@chapter.check("AUTH-2", uploaded_file)
async def uploads(server: Server, file: Json) -> str:
    """Another principal cannot attach an upload."""
    reply = await server.stranger.submit(with_file({"file_id": file["id"]}))
    reply.refused(404, "file_not_found")
    return "404 file_not_found"


@chapter.check("AUTH-2", keyed_task, tasks=1)
async def idempotency_keys(server: Server, keyed: Keyed) -> str:
    """Another principal cannot get a response by repeating its idempotency key."""
    theirs = (await server.stranger.submit(BRIEF, headers=keyed.headers)).ok()
    expect(theirs["id"] != keyed.response["id"], "the second key got our response")
    return "the same idempotency key ran a task of its own"


@chapter.check("AUTH-2", needs="streaming cancellation", tasks=1)
async def running_tasks(server: Server) -> str:
    """Another principal cannot follow or cancel a running task."""
    _, response = await start_running(server, LONG)
    (await server.stranger.follow(response, after=0)).expect_status(404)
    for path in (paths.of_response(response), paths.of_session(response)):
        (await server.stranger.post(f"{path}/cancel")).expect_status(404)
    status = (await server.reread(response))["status"]
    expect(status != "cancelled", "the second key got 404, but the task is cancelled")
    assume(status == "in_progress", TOO_SOON)
    return "404 for each, and the task ran on"


@chapter.check("AUTH-2", blocking_task, needs="session_sharing")
async def shares(server: Server, response: Json) -> str:
    """Another principal cannot read, make or revoke a share."""
    await share_link(server, response)
    path = f"{paths.of_session(response)}/share"
    return await _expect_hidden(server, path, "GET", "POST", "DELETE")


@chapter.check("AUTH-2", blocking_task)
async def responses(server: Server, response: Json) -> str:
    """Another principal cannot read, continue or delete a response."""
    continued = await server.stranger.submit(BRIEF, previous_response_id=response["id"])
    continued.expect_status(404)
    path = paths.of_response(response)
    return await _expect_hidden(server, path, "GET", "GET /input_items", "DELETE")


@chapter.check("AUTH-2", blocking_task, needs="session_listing")
async def sessions(server: Server, response: Json) -> str:
    """Another principal cannot list, read or delete a session."""
    await _expect_unlisted(server, "/v1/sessions?limit=100", paths.session_id(response))
    path = paths.of_session(response)
    # Below class full, a server may have no DELETE here for anyone.
    is_full = server.discovery.get("conformance_class") == "full"
    requests = ["GET", "GET /turns", *["DELETE"] * is_full]
    return await _expect_hidden(server, path, *requests)
