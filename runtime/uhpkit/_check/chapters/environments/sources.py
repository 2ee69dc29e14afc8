"""Checks of environments as objects, and of their source files. Nothing is built."""

import io
import tarfile
import zipfile
from collections.abc import Mapping

from uhpkit._check.assertions import expect, expect_equal
from uhpkit._check.client import ServerUnderTest
from uhpkit._check.client.created_resources import UNUSABLE_NAME, new_name
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures import unknown
from uhpkit._check.fixtures.environments import (
    RemoteEnvironment,
    assume_python,
    new_environment,
)
from uhpkit._check.shapes import expect_keys, expect_milliseconds, expect_shape
from uhpkit_api import models

chapter = Chapter("environments")

_FILES = {"run.txt": b"One\r\ntwo\n", "data/raw é.bin": b"\x00\xff\xfe\r\n"}
_TREE = {**_FILES, "data": None}
_ESCAPING_PATH = "../uhpkit-check-escape"


def _zip(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def _tar(files: Mapping[str, bytes], *others: tarfile.TarInfo) -> bytes:
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for member in others:
            archive.addfile(member)
    return content.getvalue()


async def _listed_ids(server: ServerUnderTest) -> list[str]:
    listing = await server.read("/v1/environments", models.EnvironmentList)
    return [each["id"] for each in listing["environments"]]


@chapter.check("ENV-1", needs="2026-09-28")
async def all_or_none(server: ServerUnderTest) -> str:
    """Every operation is there with the capability, and is 404 without it."""
    root = "/v1/environments"
    general = [await server.get(root), await server.get(f"{root}/runtimes")]
    absent = RemoteEnvironment(server, {"id": unknown.ENVIRONMENT})
    particular = await absent.call_every_operation()
    if server.has("environments"):
        for reply in general:
            reply.expect_status(200)
        for reply in particular:
            reply.expect_error(404, "environment_not_found")
        return f"{len(general + particular)} operations are there"
    general.append(await server.get(f"{root}/packages/check?manager=pip&spec=pip"))
    general.append(await server.post(root, {"name": new_name()}))
    for reply in general + particular:
        reply.expect_status(404)
    return f"no capability, and 404 for {len(general + particular)} operations"


@chapter.check("ENV-3", official="EN-01", needs="environments")
async def fields(server: ServerUnderTest) -> str:
    """A new environment is empty, and has a slug and a mount."""
    found = await (await new_environment(server)).read()
    expect_shape(found, models.Environment, "the environment")
    expect_keys(found, "object createdAt", "the environment")
    state = found["status"], found.get("version"), found.get("latestVersion")
    expect_equal(state, ("empty", None, None), "its status and versions")
    mount = found["mount"]
    slug = found["slug"]
    is_placed = slug != "" and mount.startswith("/") and mount.endswith(f"/{slug}")
    expect(is_placed, f"the mount {mount!r} is no absolute path to the slug {slug!r}")
    expect_milliseconds(found["createdAt"])
    return f"empty, at {mount}"


@chapter.check("ENV-2", needs="environments")
async def listing(server: ServerUnderTest) -> str:
    """A new environment is listed."""
    environment = await new_environment(server)
    listed = await _listed_ids(server)
    expect(environment.id in listed, f"{environment.id} is not listed")
    return f"it is among {len(listed)}"


@chapter.check("ENV-3", needs="environments")
async def update(server: ServerUnderTest) -> str:
    """PUT changes the name, description and entry, but never the slug or the mount."""
    environment = await new_environment(server, description="Old", entry="old")
    changes = {"name": new_name(), "description": "New", "entry": "sh new.sh"}
    (await server.put(environment.path, changes)).expect_ok(models.Environment)
    found = await environment.read()
    fixed = {name: environment.created[name] for name in ("id", "slug", "mount")}
    for name, wanted in (changes | fixed).items():
        expect_equal(found.get(name), wanted, f"{name} after PUT")
    return f"renamed, and still at {found['mount']}"


@chapter.check("ENV-2", needs="environments")
async def declared_packages(server: ServerUnderTest) -> str:
    """A declared package is read back with its name and version."""
    await assume_python(server)
    specs = {"pip": ["six==1.16.0"]}
    # GAP-9: the prose and the OpenAPI name different keys.
    environment = await new_environment(server, packages=specs, declared=specs)
    declared = ((await environment.read()).get("declared") or {}).get("pip") or ()
    found = [(each.get("name"), each.get("version")) for each in declared]
    expect_equal(found, [("six", "1.16.0")], "declared.pip")
    return "six, at 1.16.0"


@chapter.check("ENV-2", official="EN-08", needs="environments")
async def delete(server: ServerUnderTest) -> str:
    """A deleted environment is gone, with its files."""
    environment = await new_environment(server)
    await environment.write(_FILES)
    (await server.delete(environment.path)).expect_ok(models.EnvironmentDeleted)
    for path in (environment.path, environment.file_path("run.txt")):
        (await server.get(path)).expect_error(404, "environment_not_found")
    expect(environment.id not in await _listed_ids(server), "it is still listed")
    return "404 afterwards, and not listed"


@chapter.check("ENV-4", needs="environments")
async def unusable_name(server: ServerUnderTest) -> str:
    """A name that yields no slug is refused."""
    reply = await server.post("/v1/environments", {"name": UNUSABLE_NAME})
    return reply.expect_error(422, "environment_invalid")


@chapter.check("ENV-4", needs="environments")
async def taken_slug(server: ServerUnderTest) -> str:
    """Two environments cannot have one slug."""
    name = (await new_environment(server)).created["name"]
    reply = await server.post("/v1/environments", {"name": name})
    return reply.expect_error(409, "environment_exists")


@chapter.check("ENV-5", official="EN-02", needs="environments")
async def source_files(server: ServerUnderTest) -> str:
    """Files are kept byte for byte, listed with their folders, and counted."""
    environment = await new_environment(server)
    await environment.write({"run.txt": b"This is longer, and is overwritten."})
    await environment.write(_FILES)
    await environment.expect_source(_TREE)
    size = (await environment.read()).get("files") or {}
    wanted = len(_FILES), sum(map(len, _FILES.values()))
    expect_equal((size.get("count"), size.get("bytes")), wanted, "its count and bytes")
    return "nested, binary and CRLF files are intact"


@chapter.check("ENV-5", needs="environments")
async def folders(server: ServerUnderTest) -> str:
    """An empty folder can be made, and a full one deleted."""
    environment = await new_environment(server)
    await environment.write(_FILES)
    (await server.post(f"{environment.path}/directories", {"path": "a/b"})).expect_ok()
    (await server.delete(environment.file_path("data"))).expect_ok()
    wanted = {"run.txt": _FILES["run.txt"], "a": None, "a/b": None}
    await environment.expect_source(wanted)
    return "one made, and one deleted with its file"


@chapter.check("ENV-5", official="EN-02", needs="environments")
async def escaping_paths(server: ServerUnderTest) -> str:
    """A path that leaves the environment is refused."""
    environment = await new_environment(server)
    for path in (_ESCAPING_PATH, f"a/../{_ESCAPING_PATH}"):
        reply = await server.post(f"{environment.path}/directories", {"path": path})
        reply.request += f" with {path}"
        reply.expect_error(422, "environment_invalid")
    encoded = _ESCAPING_PATH.replace(".", "%2E").replace("/", "%2F")
    path = f"{environment.path}/files/{encoded}"
    reply = await server.request("PUT", path, content=b"ok")
    # A proxy or a router may refuse or resolve the URL before the rule applies.
    reply.expect_status(422, 400, 404, 405)
    await environment.expect_source({})
    return "refused as a folder and as a file"


@chapter.check("ENV-6", needs="environments")
async def import_archives(server: ServerUnderTest) -> str:
    """A zip or a tar lands as it is, less the one folder that wraps it."""
    wrapped = {f"project/{name}": data for name, data in _FILES.items()}
    for pack, media_type in ((_zip, "application/zip"), (_tar, "application/gzip")):
        environment = await new_environment(server)
        reply = await environment.import_archive(pack(wrapped), media_type)
        result = reply.expect_ok(models.EnvironmentImportResult)
        await environment.expect_source(_TREE, f"the source from {media_type}")
        expect_equal(result.get("written", len(_FILES)), len(_FILES), "written")
    return "both are intact and unwrapped"


@chapter.check("ENV-6", needs="environments")
async def import_replace(server: ServerUnderTest) -> str:
    """An import lands over the source, unless it is to replace it."""
    environment = await new_environment(server)
    old = {"old.txt": b"old", "run.txt": b"old"}
    await environment.write(old)
    for query, wanted in (("", {**old, **_TREE}), ("?replace=1", _TREE)):
        reply = await environment.import_archive(_zip(_FILES), "application/zip", query)
        reply.expect_ok()
        await environment.expect_source(wanted, f"the source after import{query}")
    return "merged, and then replaced"


@chapter.check("ENV-6", needs="environments")
async def import_drops(server: ServerUnderTest) -> str:
    """Links and escaping members are dropped, and counted."""
    link = tarfile.TarInfo("link")
    link.type = tarfile.SYMTYPE
    link.linkname = _ESCAPING_PATH
    environment = await new_environment(server)
    archive = _tar({**_FILES, _ESCAPING_PATH: b"ok"}, link)
    result = (await environment.import_archive(archive, "application/gzip")).expect_ok()
    await environment.expect_source(_TREE)
    expect_equal(result.get("skipped"), 2, "skipped")
    return "a link and an escape are skipped"


@chapter.check("ENV-6", needs="environments")
async def import_invalid(server: ServerUnderTest) -> str:
    """An import that is neither an archive nor a repository is refused."""
    environment = await new_environment(server)
    reply = await environment.import_archive(b"This is no archive.", "application/zip")
    return reply.expect_error(422, "environment_invalid")
