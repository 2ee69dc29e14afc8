"""Checks that a second principal cannot see or change the first one's objects."""

from uhpkit._check.assertions import assume, expect
from uhpkit._check.chapters.execution.idempotency import RepeatedRequest, keyed_task
from uhpkit._check.chapters.harness_keys import KeyedCreation
from uhpkit._check.client import Json, ServerUnderTest, paths
from uhpkit._check.declarations import SECOND_KEY, Chapter
from uhpkit._check.fixtures import prompts
from uhpkit._check.fixtures.environments import RemoteEnvironment, built_project
from uhpkit._check.fixtures.files import artifact, uploaded_file, writing_task
from uhpkit._check.fixtures.harnesses import new_harness, post_harness, usable_base
from uhpkit._check.fixtures.packages import NOTES_SKILL
from uhpkit._check.fixtures.sessions import share_link
from uhpkit._check.fixtures.tasks import blocking_task, start_running
from uhpkit._check.responses import TOO_SOON

chapter = Chapter("isolation", needs=SECOND_KEY)


async def _expect_hidden(server: ServerUnderTest, path: str, *requests: str) -> str:
    """Fail unless the other principal gets 404 for each request, and return evidence.

    A request is a method and, after a space, what to add to `path`.
    """
    # A 404 proves nothing unless the owner gets something else.
    own = await server.get(path)
    assume(own.is_success, f"not even the owner can read it: {own}")
    for request in requests:
        method, _, tail = request.partition(" ")
        (await server.other_principal.request(method, path + tail)).expect_status(404)
    after = await server.get(path)
    expect(after.is_success, f"the owner has lost it: {after}")
    return f"404 for {', '.join(requests)}"


async def _expect_unlisted(server: ServerUnderTest, path: str, hidden_id: str) -> None:
    reply = await server.other_principal.get(path)
    reply.expect_ok()
    expect(hidden_id not in reply.text, f"{path} shows {hidden_id} to the second key")


@chapter.check("AUTH-2", usable_base)
async def harnesses(server: ServerUnderTest, base: str) -> str:
    """Another principal cannot list, read, use, change or delete a harness."""
    created = await new_harness(server, base, skills=[NOTES_SKILL])
    path = paths.of_harness(created)
    other = server.other_principal
    await _expect_unlisted(server, "/v1/harnesses", created["id"])
    (await other.put(path, {"base": base, "name": "taken"})).expect_status(404)
    used = await other.submit(prompts.SHORT, metadata={"harness_id": created["id"]})
    used.expect_status(404)
    reads = ["GET", "GET /models", "GET /skills/notes/files"]
    if server.has("plugins"):
        reads.append("GET /plugin")
    return await _expect_hidden(server, path, *reads, "DELETE")


@chapter.check("HKEY-1", usable_base, needs="harness_idempotency")
async def harness_keys(server: ServerUnderTest, base: str) -> str:
    """Another principal cannot get a harness by repeating its idempotency key."""
    creation = KeyedCreation.on(base)
    ours = await creation.create(server)
    theirs = await creation.create(server.other_principal)
    expect(theirs["id"] != ours["id"], "the second key got our harness")
    return "the same idempotency key made a harness of its own"


@chapter.check("AUTH-2", built_project)
async def environments(server: ServerUnderTest, environment: RemoteEnvironment) -> str:
    """Another principal cannot list, read, use, change or delete an environment."""
    other = server.other_principal
    await _expect_unlisted(server, "/v1/environments", environment.id)
    used = await other.submit(prompts.SHORT, metadata={"environment": environment.id})
    used.expect_error(404, "environment_not_found")
    if server.has("harness_management"):
        for theirs in (await other.list_harnesses())[:1]:
            base = theirs["base"]
            reply = await post_harness(other, base, environment=environment.id)
            reply.expect_error(404, "environment_not_found")
    as_other = RemoteEnvironment(other, environment.created)
    for reply in await as_other.call_every_operation():
        reply.expect_status(404)
    after = await server.get(environment.path)
    expect(after.is_success, f"the owner has lost it: {after}")
    return "404 for every operation, and for a task that names it"


@chapter.check("AUTH-2", writing_task, artifact)
async def artifacts(server: ServerUnderTest, response: Json, file: Json) -> str:
    """Another principal cannot list or download artifacts."""
    listing = f"{paths.of_session(response)}/files"
    await _expect_hidden(server, listing, "GET", "GET /archive")
    await _expect_hidden(server, paths.of_content(file), "GET")
    return "404 for the list, the archive and the content"


@chapter.check("AUTH-2", uploaded_file)
async def uploads(server: ServerUnderTest, file: Json) -> str:
    """Another principal cannot attach an upload."""
    task_input = prompts.with_file({"file_id": file["id"]})
    reply = await server.other_principal.submit(task_input)
    return reply.expect_error(404, "file_not_found")


@chapter.check("AUTH-2", keyed_task, tasks=1)
async def idempotency_keys(server: ServerUnderTest, repeated: RepeatedRequest) -> str:
    """Another principal cannot get a response by repeating its idempotency key."""
    reply = await server.other_principal.submit(prompts.SHORT, headers=repeated.headers)
    theirs = reply.expect_ok()
    expect(theirs["id"] != repeated.response["id"], "the second key got our response")
    return "the same idempotency key ran a task of its own"


@chapter.check("AUTH-2", needs="streaming cancellation", tasks=1)
async def running_tasks(server: ServerUnderTest) -> str:
    """Another principal cannot follow or cancel a running task."""
    _, response = await start_running(server, prompts.LONG)
    (await server.other_principal.follow(response, after=0)).expect_status(404)
    for path in (paths.of_response(response), paths.of_session(response)):
        (await server.other_principal.post(f"{path}/cancel")).expect_status(404)
    status = (await server.reread(response))["status"]
    expect(status != "cancelled", "the second key got 404, but the task is cancelled")
    assume(status == "in_progress", TOO_SOON)
    return "404 for each, and the task ran on"


@chapter.check("AUTH-2", blocking_task, needs="session_sharing")
async def shares(server: ServerUnderTest, response: Json) -> str:
    """Another principal cannot read, make or revoke a share."""
    await share_link(server, response)
    path = f"{paths.of_session(response)}/share"
    return await _expect_hidden(server, path, "GET", "POST", "DELETE")


@chapter.check("BRANCH-8", blocking_task, needs="session_branching")
async def branches(server: ServerUnderTest, response: Json) -> str:
    """Another principal cannot branch from a response."""
    reply = await server.other_principal.submit(
        prompts.SHORT, previous_response_id=response["id"], branch=True
    )
    return reply.expect_error(404, "response_not_found")


@chapter.check("AUTH-2", blocking_task)
async def responses(server: ServerUnderTest, response: Json) -> str:
    """Another principal cannot read, continue or delete a response."""
    other = server.other_principal
    continued = await other.submit(prompts.SHORT, previous_response_id=response["id"])
    continued.expect_status(404)
    path = paths.of_response(response)
    return await _expect_hidden(server, path, "GET", "GET /input_items", "DELETE")


@chapter.check("AUTH-2", blocking_task, needs="session_listing")
async def sessions(server: ServerUnderTest, response: Json) -> str:
    """Another principal cannot list, read or delete a session."""
    await _expect_unlisted(server, "/v1/sessions?limit=100", paths.session_id(response))
    path = paths.of_session(response)
    requests = ["GET", "GET /turns"]
    # Below class full, a server may have no DELETE here for anyone.
    if server.discovery.get("conformance_class") == "full":
        requests.append("DELETE")
    return await _expect_hidden(server, path, *requests)
