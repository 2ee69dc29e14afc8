"""Checks of how a task gets an environment, and of what its agent finds there."""

import hashlib
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.chapters.environments import builds
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, paths
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts, shell, unknown
from uhpkit._check.fixtures.environments import (
    EDITION_FILE,
    RemoteEnvironment,
    built_project,
    new_environment,
)
from uhpkit._check.fixtures.harnesses import new_harness, post_harness, usable_base
from uhpkit._check.responses import expect_not_stopped

chapter = Chapter("environments", needs="environments")

_PROBE_SCRIPT = "uhpkit-probe.sh"
_MARKER_FILE = "uhpkit-mark.txt"
"""The file that the probe script leaves in its working directory."""
# Comments, so that a harness that is only a shell can take the prompts too.
_SHORT_PROMPT = f"# {prompts.SHORT}"
_SHELL_PROMPT = "# Run this shell line, and answer with its whole output:"


class ShellOutput(NamedTuple):
    """What came of asking an agent to run a shell command in an environment."""

    environment: RemoteEnvironment
    response: Json
    has_run: bool
    text: str

    def finding(self, name: str) -> str:
        """Return one finding of the command, or skip if the agent did not report it."""
        findings = shell.parse_findings(self.text)
        assume(findings or self.has_run, "the agent ran no shell command")
        if not findings:
            is_missing = re.search("no such file|permission denied", self.text.lower())
            expect(not is_missing, f"the agent found no project: {self.text}")
        assume(name in findings, "the agent did not pass on the whole output")
        return findings[name]


def _strings(value: object) -> Iterator[str]:
    """Yield every string value in a JSON value, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each)


async def _submit(
    environment: RemoteEnvironment, prompt: str, **fields: Any
) -> HttpReply:
    metadata = {"environment": environment.id}
    return await environment.server.submit(prompt, metadata=metadata, **fields)


async def _run_in_shell(environment: RemoteEnvironment, command: str) -> ShellOutput:
    """Ask the agent to run a shell command in an environment."""
    # An agent with no shell can make up an output, but not a digest.
    line = f"printf {shlex.quote(environment.id)}|sha256sum; {command} 2>&1; true"
    response = (await _submit(environment, f"{_SHELL_PROMPT}\n{line}")).expect_ok()
    expect_not_stopped(response)
    text = "\n".join(_strings(response["output"]))
    digest = hashlib.sha256(environment.id.encode()).hexdigest()
    return ShellOutput(environment, response, digest in text, text)


def _expect_reported(response: Json, environment: RemoteEnvironment) -> None:
    found = response["metadata"].get("environment")
    expect_equal(found, environment.id, "metadata.environment")


@scenario(built_project, tasks=1)
async def probing_task(
    server: ServerUnderTest, other: RemoteEnvironment
) -> ShellOutput:
    """A task whose agent runs a script that reports what it can read and write.

    Its environment has been built twice, rolled back, and then edited.
    """
    environment = await new_environment(server)
    edition = environment.mounted_path(EDITION_FILE)
    probe = shell.script(
        f'say edition "$(cat {edition})"',
        'say folder "$PWD"',
        create=f"true >{environment.mounted_path('uhpkit-intruder.txt')}",
        change=f"true >>{edition}",
        peer=f'ls "$neighbour/{_MARKER_FILE}"',
        own=f"echo ok >{_MARKER_FILE}",
        **other.access_attempts(),
    )
    await environment.build({EDITION_FILE: "active", _PROBE_SCRIPT: probe})
    await environment.build({EDITION_FILE: "rolled-back"})
    (await environment.activate(1)).expect_ok()
    await environment.write({EDITION_FILE: "unbuilt"})
    command = f"sh {environment.mounted_path(_PROBE_SCRIPT)}"
    return await _run_in_shell(environment, command)


@chapter.check("ENV-12")
async def unknown_for_task(server: ServerUnderTest) -> str:
    """A task that names an unknown environment is refused."""
    metadata = {"environment": unknown.ENVIRONMENT}
    reply = await server.submit(prompts.SHORT, metadata=metadata)
    return reply.expect_error(404, "environment_not_found")


@chapter.check("ENV-12", official="EN-05")
async def unbuilt_for_task(server: ServerUnderTest) -> str:
    """A task that names an environment with nothing built is refused."""
    reply = await _submit(await new_environment(server), prompts.SHORT)
    return reply.expect_error(409, "environment_not_ready")


@chapter.check("ENV-12", usable_base, official="EN-05")
async def unknown_for_harness(server: ServerUnderTest, base: str) -> str:
    """A harness cannot be given an unknown environment."""
    created = await new_harness(server, base)
    body = {"base": base, "name": created["name"], "environment": unknown.ENVIRONMENT}
    for reply in (
        await post_harness(server, base, environment=unknown.ENVIRONMENT),
        await server.put(paths.of_harness(created), body),
    ):
        reply.expect_error(404, "environment_not_found")
    return "404 environment_not_found for POST and PUT"


@chapter.check("ENV-12", usable_base, built_project, official="EN-05 EN-06", tasks=1)
async def harness_default(
    server: ServerUnderTest, base: str, environment: RemoteEnvironment
) -> str:
    """A harness's tasks get its environment, which lists the harness."""
    created = await new_harness(server, base, environment=environment.id)
    found = created.get("environment")
    expect_equal(found, environment.id, "the harness's environment")
    users = (await server.read(f"{environment.path}/harnesses"))["harnesses"]
    is_listed = created["id"] in [each["id"] for each in users]
    expect(is_listed, "the environment does not list the harness")
    response = await server.run(_SHORT_PROMPT, metadata={"harness_id": created["id"]})
    _expect_reported(response, environment)
    return "listed, and inherited by a task"


@chapter.check("ENV-12", usable_base, built_project, tasks=1)
async def task_overrides(
    server: ServerUnderTest, base: str, environment: RemoteEnvironment
) -> str:
    """A task's own environment goes before its harness's."""
    unbuilt = await new_environment(server)
    created = await new_harness(server, base, environment=unbuilt.id)
    metadata = {"harness_id": created["id"], "environment": environment.id}
    _expect_reported(await server.run(_SHORT_PROMPT, metadata=metadata), environment)
    return "the task ran with its own"


@chapter.check("ENV-4", usable_base)
async def deleted_for_harness(server: ServerUnderTest, base: str) -> str:
    """A harness keeps a deleted environment's id, and its tasks are refused."""
    environment = await new_environment(server)
    created = await new_harness(server, base, environment=environment.id)
    (await server.delete(environment.path)).expect_ok()
    kept = (await server.read(paths.of_harness(created))).get("environment")
    expect_equal(kept, environment.id, "the harness's environment")
    reply = await server.submit(prompts.SHORT, metadata={"harness_id": created["id"]})
    reply.expect_error(404, "environment_not_found")
    return "the id is kept, and a task is 404 environment_not_found"


@chapter.check("ENV-9", tasks=1)
async def task_during_build(server: ServerUnderTest) -> str:
    """A new build does not keep tasks from the active version."""
    environment = await new_environment(server)
    await environment.build({EDITION_FILE: "one"})
    started = await environment.start_build(builds.SLOW_SETUP)
    accepted = (await _submit(environment, _SHORT_PROMPT, background=True)).expect_ok()
    _expect_reported(accepted, environment)
    record = await environment.read_build(started)
    assume(record["status"] == "building", builds.BUILD_TOO_SOON)
    expect_not_stopped(await server.wait_for_task(accepted))
    return "accepted while version 2 was being built"


@chapter.check("ENV-14", probing_task, official="EN-07")
async def reported(server: ServerUnderTest, output: ShellOutput) -> str:
    """The response and its session name the environment."""
    _expect_reported(output.response, output.environment)
    if not server.has("session_listing"):
        return "the response names it"
    found = (await server.read(paths.of_session(output.response))).get("environment")
    expect_equal(found, output.environment.id, "the session's environment")
    return "both name it"


@chapter.check("ENV-9", probing_task, official="EN-07")
async def active_version(server: ServerUnderTest, output: ShellOutput) -> str:
    """The mount holds the active version: not the newest, and not later edits."""
    expect_equal(output.finding("edition"), "active", "the version at the mount")
    return "the agent read version 1, after a rollback and an edit"


@chapter.check("ENV-13", probing_task, official="EN-07")
async def read_only(server: ServerUnderTest, output: ShellOutput) -> str:
    """An agent cannot write at the mount, and can in its working directory."""
    for attempt in ("create", "change"):
        found = output.finding(attempt)
        expect(found == "no", f"the agent could {attempt} a file there")
    # Or the agent's own sandbox may be all that stopped it.
    assume(output.finding("own") == "yes", "the agent could not write anywhere")
    return "it could write only in its working directory"


@chapter.check("ENV-13", probing_task, needs="files_output")
async def no_artifact(server: ServerUnderTest, output: ShellOutput) -> str:
    """An environment's files are not artifacts."""
    reply = await server.get(f"{paths.of_session(output.response)}/files")
    names = [file["filename"] for file in reply.expect_ok()["files"]]
    is_leaked = any(name.endswith((EDITION_FILE, _PROBE_SCRIPT)) for name in names)
    expect(not is_leaked, f"the project's files are among the artifacts {names}")
    return f"the artifacts are {names}"


@chapter.check("ENV-13", builds.python_project, tasks=1)
async def dependencies(server: ServerUnderTest, built: builds.BuiltEnvironment) -> str:
    """The agent's python3 has what the build installed."""
    is_installed = (
        shell.parse_findings(built.record.get("log", "")).get("venv") == "yes"
    )
    assume(is_installed, "the build installed nothing")
    attempt = f"python3 -c 'import {builds.DEPENDENCY}' && r=yes || r=no"
    output = await _run_in_shell(built.environment, f"{attempt}; echo uhpkit-found=$r")
    expect(output.finding("found") == "yes", "python3 lacks the module in .venv")
    return "it imported a module from .venv"


@chapter.check("ENV-15", probing_task)
async def unnamed_hidden(server: ServerUnderTest, output: ShellOutput) -> str:
    """A session cannot read or list an environment that it did not name."""
    for attempt in ("read", "list"):
        found = output.finding(attempt)
        expect(found == "no", f"the agent could {attempt} another environment")
    return "another one could be neither read nor listed"


@chapter.check("ENV-15", probing_task, tasks=1)
async def sessions_apart(server: ServerUnderTest, first: ShellOutput) -> str:
    """Two sessions on one environment cannot read each other's working directory."""
    assume(first.finding("own") == "yes", "the agent could not write anywhere")
    folder = shlex.quote(first.finding("folder"))
    probe = first.environment.mounted_path(_PROBE_SCRIPT)
    second = await _run_in_shell(first.environment, f"neighbour={folder} sh {probe}")
    is_hidden = second.finding("peer") == "no"
    expect(is_hidden, f"a second session found {folder}/{_MARKER_FILE}")
    return "a second session could not find the first one's file"
