"""Builds and versions. No build here needs a registry."""

import asyncio
import time
from typing import NamedTuple

from uhpkit._check.projects import (
    BUILD_TOO_SOON,
    EDITION,
    ROOT,
    SLOW_SECONDS,
    SLOW_SETUP,
    Project,
    assume_python,
    built_project,
    expect_ready,
    facts_in,
    new_project,
    script,
)
from uhpkit._check.registry import Chapter, scenario
from uhpkit._check.replies import Json, Reply
from uhpkit._check.server import Server
from uhpkit._check.verdicts import assume, expect, expect_equal
from uhpkit_api import models

chapter = Chapter("environments", needs="environments")

DEPENDENCY = "uhpkit_check_dependency"
"""A module that only the virtual environment of `python_project` has."""

_FAILING = {"setup.sh": "#!/bin/sh\nexit 3\n"}
_INSTALL = (
    "import pathlib, sysconfig;"
    f"pathlib.Path(sysconfig.get_path('purelib'), '{DEPENDENCY}.py').touch()"
)
_POLL_SECONDS = 0.2


class Built(NamedTuple):
    project: Project
    record: Json


def _logged(record: Json, name: str) -> str:
    found = facts_in(record.get("log") or "").get(name)
    expect(found, f"the log lacks the output of setup.sh: {record.get('log')!r}")
    return str(found)


async def _expect_state(project: Project, *wanted: object) -> None:
    found = await project.read()
    state = found["status"], found.get("version"), found.get("latestVersion")
    expect_equal(state, wanted, "its status, active version and latest version")


async def _look_up(server: Server, manager: str, spec: str) -> Reply:
    reply = await server.get(f"{ROOT}/packages/check?manager={manager}&spec={spec}")
    assume(reply.status != 404, "there is no package check, which is allowed")
    return reply


@scenario(needs="environments")
async def python_project(server: Server) -> Built:
    await assume_python(server)
    project = await new_project(server)
    setup = script(venv=f'.venv/bin/python -c "{_INSTALL}"')
    files = {"requirements.txt": "# None\n", "setup.sh": setup}
    return Built(project, await project.build(files))


@scenario()
async def three_builds(server: Server) -> Built:
    """The last one is meant to fail."""
    project = await new_project(server)
    await project.build({EDITION: "one"})
    await project.build({EDITION: "two"})
    return Built(project, await project.ended(await project.start(_FAILING)))


@chapter.check("ENV-7")
async def runtimes(server: Server) -> str:
    """The server says what it can build with."""
    found = (await server.get(f"{ROOT}/runtimes")).ok(models.EnvironmentRuntimes)
    return f"Python {found.get('python')}, Node.js {found.get('node')}"


@chapter.check("ENV-9", official="EN-03")
async def first_build(server: Server) -> str:
    """The first build is version 1, and becomes the active one."""
    project = await new_project(server)
    started = await project.start({EDITION: "one"})
    expect_equal(started.get("version"), 1, "the first version")
    expect_ready(await project.ended(started))
    await _expect_state(project, "ready", 1, 1)
    return "version 1 is ready and active"


@chapter.check("ENV-7")
async def snapshot(server: Server) -> str:
    """A build has the source, less any .venv or node_modules."""
    unwanted = {".venv/uhpkit-check": "", "node_modules/uhpkit-check": ""}
    setup = script(
        source=f"cat {EDITION}", copied=" || ".join(f"cat {each}" for each in unwanted)
    )
    project = await new_project(server)
    record = await project.build({EDITION: "one", "setup.sh": setup, **unwanted})
    expect(_logged(record, "source") == "yes", "setup.sh does not run in the source")
    expect(_logged(record, "copied") == "no", "a dependency folder was copied")
    return "setup.sh found the source, and neither folder"


@chapter.check("ENV-7", python_project)
async def setup_runs_last(server: Server, built: Built) -> str:
    """A requirements.txt gives a virtual environment, before setup.sh runs."""
    expect(_logged(built.record, "venv") == "yes", "setup.sh found no working .venv")
    return "setup.sh could use .venv"


@chapter.check("ENV-8")
async def progress(server: Server) -> str:
    """A build answers at once, and its record names a stage while it runs."""
    project = await new_project(server)
    started = await project.start(SLOW_SETUP)
    expect_equal(started.get("status"), "building", "the new build's status")
    status, records = (await project.read())["status"], []
    while (record := await project.record(started))["status"] == "building":
        records.append(record)
        if record.get("stage"):
            break
        await asyncio.sleep(_POLL_SECONDS)
    assume(records, BUILD_TOO_SOON)
    expect_equal(status, "building", "the environment's status")
    expect(records[-1].get("stage"), f"no stage in {len(records)} reads of the record")
    return f"seen at the stage {records[-1]['stage']!r}"


@chapter.check("ENV-4")
async def busy(server: Server) -> str:
    """During a build, another build and a deletion are refused."""
    project = await new_project(server)
    await project.write(SLOW_SETUP)
    earliest_end = time.monotonic() + SLOW_SECONDS
    await project.start({})
    for method, tail in (("POST", "/build"), ("DELETE", "")):
        reply = await server.request(method, project.path + tail)
        assume(not reply.is_success or time.monotonic() < earliest_end, BUILD_TOO_SOON)
        reply.refused(409, "environment_busy")
    return "409 environment_busy for both"


@chapter.check("ENV-9", three_builds)
async def failed_build(server: Server, built: Built) -> str:
    """A failed build says why, and leaves the active version as it was."""
    expect_equal(built.record["status"], "failed", "a build whose setup.sh fails")
    expect(built.record.get("error"), "the failed build has no error")
    await _expect_state(built.project, "ready", 2, 3)
    return f"version 2 is still active after: {built.record['error']}"


@chapter.check("ENV-9")
async def failed_first_build(server: Server) -> str:
    """An environment whose only build failed is failed, and has no active version."""
    project = await new_project(server)
    await project.ended(await project.start(_FAILING))
    await _expect_state(project, "failed", None, 1)
    return "failed, with no version"


@chapter.check("ENV-8", three_builds, official="EN-03")
async def versions(server: Server, built: Built) -> str:
    """Every build is listed, and the active one is named."""
    reply = await server.get(f"{built.project.path}/versions")
    found = reply.ok(models.EnvironmentVersionList)
    listed = sorted((each["version"], each["status"]) for each in found["versions"])
    wanted = [(1, "ready"), (2, "ready"), (3, built.record["status"])]
    expect_equal(listed, wanted, "the list of versions")
    expect_equal(found.get("active"), 2, "the active version")
    return "three, of which the second is active"


@chapter.check("ENV-10", three_builds, official="EN-04")
async def unfinished_version(server: Server, built: Built) -> str:
    """A version that failed, or was never built, cannot be made active."""
    assume(built.record["status"] == "failed", "the build did not fail")
    for version in (3, 99):
        (await built.project.activate(version)).refused(409, "environment_not_ready")
    return "409 environment_not_ready for both"


# Last of those that share the builds, since it changes the active version.
@chapter.check("ENV-10", three_builds, official="EN-04")
async def rollback(server: Server, built: Built) -> str:
    """An earlier version can be made active, with no new build."""
    found = (await built.project.activate(1)).ok(models.Environment)
    expect_equal(found.get("version"), 1, "the version in the answer")
    await _expect_state(built.project, "ready", 1, 3)
    return "version 1 is active again"


@chapter.check("ENV-15", built_project)
async def build_isolation(server: Server, other: Project) -> str:
    """A build cannot read another environment."""
    project = await new_project(server)
    record = await project.build({"setup.sh": script(read=other.prying()["read"])})
    expect(_logged(record, "read") == "no", f"a build read {other.made['mount']}")
    return f"setup.sh could not read {other.made['mount']}"


@chapter.check("ENV-11", official="EN-09")
async def package_check(server: Server) -> str:
    """The package check, if there is one, tells a known package from an unknown one."""
    await assume_python(server)
    known = (await _look_up(server, "pip", "pip")).ok(models.EnvironmentPackageCheck)
    assume(known["exists"], f"the registry gave no pip: {known.get('error')}")
    expect(known.get("latest"), "pip exists, but has no latest version")
    reply = await _look_up(server, "pip", "uhpkit-check-no-such-package")
    exists = reply.ok(models.EnvironmentPackageCheck)["exists"]
    assume(exists is not None, "the registry did not answer")
    expect(not exists, f"a package that nobody published exists: {reply}")
    return f"pip {known['latest']} exists, and a made-up name does not"


@chapter.check("ENV-11", official="EN-09")
async def unknown_manager(server: Server) -> str:
    """The package check, if there is one, refuses a manager that does not exist."""
    reply = await _look_up(server, "uhpkit-check", "pip")
    reply.expect_status(400, 422)  # GAP-8
    reply.refused(reply.status, "environment_invalid")
    return f"{reply.status} environment_invalid"
