"""The stage of a build that installs Node.js packages into `node_modules`."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from uhpkit._environments.building.context import BuildContext, read_manifest
from uhpkit._util.json import loads
from uhpkit_api import models

_LOCK = "package-lock.json"
_SHRINKWRAP = "npm-shrinkwrap.json"


def prepare(context: BuildContext) -> None:
    """Have npm 12 and later install a project as earlier versions do.

    By default they skip dependencies' install scripts and still succeed, and refuse git and
    URL dependencies. That guards a developer's machine, where a build has the sandbox. The
    settings go in the user's file, so setup.sh has them and the project's .npmrc wins.
    """
    if context.tools.npm_major < 12:
        return
    # A project that lists its scripts is held to that, and hears of any that it missed.
    is_listed = _lists_scripts(context.folder)
    scripts = "strict-allow-scripts" if is_listed else "dangerously-allow-all-scripts"
    with (context.sandbox.home / ".npmrc").open("a", encoding="utf-8") as npmrc:
        npmrc.write(f"\nallow-git=all\nallow-remote=all\n{scripts}=true\n")
    shrinkwrap = context.folder / _SHRINKWRAP
    lock = context.folder / _LOCK
    if shrinkwrap.is_file() and not lock.is_dir():  # They read only the other name.
        shutil.copyfile(shrinkwrap, lock)


def _lists_scripts(folder: Path) -> bool:
    with suppress(ValueError, LookupError, TypeError):  # npm explains a broken file.
        if loads(read_manifest(folder / "package.json"))["allowScripts"]:
            return True
    npmrc = read_manifest(folder / ".npmrc")
    return bool(re.search(r"(?m)^[ \t]*allow-scripts\b", npmrc))


async def install(context: BuildContext, files: set[str], specs: Sequence[str]) -> None:
    """Install what the `files` at the root ask for, and then the declared packages."""
    commands = []
    if "package.json" in files:
        commands.append(["ci" if files & {_LOCK, _SHRINKWRAP} else "install"])
    if specs:
        commands.append(["install", "--", *specs])
    if commands:
        context.begin_stage("node packages", "npm")
    for words in commands:
        context.log_command("npm", *words)
        await context.run(
            f"npm {words[0]}", ["npm", f"--prefix={context.mount}", *words]
        )


async def installed(context: BuildContext) -> list[models.EnvironmentPackage]:
    """List the packages that the project depends on directly."""
    if os.path.lexists(context.folder / "node_modules"):
        output = await context.capture(["npm", "ls", "--json"])
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            return [
                models.EnvironmentPackage(
                    manager="npm", name=name, version=each["version"]
                )
                for name, each in loads(output.stdout)["dependencies"].items()
                if "version" in each
            ]
    return []
