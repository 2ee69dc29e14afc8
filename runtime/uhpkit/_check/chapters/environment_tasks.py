"""How a task gets an environment, and what its agent finds there."""

import hashlib
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from uhpkit._check import paths
from uhpkit._check.chapters.environment_builds import DEPENDENCY, Built, python_project
from uhpkit._check.projects import (
    BUILD_TOO_SOON,
    EDITION,
    NO_ENVIRONMENT,
    SLOW_SETUP,
    Project,
    built_project,
    facts_in,
    new_project,
    script,
)
from uhpkit._check.registry import Chapter, scenario
from uhpkit._check.replies import Json, Reply
from uhpkit._check.scenarios import BRIEF, post_harness, usable_base
from uhpkit._check.server import Server
from uhpkit._check.verdicts import assume, expect, expect_equal, expect_not_stopped

chapter = Chapter("environments", needs="environments")

_PROBE = "uhpkit-probe.sh"
_MARK = "uhpkit-mark.txt"
"""What the probe leaves in its working directory."""
# Comments, so that a harness that is only a shell can take the prompts too.
_BRIEF = f"# {BRIEF}"
_REQUEST = "# Run this shell line, and answer with its whole output:"


class Probed(NamedTuple):
    project: Project
    response: Json
    has_run: bool
    text: str

    def fact(self, name: str) -> str:
        facts = facts_in(self.text)
        assume(facts or self.has_run, "the agent ran no shell command")
        is_missing = not facts and any(
            each in self.text.lower() for each in ("no such file", "permission denied")
        )
        expect(not is_missing, f"the agent found no project: {self.text}")
        assume(name in facts, "the agent did not pass on the whole output")
        return facts[name]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


async def _submit(project: Project, prompt: str, *, background: bool = False) -> Reply:
    fields: Json = {"background": True} if background else {}
    metadata = {"environment": project.id}
    return await project.server.submit(prompt, metadata=metadata, **fields)


async def _run(project: Project, command: str) -> Probed:
    # An agent with no shell can make up an output, but not a digest.
    line = f"printf {shlex.quote(project.id)}|sha256sum; {command} 2>&1; true"
    response = (await _submit(project, f"{_REQUEST}\n{line}")).ok()
    expect_not_stopped(response)
    text = "\n".join(_strings(response["output"]))
    digest = hashlib.sha256(project.id.encode()).hexdigest()
    return Probed(project, response, digest in text, text)


def _expect_reported(response: Json, project: Project) -> None:
    found = response["metadata"].get("environment")
    expect_equal(found, project.id, "metadata.environment")


@scenario(built_project, tasks=1)
async def probing_task(server: Server, other: Project) -> Probed:
    """Its environment has been built twice, rolled back, and then edited."""
    project = await new_project(server)
    edition = project.mounted(EDITION)
    probe = script(
        f'say edition "$(cat {edition})"',
        'say folder "$PWD"',
        create=f"true >{project.mounted('uhpkit-intruder.txt')}",
        change=f"true >>{edition}",
        peer=f'ls "$neighbour/{_MARK}"',
        own=f"echo ok >{_MARK}",
        **other.prying(),
    )
    await project.build({EDITION: "active", _PROBE: probe})
    await project.build({EDITION: "rolled-back"})
    (await project.activate(1)).ok()
    await project.write({EDITION: "unbuilt"})
    return await _run(project, f"sh {project.mounted(_PROBE)}")


@chapter.check("ENV-12")
async def unknown_for_task(server: Server) -> str:
    """A task that names an unknown environment is refused."""
    reply = await server.submit(BRIEF, metadata={"environment": NO_ENVIRONMENT})
    reply.refused(404, "environment_not_found")
    return "404 environment_not_found"


@chapter.check("ENV-12", official="EN-05")
async def unbuilt_for_task(server: Server) -> str:
    """A task that names an environment with nothing built is refused."""
    reply = await _submit(await new_project(server), BRIEF)
    reply.refused(409, "environment_not_ready")
    return "409 environment_not_ready"


@chapter.check("ENV-12", usable_base, official="EN-05")
async def unknown_for_harness(server: Server, base: str) -> str:
    """A harness cannot be given an unknown environment."""
    made = (await post_harness(server, base)).ok()
    body = {"base": base, "name": made["name"], "environment": NO_ENVIRONMENT}
    for reply in (
        await post_harness(server, base, environment=NO_ENVIRONMENT),
        await server.put(paths.of_harness(made), body),
    ):
        reply.refused(404, "environment_not_found")
    return "404 environment_not_found for POST and PUT"


@chapter.check("ENV-12", usable_base, built_project, official="EN-05 EN-06", tasks=1)
async def harness_default(server: Server, base: str, project: Project) -> str:
    """A harness's tasks get its environment, which lists the harness."""
    made = (await post_harness(server, base, environment=project.id)).ok()
    expect_equal(made.get("environment"), project.id, "the harness's environment")
    users = (await server.get(f"{project.path}/harnesses")).ok()["harnesses"]
    is_listed = made["id"] in [each["id"] for each in users]
    expect(is_listed, "the environment does not list the harness")
    response = await server.run(_BRIEF, metadata={"harness_id": made["id"]})
    _expect_reported(response, project)
    return "listed, and inherited by a task"


@chapter.check("ENV-12", usable_base, built_project, tasks=1)
async def task_overrides(server: Server, base: str, project: Project) -> str:
    """A task's own environment goes before its harness's."""
    unbuilt = await new_project(server)
    made = (await post_harness(server, base, environment=unbuilt.id)).ok()
    metadata = {"harness_id": made["id"], "environment": project.id}
    _expect_reported(await server.run(_BRIEF, metadata=metadata), project)
    return "the task ran with its own"


@chapter.check("ENV-4", usable_base)
async def deleted_for_harness(server: Server, base: str) -> str:
    """A harness keeps a deleted environment's id, and its tasks are refused."""
    project = await new_project(server)
    made = (await post_harness(server, base, environment=project.id)).ok()
    (await server.delete(project.path)).ok()
    kept = (await server.get(paths.of_harness(made))).ok().get("environment")
    expect_equal(kept, project.id, "the harness's environment")
    reply = await server.submit(BRIEF, metadata={"harness_id": made["id"]})
    reply.refused(404, "environment_not_found")
    return "the id is kept, and a task is 404 environment_not_found"


@chapter.check("ENV-9", tasks=1)
async def task_during_build(server: Server) -> str:
    """A new build does not keep tasks from the active version."""
    project = await new_project(server)
    await project.build({EDITION: "one"})
    started = await project.start(SLOW_SETUP)
    accepted = (await _submit(project, _BRIEF, background=True)).ok()
    _expect_reported(accepted, project)
    assume((await project.record(started))["status"] == "building", BUILD_TOO_SOON)
    expect_not_stopped(await server.final(accepted))
    return "accepted while version 2 was being built"


@chapter.check("ENV-14", probing_task, official="EN-07")
async def reported(server: Server, probed: Probed) -> str:
    """The response and its session name the environment."""
    _expect_reported(probed.response, probed.project)
    if not server.has("session_listing"):
        return "the response names it"
    session = (await server.get(paths.of_session(probed.response))).ok()
    found = session.get("environment")
    expect_equal(found, probed.project.id, "the session's environment")
    return "both name it"


@chapter.check("ENV-9", probing_task, official="EN-07")
async def active_version(server: Server, probed: Probed) -> str:
    """The mount holds the active version: not the newest, and not later edits."""
    expect_equal(probed.fact("edition"), "active", "the version at the mount")
    return "the agent read version 1, after a rollback and an edit"


@chapter.check("ENV-13", probing_task, official="EN-07")
async def read_only(server: Server, probed: Probed) -> str:
    """An agent cannot write at the mount, and can in its working directory."""
    for attempt in ("create", "change"):
        expect(probed.fact(attempt) == "no", f"the agent could {attempt} a file there")
    # Or the agent's own sandbox may be all that stopped it.
    assume(probed.fact("own") == "yes", "the agent could not write anywhere")
    return "it could write only in its working directory"


@chapter.check("ENV-13", probing_task, needs="files_output")
async def no_artifact(server: Server, probed: Probed) -> str:
    """An environment's files are not artifacts."""
    reply = await server.get(f"{paths.of_session(probed.response)}/files")
    names = [file["filename"] for file in reply.ok()["files"]]
    is_leaked = any(name.endswith((EDITION, _PROBE)) for name in names)
    expect(not is_leaked, f"the project's files are among the artifacts {names}")
    return f"the artifacts are {names}"


@chapter.check("ENV-13", python_project, tasks=1)
async def dependencies(server: Server, built: Built) -> str:
    """The agent's python3 has what the build installed."""
    is_installed = facts_in(built.record.get("log", "")).get("venv") == "yes"
    assume(is_installed, "the build installed nothing")
    attempt = f"python3 -c 'import {DEPENDENCY}' && r=yes || r=no"
    probed = await _run(built.project, f"{attempt}; echo uhpkit-found=$r")
    expect(probed.fact("found") == "yes", "python3 lacks the module in .venv")
    return "it imported a module from .venv"


@chapter.check("ENV-15", probing_task)
async def unnamed_hidden(server: Server, probed: Probed) -> str:
    """A session cannot read or list an environment that it did not name."""
    for attempt in ("read", "list"):
        found = probed.fact(attempt)
        expect(found == "no", f"the agent could {attempt} another environment")
    return "another one could be neither read nor listed"


@chapter.check("ENV-15", probing_task, tasks=1)
async def sessions_apart(server: Server, first: Probed) -> str:
    """Two sessions on one environment cannot read each other's working directory."""
    assume(first.fact("own") == "yes", "the agent could not write anywhere")
    folder, project = shlex.quote(first.fact("folder")), first.project
    second = await _run(project, f"neighbour={folder} sh {project.mounted(_PROBE)}")
    expect(second.fact("peer") == "no", f"a second session found {folder}/{_MARK}")
    return "a second session could not find the first one's file"
