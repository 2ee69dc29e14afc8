"""Asks a package manager's own client what its registry has (ENV-11)."""

import asyncio
import re
from contextlib import suppress
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from uhpkit._environments.building.managers import apt
from uhpkit._environments.packages import Manager, PackageSpec
from uhpkit._environments.sandbox import registries, toolchain
from uhpkit._environments.sandbox.build_sandbox import BuildSandbox, BuildSandboxFactory
from uhpkit._util import threads
from uhpkit._util.json import loads
from uhpkit_api import models

_TIMEOUT_SECONDS = 45


class _RegistryAnswer(NamedTuple):
    exists: bool | None
    latest: str = ""
    pinned: str = ""
    """The exact version that was asked for, if the registry has it."""


_NOT_FOUND = _RegistryAnswer(exists=False)
_NO_ANSWER = _RegistryAnswer(exists=None)


async def look_up(
    sandboxes: BuildSandboxFactory, manager: Manager, spec: PackageSpec
) -> models.EnvironmentPackageCheck:
    """Find whether a package, and the version that is asked for, can be installed."""
    ask = {"pip": _ask_pip, "npm": _ask_npm, "apt": _ask_apt}[manager]
    find_access = registries.for_apt if manager == "apt" else registries.for_pip_and_npm
    answer = _NO_ANSWER
    access = await threads.run_step(find_access, sandboxes.build_env)
    async with sandboxes.open(access) as sandbox:
        with suppress(TimeoutError):
            answer = await asyncio.wait_for(ask(sandbox, spec), _TIMEOUT_SECONDS)
    error = ""
    if answer.exists is None:
        error = "The registry did not answer."
    elif not answer.exists:
        error = "The registry has no package of that name."
    elif spec.version and not answer.pinned:
        error = "The registry does not have that version."
    return models.EnvironmentPackageCheck(
        object="environment.package",
        manager=manager,
        name=spec.name,
        spec=spec.text,
        exists=answer.exists,
        latest=answer.latest,
        version=answer.pinned,
        error=error,
    )


async def _ask_pip(sandbox: BuildSandbox, spec: PackageSpec) -> _RegistryAnswer:
    python = next(iter(toolchain.find().pythons.values()))
    program = python.program
    if not python.has_pip:
        await sandbox.capture([program, "-m", "venv", "venv"])
        program = str(sandbox.home / "venv/bin/python")
    options = ("--pre", "--ignore-requires-python", "--retries=0", "--timeout=15")
    command = [program, "-m", "pip", "index", "versions", *options]
    output = await sandbox.capture([*command, "--", spec.name])
    match = re.search(r"(?m)^Available versions: (.+)$", output.stdout)
    if match:
        versions = match[1].split(", ")
        latest = _first_match("", versions) or versions[0]
        pinned = _first_match(f"=={spec.version}", versions) if spec.version else ""
        return _RegistryAnswer(True, latest, pinned)
    # Only its debug log tells an unknown name from an index that is down.
    output = await sandbox.capture([*command, "-vv", "--", spec.name])
    has_failed = re.search(r"Could not fetch URL http\S+: (?!404)", output.stdout)
    is_unknown = "No matching distribution" in output.stderr and not has_failed
    return _NOT_FOUND if is_unknown else _NO_ANSWER


def _first_match(specifier: str, versions: list[str]) -> str:
    return next(iter(SpecifierSet(specifier).filter(versions)), "")


async def _ask_npm(sandbox: BuildSandbox, spec: PackageSpec) -> _RegistryAnswer:
    options = ("--json", "--fetch-retries=0", "--fetch-timeout=15000")
    command = ["npm", "view", *options, "--", spec.name, "name", "versions", "version"]
    output = await sandbox.capture(command)
    with suppress(ValueError, LookupError, TypeError):
        found = loads(output.stdout)
        if output.status:
            return _NOT_FOUND if found["error"]["code"] == "E404" else _NO_ANSWER
        package = found[0] if isinstance(found, list) else found
        listed = package["versions"]
        versions = [listed] if isinstance(listed, str) else listed
        pinned = spec.version if spec.version in versions else ""
        return _RegistryAnswer(True, str(package["version"]), pinned)
    return _NO_ANSWER


async def _ask_apt(sandbox: BuildSandbox, spec: PackageSpec) -> _RegistryAnswer:
    options = apt.options(sandbox.home)
    strictly = "--option=APT::Update::Error-Mode=any"
    update = await sandbox.capture(["apt-get", *options, strictly, "update"])
    output = await sandbox.capture(["apt-cache", *options, "madison", "--", spec.name])
    versions = []
    for line in output.stdout.splitlines():
        cells = [cell.strip() for cell in line.split("|")]
        if cells[0] == spec.name and "Packages" in cells[-1]:
            versions.append(cells[1])
    if not versions:
        return _NO_ANSWER if update.status else _NOT_FOUND
    pinned = spec.version if spec.version in versions else ""
    return _RegistryAnswer(True, versions[0], pinned)
