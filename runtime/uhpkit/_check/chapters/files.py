"""Checks of the files that go into a task, and the artifacts that come out."""

import io
import zipfile

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import Json, ServerUnderTest, paths
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures import prompts, unknown
from uhpkit._check.fixtures.files import artifact, uploaded_file, writing_task
from uhpkit._check.responses import expect_not_stopped
from uhpkit._check.shapes import expect_keys, expect_shape
from uhpkit_api import models

chapter = Chapter("files")


async def _expect_accepted(server: ServerUnderTest, part: Json) -> str:
    response = (await server.submit(prompts.with_file(part))).expect_ok(models.Response)
    expect_not_stopped(response)
    return f"accepted, and the task is {response['status']}"


@chapter.check("FILE-1", official="X-05", needs="files_input", tasks=1)
async def inline_input(server: ServerUnderTest) -> str:
    """A task takes a file as a data URL."""
    return await _expect_accepted(server, prompts.INLINE_FILE)


@chapter.check("FILE-2", uploaded_file, official="X-09")
async def upload(server: ServerUnderTest, file: Json) -> str:
    """An upload is described with its name and size."""
    expect_shape(file, models.File, "the upload")
    expect_keys(file, "object bytes created_at", "the upload")
    found = file["filename"], file["bytes"]
    expect_equal(found, ("uhpkit-check.txt", 3), "its name and size")
    return str(file["id"])


@chapter.check("FILE-1", uploaded_file, official="X-09", tasks=1)
async def uploaded_input(server: ServerUnderTest, file: Json) -> str:
    """A task takes an upload by its id."""
    return await _expect_accepted(server, {"file_id": file["id"]})


@chapter.check("FILE-4", writing_task, official="X-06")
async def listing(server: ServerUnderTest, response: Json) -> str:
    """A session lists its artifacts."""
    reply = await server.get(f"{paths.of_session(response)}/files")
    files = reply.expect_ok(models.SessionFileList)["files"]
    for file in files:
        expect_keys(file, "container_id bytes created_at", file["filename"])
    return f"{[file['filename'] for file in files]}"


@chapter.check("FILE-3", writing_task, artifact)
async def citation(server: ServerUnderTest, response: Json, file: Json) -> str:
    """A file that the agent wrote is cited on its message."""
    parts = [part for item in response["output"] for part in item.get("content", ())]
    annotations = [each for part in parts for each in part.get("annotations", ())]
    cited = [a for a in annotations if a.get("type") == "container_file_citation"]
    expect(cited, f"{file['filename']} is listed, but no file is cited")
    for each in cited:
        expect_keys(each, "container_id file_id filename download_url", "a citation")
    return f"{[each['filename'] for each in cited]}"


@chapter.check("FILE-5", artifact, official="X-07")
async def download(server: ServerUnderTest, file: Json) -> str:
    """An artifact downloads as its own bytes, with nosniff."""
    reply = await server.get(paths.of_content(file))
    reply.expect_status(200)
    sniffing = reply.headers.get("x-content-type-options", "").lower()
    expect_equal(sniffing, "nosniff", "X-Content-Type-Options")
    expect_equal(len(reply.body), file.get("bytes"), "the number of bytes")
    return f"{len(reply.body)} bytes of {reply.headers.get('content-type')}"


@chapter.check("FILE-7", writing_task, artifact)
async def archive(server: ServerUnderTest, response: Json, file: Json) -> str:
    """If a session's artifacts download as an archive, it is a zip that holds them."""
    reply = await server.get(f"{paths.of_session(response)}/files/archive")
    assume(reply.status not in (404, 405, 501), "there is no archive, which is allowed")
    reply.expect_status(200)
    content = io.BytesIO(reply.body)
    expect(zipfile.is_zipfile(content), "the archive is not a zip file")
    with zipfile.ZipFile(content) as opened:
        names = opened.namelist()
    is_held = any(name.endswith(file["filename"]) for name in names)
    expect(is_held, f"{file['filename']} is not among {names}")
    return f"{names}"


@chapter.check("FILE-8", writing_task, official="X-08")
async def no_traversal(server: ServerUnderTest, response: Json) -> str:
    """A file id cannot lead out of its container."""
    files = (await server.get(f"{paths.of_session(response)}/files")).json.get("files")
    own = files[0] if files else {"container_id": unknown.CONTAINER}
    # A file that most systems have, and that holds nothing private.
    for slash in ("/", "%2f"):
        file_id = slash.join(["%2E%2E"] * 12 + ["etc", "os-release"])
        reply = await server.get(f"{paths.of_container(own)}/files/{file_id}/content")
        found = f"{reply.request} answered {reply.status}"
        expect(reply.status in (400, 403, 404), found)
    return "plain and escaped slashes are refused"
