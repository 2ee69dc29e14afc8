"""Asks a package manager's own client what its registry has (ENV-11)."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from packaging.specifiers import SpecifierSet

from uhpkit._environments.building.managers import apt
from uhpkit._environments.sandbox import registries, toolchain
from uhpkit._environments.sandbox.build_sandbox import BuildSandbox, BuildSandboxFactory
from uhpkit._environments.validation import Manager, PackageSpec
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._util.json import loads
from uhpkit_api import models

_SECONDS = 45


class Listing(NamedTuple):
    exists: bool | None
    latest: str = ""
    pinned: str = ""


_UNKNOWN, _UNREACHABLE = Listing(False), Listing(None)


async def _pip(shop: BuildSandbox, view: SandboxSpec, spec: PackageSpec) -> Listing:
    python = next(iter(toolchain.find().pythons.values()))
    program = python.program
    if not python.has_pip:
        await shop.capture([program, "-m", "venv", "venv"], view)
        program = str(shop.home / "venv/bin/python")
    options = ("--pre", "--ignore-requires-python", "--retries=0", "--timeout=15")
    command = [program, "-m", "pip", "index", "versions", *options]
    said = await shop.capture([*command, "--", spec.name], view)
    if found := re.search(r"(?m)^Available versions: (.+)$", said.output):
        versions = found[1].split(", ")
        pins = (
            SpecifierSet(f"=={spec.version}").filter(versions) if spec.version else ()
        )
        latest = next(iter(SpecifierSet().filter(versions)), versions[0])
        return Listing(True, str(latest), str(next(iter(pins), "")))
    # Only its debug log tells an unknown name from an index that is down.
    said = await shop.capture([*command, "-vv", "--", spec.name], view)
    has_failed = re.search(r"Could not fetch URL http\S+: (?!404)", said.output)
    is_unknown = "No matching distribution" in said.complaints and not has_failed
    return _UNKNOWN if is_unknown else _UNREACHABLE


async def _npm(shop: BuildSandbox, view: SandboxSpec, spec: PackageSpec) -> Listing:
    options = ("--json", "--fetch-retries=0", "--fetch-timeout=15000")
    command = ["npm", "view", *options, "--", spec.name, "name", "versions", "version"]
    said = await shop.capture(command, view)
    with suppress(ValueError, LookupError, TypeError):
        found: Any = loads(said.output)
        if said.status:
            return _UNKNOWN if found["error"]["code"] == "E404" else _UNREACHABLE
        found = found[0] if isinstance(found, list) else found
        listed = found["versions"]
        is_published = spec.version in ([listed] if isinstance(listed, str) else listed)
        return Listing(True, str(found["version"]), spec.version * is_published)
    return _UNREACHABLE


async def _apt(shop: BuildSandbox, view: SandboxSpec, spec: PackageSpec) -> Listing:
    strictly = "--option=APT::Update::Error-Mode=any"
    update = await shop.capture(
        apt.command("apt-get", shop.home, strictly, "update"), view
    )
    command = apt.command("apt-cache", shop.home, "madison", "--", spec.name)
    lines = (await shop.capture(command, view)).output.splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines]
    if versions := [r[1] for r in rows if r[0] == spec.name and "Packages" in r[-1]]:
        return Listing(True, versions[0], spec.version * (spec.version in versions))
    return _UNREACHABLE if update.status else _UNKNOWN


_CLIENTS: dict[
    str, Callable[[BuildSandbox, SandboxSpec, PackageSpec], Awaitable[Listing]]
] = {
    "pip": _pip,
    "npm": _npm,
    "apt": _apt,
}


async def look_up(
    workshops: BuildSandboxFactory, manager: Manager, spec: PackageSpec
) -> models.EnvironmentPackageCheck:
    listing, error = _UNREACHABLE, ""
    find_access = registries.for_apt if manager == "apt" else registries.for_pip_and_npm
    access = find_access(workshops.variables)
    async with workshops.open(access) as shop:
        with suppress(TimeoutError):
            asking = _CLIENTS[manager](shop, shop.view(access), spec)
            listing = await asyncio.wait_for(asking, _SECONDS)
    if listing.exists is None:
        error = "The registry did not answer."
    elif not listing.exists:
        error = "The registry has no package of that name."
    elif spec.version and not listing.pinned:
        error = "The registry does not have that version."
    return models.EnvironmentPackageCheck(
        object="environment.package",
        manager=manager,
        name=spec.name,
        spec=spec.spec,
        exists=listing.exists,
        latest=listing.latest,
        version=listing.pinned,
        error=error,
    )
