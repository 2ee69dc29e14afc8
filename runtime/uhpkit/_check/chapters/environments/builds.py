"""Checks of builds and versions. No build here needs a package registry."""

import asyncio
import time
from typing import NamedTuple

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import shell
from uhpkit._check.fixtures.environments import (
    EDITION_FILE,
    RemoteEnvironment,
    assume_python,
    built_project,
    expect_ready,
    new_environment,
)
from uhpkit_api import models

chapter = Chapter("environments", needs="environments")

DEPENDENCY = "uhpkit_check_dependency"
"""A module that only the virtual environment of `python_project` has."""

SLOW_SECONDS = 2
SLOW_SETUP = {"setup.sh": f"#!/bin/sh\nsleep {SLOW_SECONDS}\n"}
"""Source files whose build lasts long enough to be looked at."""
BUILD_TOO_SOON = "the build ended too soon"

_FAILING_SETUP = {"setup.sh": "#!/bin/sh\nexit 3\n"}
_INSTALL = (
    "import pathlib, sysconfig;"
    f"pathlib.Path(sysconfig.get_path('purelib'), '{DEPENDENCY}.py').touch()"
)
_POLL_SECONDS = 0.2


class BuiltEnvironment(NamedTuple):
    """An environment, with the record of its last build."""

    environment: RemoteEnvironment
    record: Json


def _expect_logged(record: Json, name: str, wanted: str, otherwise: str) -> None:
    """Fail unless a build's log holds this finding of its setup.sh."""
    found = shell.parse_findings(record.get("log") or "").get(name)
    expect(found, f"the log lacks the output of setup.sh: {record.get('log')!r}")
    expect(found == wanted, otherwise)


async def _expect_state(environment: RemoteEnvironment, *wanted: object) -> None:
    """Fail unless the status, active version and latest version are as wanted."""
    found = await environment.read()
    state = found["status"], found.get("version"), found.get("latestVersion")
    expect_equal(state, wanted, "its status, active version and latest version")


async def _check_package(server: ServerUnderTest, manager: str, spec: str) -> HttpReply:
    query = f"manager={manager}&spec={spec}"
    reply = await server.get(f"/v1/environments/packages/check?{query}")
    assume(reply.status != 404, "there is no package check, which is allowed")
    return reply


@scenario(needs="environments")
async def python_project(server: ServerUnderTest) -> BuiltEnvironment:
    """An environment whose build put `DEPENDENCY` in a virtual environment."""
    await assume_python(server)
    environment = await new_environment(server)
    setup = shell.script(venv=f'.venv/bin/python -c "{_INSTALL}"')
    files = {"requirements.txt": "# None\n", "setup.sh": setup}
    return BuiltEnvironment(environment, await environment.build(files))


@scenario()
async def three_builds(server: ServerUnderTest) -> BuiltEnvironment:
    """An environment with two good builds, and a third that is meant to fail."""
    environment = await new_environment(server)
    await environment.build({EDITION_FILE: "one"})
    await environment.build({EDITION_FILE: "two"})
    return BuiltEnvironment(environment, await environment.try_build(_FAILING_SETUP))


@chapter.check("ENV-7")
async def runtimes(server: ServerUnderTest) -> str:
    """The server says what it can build with."""
    found = await server.read("/v1/environments/runtimes", models.EnvironmentRuntimes)
    return f"Python {found.get('python')}, Node.js {found.get('node')}"


@chapter.check("ENV-9", official="EN-03")
async def first_build(server: ServerUnderTest) -> str:
    """The first build is version 1, and becomes the active one."""
    environment = await new_environment(server)
    started = await environment.start_build({EDITION_FILE: "one"})
    expect_equal(started.get("version"), 1, "the first version")
    expect_ready(await environment.wait_for_build(started))
    await _expect_state(environment, "ready", 1, 1)
    return "version 1 is ready and active"


@chapter.check("ENV-7")
async def snapshot(server: ServerUnderTest) -> str:
    """A build has the source, less any .venv or node_modules."""
    unwanted = {".venv/uhpkit-check": "", "node_modules/uhpkit-check": ""}
    read_either = " || ".join(f"cat {each}" for each in unwanted)
    setup = shell.script(source=f"cat {EDITION_FILE}", copied=read_either)
    environment = await new_environment(server)
    files = {EDITION_FILE: "one", "setup.sh": setup, **unwanted}
    record = await environment.build(files)
    _expect_logged(record, "source", "yes", "setup.sh does not run in the source")
    _expect_logged(record, "copied", "no", "a dependency folder was copied")
    return "setup.sh found the source, and neither folder"


@chapter.check("ENV-7", python_project)
async def setup_runs_last(server: ServerUnderTest, built: BuiltEnvironment) -> str:
    """A requirements.txt gives a virtual environment, before setup.sh runs."""
    _expect_logged(built.record, "venv", "yes", "setup.sh found no working .venv")
    return "setup.sh could use .venv"


@chapter.check("ENV-8")
async def progress(server: ServerUnderTest) -> str:
    """A build answers at once, and its record names a stage while it runs."""
    environment = await new_environment(server)
    started = await environment.start_build(SLOW_SETUP)
    expect_equal(started.get("status"), "building", "the new build's status")
    status = (await environment.read())["status"]
    records = []
    while (record := await environment.read_build(started))["status"] == "building":
        records.append(record)
        if record.get("stage"):
            break
        await asyncio.sleep(_POLL_SECONDS)
    assume(records, BUILD_TOO_SOON)
    expect_equal(status, "building", "the environment's status")
    expect(records[-1].get("stage"), f"no stage in {len(records)} reads of the record")
    return f"seen at the stage {records[-1]['stage']!r}"


@chapter.check("ENV-4")
async def busy(server: ServerUnderTest) -> str:
    """During a build, another build and a deletion are refused."""
    environment = await new_environment(server)
    await environment.write(SLOW_SETUP)
    earliest_end = time.monotonic() + SLOW_SECONDS
    await environment.start_build({})
    for method, tail in (("POST", "/build"), ("DELETE", "")):
        reply = await server.request(method, environment.path + tail)
        assume(not reply.is_success or time.monotonic() < earliest_end, BUILD_TOO_SOON)
        reply.expect_error(409, "environment_busy")
    return "409 environment_busy for both"


@chapter.check("ENV-9", three_builds)
async def failed_build(server: ServerUnderTest, built: BuiltEnvironment) -> str:
    """A failed build says why, and leaves the active version as it was."""
    expect_equal(built.record["status"], "failed", "a build whose setup.sh fails")
    expect(built.record.get("error"), "the failed build has no error")
    await _expect_state(built.environment, "ready", 2, 3)
    return f"version 2 is still active after: {built.record['error']}"


@chapter.check("ENV-9")
async def failed_first_build(server: ServerUnderTest) -> str:
    """An environment whose only build failed is failed, and has no active version."""
    environment = await new_environment(server)
    await environment.try_build(_FAILING_SETUP)
    await _expect_state(environment, "failed", None, 1)
    return "failed, with no version"


@chapter.check("ENV-8", three_builds, official="EN-03")
async def versions(server: ServerUnderTest, built: BuiltEnvironment) -> str:
    """Every build is listed, and the active one is named."""
    path = f"{built.environment.path}/versions"
    found = await server.read(path, models.EnvironmentVersionList)
    listed = sorted((each["version"], each["status"]) for each in found["versions"])
    wanted = [(1, "ready"), (2, "ready"), (3, built.record["status"])]
    expect_equal(listed, wanted, "the list of versions")
    expect_equal(found.get("active"), 2, "the active version")
    return "three, of which the second is active"


@chapter.check("ENV-10", three_builds, official="EN-04")
async def unfinished_version(server: ServerUnderTest, built: BuiltEnvironment) -> str:
    """A version that failed, or was never built, cannot be made active."""
    assume(built.record["status"] == "failed", "the build did not fail")
    for version in (3, 99):
        reply = await built.environment.activate(version)
        reply.expect_error(409, "environment_not_ready")
    return "409 environment_not_ready for both"


# Last of those that share the builds, since it changes the active version.
@chapter.check("ENV-10", three_builds, official="EN-04")
async def rollback(server: ServerUnderTest, built: BuiltEnvironment) -> str:
    """An earlier version can be made active, with no new build."""
    found = (await built.environment.activate(1)).expect_ok(models.Environment)
    expect_equal(found.get("version"), 1, "the version in the answer")
    await _expect_state(built.environment, "ready", 1, 3)
    return "version 1 is active again"


@chapter.check("ENV-15", built_project)
async def build_isolation(server: ServerUnderTest, other: RemoteEnvironment) -> str:
    """A build cannot read another environment."""
    environment = await new_environment(server)
    setup = shell.script(read=other.access_attempts()["read"])
    record = await environment.build({"setup.sh": setup})
    _expect_logged(record, "read", "no", f"a build read {other.created['mount']}")
    return f"setup.sh could not read {other.created['mount']}"


@chapter.check("ENV-11", official="EN-09")
async def package_check(server: ServerUnderTest) -> str:
    """The package check, if there is one, tells a known package from an unknown one."""
    await assume_python(server)
    reply = await _check_package(server, "pip", "pip")
    known = reply.expect_ok(models.EnvironmentPackageCheck)
    assume(known["exists"], f"the registry gave no pip: {known.get('error')}")
    expect(known.get("latest"), "pip exists, but has no latest version")
    reply = await _check_package(server, "pip", "uhpkit-check-no-such-package")
    exists = reply.expect_ok(models.EnvironmentPackageCheck)["exists"]
    assume(exists is not None, "the registry did not answer")
    expect(not exists, f"a package that nobody published exists: {reply}")
    return f"pip {known['latest']} exists, and a made-up name does not"


@chapter.check("ENV-11", official="EN-09")
async def unknown_manager(server: ServerUnderTest) -> str:
    """The package check, if there is one, refuses a manager that does not exist."""
    reply = await _check_package(server, "uhpkit-check", "pip")
    reply.expect_status(400, 422)  # GAP-8
    return reply.expect_error(reply.status, "environment_invalid")
