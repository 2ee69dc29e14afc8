"""Environments as objects, and their source files. Nothing here is built."""

import io
import tarfile
import zipfile
from collections.abc import Mapping

from uhpkit._check.ledger import UNUSABLE_NAME
from uhpkit._check.projects import (
    NO_ENVIRONMENT,
    ROOT,
    Project,
    assume_python,
    new_project,
)
from uhpkit._check.registry import Chapter
from uhpkit._check.scenarios import new_name
from uhpkit._check.server import Server
from uhpkit._check.verdicts import expect, expect_equal, expect_keys, expect_shape
from uhpkit_api import models

chapter = Chapter("environments")

_NEEDS = "environments"
_FILES = {"run.txt": b"One\r\ntwo\n", "data/raw é.bin": b"\x00\xff\xfe\r\n"}
_TREE = {**_FILES, "data": None}
_ESCAPE = "../uhpkit-check-escape"
_YEAR_2001_IN_MILLISECONDS = 10**12


def _zip(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def _tar(files: Mapping[str, bytes], *others: tarfile.TarInfo) -> bytes:
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, data in files.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for member in others:
            archive.addfile(member)
    return content.getvalue()


async def _listed_ids(server: Server) -> list[str]:
    listed = (await server.get(ROOT)).ok(models.EnvironmentList)["environments"]
    return [each["id"] for each in listed]


@chapter.check("ENV-1", needs="2026-09-28")
async def all_or_none(server: Server) -> str:
    """Every operation is there with the capability, and is 404 without it."""
    general = [await server.get(ROOT), await server.get(f"{ROOT}/runtimes")]
    particular = await Project(server, {"id": NO_ENVIRONMENT}).try_everything(server)
    if server.has("environments"):
        for reply in general:
            reply.expect_status(200)
        for reply in particular:
            reply.refused(404, "environment_not_found")
        return f"{len(general + particular)} operations are there"
    general.append(await server.get(f"{ROOT}/packages/check?manager=pip&spec=pip"))
    general.append(await server.post(ROOT, {"name": new_name()}))
    for reply in general + particular:
        reply.expect_status(404)
    return f"no capability, and 404 for {len(general + particular)} operations"


@chapter.check("ENV-3", official="EN-01", needs=_NEEDS)
async def fields(server: Server) -> str:
    """A new environment is empty, and has a slug and a mount."""
    found = await (await new_project(server)).read()
    expect_shape(found, models.Environment, "the environment")
    expect_keys(found, "object createdAt", "the environment")
    state = found["status"], found.get("version"), found.get("latestVersion")
    expect_equal(state, ("empty", None, None), "its status and versions")
    mount, slug, created = found["mount"], found["slug"], found["createdAt"]
    is_placed = slug and mount.startswith("/") and mount.endswith(f"/{slug}")
    expect(is_placed, f"the mount {mount!r} is no absolute path to the slug {slug!r}")
    is_recent = created >= _YEAR_2001_IN_MILLISECONDS
    expect(is_recent, f"createdAt {created} is not in milliseconds")
    return f"empty, at {mount}"


@chapter.check("ENV-2", needs=_NEEDS)
async def listing(server: Server) -> str:
    """A new environment is listed."""
    project = await new_project(server)
    listed = await _listed_ids(server)
    expect(project.id in listed, f"{project.id} is not listed")
    return f"it is among {len(listed)}"


@chapter.check("ENV-3", needs=_NEEDS)
async def update(server: Server) -> str:
    """PUT changes the name, description and entry, but never the slug or the mount."""
    project = await new_project(server, description="Old", entry="old")
    changes = {"name": new_name(), "description": "New", "entry": "sh new.sh"}
    (await server.put(project.path, changes)).ok(models.Environment)
    found = await project.read()
    fixed = {name: project.made[name] for name in ("id", "slug", "mount")}
    for name, wanted in (changes | fixed).items():
        expect_equal(found.get(name), wanted, f"{name} after PUT")
    return f"renamed, and still at {found['mount']}"


@chapter.check("ENV-2", needs=_NEEDS)
async def declared_packages(server: Server) -> str:
    """A declared package is read back with its name and version."""
    await assume_python(server)
    specs = {"pip": ["six==1.16.0"]}
    # GAP-9: the prose and the OpenAPI name different keys.
    project = await new_project(server, packages=specs, declared=specs)
    declared = ((await project.read()).get("declared") or {}).get("pip") or ()
    found = [(each.get("name"), each.get("version")) for each in declared]
    expect_equal(found, [("six", "1.16.0")], "declared.pip")
    return "six, at 1.16.0"


@chapter.check("ENV-2", official="EN-08", needs=_NEEDS)
async def delete(server: Server) -> str:
    """A deleted environment is gone, with its files."""
    project = await new_project(server)
    await project.write(_FILES)
    (await server.delete(project.path)).ok(models.EnvironmentDeleted)
    for path in (project.path, project.file("run.txt")):
        (await server.get(path)).refused(404, "environment_not_found")
    expect(project.id not in await _listed_ids(server), "it is still listed")
    return "404 afterwards, and not listed"


@chapter.check("ENV-4", needs=_NEEDS)
async def unusable_name(server: Server) -> str:
    """A name that yields no slug is refused."""
    reply = await server.post(ROOT, {"name": UNUSABLE_NAME})
    reply.refused(422, "environment_invalid")
    return "422 environment_invalid"


@chapter.check("ENV-4", needs=_NEEDS)
async def taken_slug(server: Server) -> str:
    """Two environments cannot have one slug."""
    name = (await new_project(server)).made["name"]
    (await server.post(ROOT, {"name": name})).refused(409, "environment_exists")
    return "409 environment_exists"


@chapter.check("ENV-5", official="EN-02", needs=_NEEDS)
async def source_files(server: Server) -> str:
    """Files are kept byte for byte, listed with their folders, and counted."""
    project = await new_project(server)
    await project.write({"run.txt": b"This is longer, and is overwritten."})
    await project.write(_FILES)
    expect_equal(await project.tree(), _TREE, "the source")
    size = (await project.read()).get("files") or {}
    wanted = len(_FILES), sum(map(len, _FILES.values()))
    expect_equal((size.get("count"), size.get("bytes")), wanted, "its count and bytes")
    return "nested, binary and CRLF files are intact"


@chapter.check("ENV-5", needs=_NEEDS)
async def folders(server: Server) -> str:
    """An empty folder can be made, and a full one deleted."""
    project = await new_project(server)
    await project.write(_FILES)
    (await server.post(f"{project.path}/directories", {"path": "a/b"})).ok()
    (await server.delete(project.file("data"))).ok()
    wanted = {"run.txt": _FILES["run.txt"], "a": None, "a/b": None}
    expect_equal(await project.tree(), wanted, "the source")
    return "one made, and one deleted with its file"


@chapter.check("ENV-5", official="EN-02", needs=_NEEDS)
async def escaping_paths(server: Server) -> str:
    """A path that leaves the environment is refused."""
    project = await new_project(server)
    for path in (_ESCAPE, f"a/../{_ESCAPE}"):
        reply = await server.post(f"{project.path}/directories", {"path": path})
        reply.request += f" with {path}"
        reply.refused(422, "environment_invalid")
    hidden = _ESCAPE.replace(".", "%2E").replace("/", "%2F")
    reply = await server.request("PUT", project.file("") + hidden, content=b"ok")
    # A proxy or a router may refuse or resolve the URL before the rule applies.
    reply.expect_status(422, 400, 404, 405)
    expect_equal(await project.tree(), {}, "the source")
    return "refused as a folder and as a file"


@chapter.check("ENV-6", needs=_NEEDS)
async def import_archives(server: Server) -> str:
    """A zip or a tar lands as it is, less the one folder that wraps it."""
    wrapped = {f"project/{name}": data for name, data in _FILES.items()}
    for pack, media_type in ((_zip, "application/zip"), (_tar, "application/gzip")):
        project = await new_project(server)
        reply = await project.take(pack(wrapped), media_type)
        written = reply.ok(models.EnvironmentImportResult).get("written", len(_FILES))
        expect_equal(await project.tree(), _TREE, f"the source from {media_type}")
        expect_equal(written, len(_FILES), "written")
    return "both are intact and unwrapped"


@chapter.check("ENV-6", needs=_NEEDS)
async def import_replace(server: Server) -> str:
    """An import lands over the source, unless it is to replace it."""
    project = await new_project(server)
    await project.write(old := {"old.txt": b"old", "run.txt": b"old"})
    for query, wanted in (("", {**old, **_TREE}), ("?replace=1", _TREE)):
        (await project.take(_zip(_FILES), "application/zip", query)).ok()
        expect_equal(await project.tree(), wanted, f"the source after import{query}")
    return "merged, and then replaced"


@chapter.check("ENV-6", needs=_NEEDS)
async def import_drops(server: Server) -> str:
    """Links and escaping members are dropped, and counted."""
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, _ESCAPE
    project = await new_project(server)
    archive = _tar({**_FILES, _ESCAPE: b"ok"}, link)
    result = (await project.take(archive, "application/gzip")).ok()
    expect_equal(await project.tree(), _TREE, "the source")
    expect_equal(result.get("skipped"), 2, "skipped")
    return "a link and an escape are skipped"


@chapter.check("ENV-6", needs=_NEEDS)
async def import_invalid(server: Server) -> str:
    """An import that is neither an archive nor a repository is refused."""
    project = await new_project(server)
    reply = await project.take(b"This is no archive.", "application/zip")
    reply.refused(422, "environment_invalid")
    return "422 environment_invalid"
