"""The stage of a build that installs Node.js packages into `node_modules`."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from uhpkit._environments.building.context import BuildContext, read_manifest
from uhpkit._util.json import loads

_LOCK, _SHRINKWRAP = "package-lock.json", "npm-shrinkwrap.json"


def prepare(steps: BuildContext) -> None:
    """Have npm 12 and later install a project as earlier versions do.

    By default they skip dependencies' install scripts and still succeed, and refuse git and
    URL dependencies. That guards a developer's machine, where a build has the sandbox. The
    settings go in the user's file, so setup.sh has them and the project's .npmrc wins.
    """
    if steps.tools.npm_major < 12:
        return
    # A project that lists its scripts is held to that, and hears of any that it missed.
    is_listed = _lists_scripts(steps.folder)
    scripts = "strict-allow-scripts" if is_listed else "dangerously-allow-all-scripts"
    with (steps.shop.home / ".npmrc").open("a", encoding="utf-8") as npmrc:
        npmrc.write(f"\nallow-git=all\nallow-remote=all\n{scripts}=true\n")
    shrinkwrap, lock = steps.folder / _SHRINKWRAP, steps.folder / _LOCK
    if shrinkwrap.is_file() and not lock.is_dir():  # They read only the other name.
        shutil.copyfile(shrinkwrap, lock)


def _lists_scripts(folder: Path) -> bool:
    with suppress(ValueError, LookupError, TypeError):  # npm explains a broken file.
        if loads(read_manifest(folder / "package.json"))["allowScripts"]:
            return True
    return bool(
        re.search(r"(?m)^[ \t]*allow-scripts\b", read_manifest(folder / ".npmrc"))
    )


async def install(steps: BuildContext, files: set[str], specs: Sequence[str]) -> None:
    """`files` are the names at the project's root."""
    commands = []
    if "package.json" in files:
        commands.append(["ci" if files & {_LOCK, _SHRINKWRAP} else "install"])
    if specs:
        commands.append(["install", "--", *specs])
    if commands:
        steps.begin("node packages", "npm")
    for words in commands:
        steps.announce("npm", *words)
        await steps.run(f"npm {words[0]}", ["npm", f"--prefix={steps.mount}", *words])
