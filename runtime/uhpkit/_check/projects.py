"""Environments that the checks make, and the scripts that report from inside them."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from uhpkit._check import paths
from uhpkit._check.registry import scenario
from uhpkit._check.replies import Json, Reply
from uhpkit._check.scenarios import ABSENT, new_name
from uhpkit._check.server import Server
from uhpkit._check.verdicts import assume, expect, expect_equal
from uhpkit_api import models

ROOT = "/v1/environments"
NO_ENVIRONMENT = f"henv_{ABSENT}"
EDITION = "uhpkit-edition.txt"
"""A file of each built project. It says which state of the source was built."""
SLOW_SECONDS = 2
SLOW_SETUP = {"setup.sh": f"#!/bin/sh\nsleep {SLOW_SECONDS}\n"}
"""Holds a build for long enough to be looked at."""
BUILD_TOO_SOON = "the build ended too soon"

# A fact's form is not in the script, so one that is only printed out states none.
_PREAMBLE = """#!/bin/sh
say() { echo "uhpkit-$1=$2"; }
try() { if (eval "$2") >/dev/null 2>&1; then say "$1" yes; else say "$1" no; fi; }
"""
_FACT = re.compile(r"uhpkit-(\w+)=([\w./-]+)")


def script(*lines: str, **attempts: str) -> str:
    """A shell script that reports whether each of the attempts succeeds."""
    tries = [f"try {name} {shlex.quote(each)}" for name, each in attempts.items()]
    return _PREAMBLE + "".join(f"{line}\n" for line in (*lines, *tries))


def facts_in(text: str) -> dict[str, str]:
    return dict(_FACT.findall(text))


def expect_ready(record: Json) -> None:
    cause = f"{record.get('error', '')} {record.get('log', '')[-200:]}"
    expect(record["status"] == "ready", f"the build is {record['status']}: {cause}")


@dataclass(frozen=True)
class Project:
    server: Server
    made: Json

    @property
    def id(self) -> str:
        return str(self.made["id"])

    @property
    def path(self) -> str:
        return paths.of_environment(self.made)

    def mounted(self, name: str) -> str:
        """A file's place in a session, as a word for the shell."""
        return shlex.quote(f"{self.made['mount']}/{name}")

    def prying(self) -> dict[str, str]:
        """Attempts that must fail anywhere but in this project's own sessions."""
        root, _, slug = self.made["mount"].rpartition("/")
        listing = f"ls {shlex.quote(root or '/')} | grep -Fx {shlex.quote(slug)}"
        return {"read": f"cat {self.mounted(EDITION)}", "list": listing}

    def file(self, name: str) -> str:
        return f"{self.path}/files/{quote(name)}"

    async def read(self) -> Json:
        return (await self.server.get(self.path)).ok()

    async def write(self, files: Mapping[str, str | bytes]) -> None:
        headers = {"Content-Type": "application/octet-stream"}
        for name, content in files.items():
            reply = await self.server.request(
                "PUT", self.file(name), headers=headers, content=content
            )
            reply.ok()

    async def take(self, archive: bytes, media_type: str, query: str = "") -> Reply:
        path, headers = f"{self.path}/import{query}", {"Content-Type": media_type}
        return await self.server.request("POST", path, headers=headers, content=archive)

    async def tree(self) -> dict[str, bytes | None]:
        """Each path with its content, which is None for a folder."""
        reply = await self.server.get(f"{self.path}/files")
        found: dict[str, bytes | None] = {}
        for entry in reply.ok(models.EnvironmentFileList)["entries"]:
            found[entry["path"]] = None
            if not entry["dir"]:
                file = await self.server.get(self.file(entry["path"]))
                file.expect_status(200)
                found[entry["path"]] = bytes(file.body)
        return found

    async def start(self, files: Mapping[str, str]) -> Json:
        await self.write(files)
        return (await self.server.post(f"{self.path}/build")).ok()

    def _record(self, build: Json) -> str:
        return f"{self.path}/builds/{int(build['version'])}"

    async def record(self, build: Json) -> Json:
        return (await self.server.get(self._record(build))).ok(models.EnvironmentBuild)

    async def ended(self, build: Json) -> Json:
        return await self.server.poll(self._record(build), "building")

    async def build(self, files: Mapping[str, str]) -> Json:
        expect_ready(record := await self.ended(await self.start(files)))
        return record

    async def activate(self, version: int) -> Reply:
        return await self.server.post(f"{self.path}/versions/{version}/activate")

    async def try_everything(self, caller: Server) -> list[Reply]:
        """Each operation on one environment, with a request that is well formed."""
        path, file = self.path, self.file(EDITION)
        tails = ("", "/files", "/builds/1", "/versions", "/harnesses")
        tar = {"Content-Type": "application/x-tar"}
        return [
            *[await caller.get(path + tail) for tail in tails],
            await caller.get(file),
            await caller.put(path, {"name": new_name()}),
            await caller.request("PUT", file, content=b"changed"),
            await caller.post(f"{path}/directories", {"path": "folder"}),
            await caller.request(
                "POST", f"{path}/import", headers=tar, content=bytes(1024)
            ),
            await caller.post(f"{path}/versions/1/activate"),
            await caller.post(f"{path}/build"),
            await caller.delete(file),
            await caller.delete(path),
        ]


async def new_project(server: Server, **fields: object) -> Project:
    name = new_name()
    made = (await server.post(ROOT, {"name": name, **fields})).ok()
    # Checks change and delete it, so it must not be one of the user's.
    expect_equal(made.get("name"), name, "the new environment's name")
    return Project(server, made)


async def assume_python(server: Server) -> None:
    offered = (await server.get(f"{ROOT}/runtimes")).ok().get("python")
    assume(offered, "the server lists no Python to build with")


@scenario(needs="environments")
async def built_project(server: Server) -> Project:
    """No check changes it, unless the server lets a stranger do so."""
    project = await new_project(server)
    await project.build({EDITION: "other"})
    return project
