"""The stages of a build that install things, in their order (ENV-7)."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from uhpkit._environments.building.context import BuildContext, BuildFailed
from uhpkit._environments.building.managers import apt, npm, pip, python_project
from uhpkit._environments.config import EnvironmentConfig
from uhpkit._environments.sandbox.registries import RegistryAccess
from uhpkit._environments.source.blobs import SETUP_SCRIPT
from uhpkit._util import threads
from uhpkit_api import models

_MAX_SHEBANG_BYTES = 256
_UNREAD_REQUIREMENTS = (
    "Pipfile",
    "environment.yml",
    "environment.yaml",
    "requirements.in",
    "requirements/*.txt",
)
_UNREAD_LOCKS = {"pdm.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"}


class _ProjectFiles(NamedTuple):
    """What the files at a project's root ask of a build."""

    names: set[str]
    python: python_project.PythonProject | None
    setup_interpreter: list[str]
    """Empty if there is no setup script."""


async def install(
    context: BuildContext, config: EnvironmentConfig, apt_access: RegistryAccess
) -> list[models.EnvironmentPackage]:
    """Install what the project and its configuration ask for, and list the packages."""
    files = await threads.run_to_completion(lambda: _prepare(context, config))
    for name in sorted(files.names & _UNREAD_LOCKS):
        context.log.write_line(
            f"{name} is not read, so other versions may be installed."
        )
    # First, as the others may need its libraries, and only it sees apt's secrets.
    from_apt = await apt.install(context, config.packages.get("apt", []), apt_access)
    await pip.install(
        context, config, files.names, files.python, has_apt=bool(from_apt)
    )
    await npm.install(context, files.names, config.packages.get("npm", []))
    if files.setup_interpreter:
        context.log.begin_stage(SETUP_SCRIPT)
        script = str(context.mount / SETUP_SCRIPT)
        await context.run(SETUP_SCRIPT, [*files.setup_interpreter, script])
    context.log.begin_stage("finishing")
    return await pip.installed(context) + await npm.installed(context) + from_apt


def _prepare(context: BuildContext, config: EnvironmentConfig) -> _ProjectFiles:
    """Read the project before any of its code runs, as its folder is not safe after."""
    folder = context.folder
    names = {each.name for each in folder.iterdir() if each.is_file()}
    python = python_project.prepare(folder, context.mount)
    interpreter = _interpreter(folder / SETUP_SCRIPT) if SETUP_SCRIPT in names else []
    if python:
        pip.write_constraints(context, python)
    npm.prepare(context)
    if not (
        python or pip.REQUIREMENTS in names or config.packages.get("pip") or interpreter
    ):
        _refuse_unread_requirements(folder)
    return _ProjectFiles(names, python, interpreter)


def _interpreter(script: Path) -> list[str]:
    """Return the command that runs a script.

    Left to the system, a missing interpreter would be reported as a missing script.
    """
    with script.open("rb") as file:
        line = os.fsdecode(file.readline(_MAX_SHEBANG_BYTES).partition(b"\0")[0])
    named = line[2:].strip().split(maxsplit=1) if line.startswith("#!") else []
    return named or ["bash" if shutil.which("bash") else "sh"]


def _refuse_unread_requirements(folder: Path) -> None:
    """Fail a build that would otherwise be ready with none of the project's packages."""
    for pattern in _UNREAD_REQUIREMENTS:
        for file in sorted(folder.glob(pattern)):
            raise BuildFailed(
                f"The project lists its packages in {file.relative_to(folder)}, which a"
                " build does not read. Add a requirements.txt or a setup.sh, or declare"
                " pip packages."
            )
