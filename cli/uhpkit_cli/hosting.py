"""Options that say what a process runs, and how."""

from pathlib import Path
from typing import Any

import click

import uhpkit
from uhpkit._process.harnesses import load_bases
from uhpkit._settings import Settings
from uhpkit_cli import options
from uhpkit_cli.options import F

_OPTIONS = (
    click.argument("harnesses", metavar="[MODULE:ATTR]...", nargs=-1),
    click.option(
        "--command",
        metavar="CMD",
        help="A program that reads the prompt on standard input.",
    ),
    click.option(
        "--acp",
        metavar="CMD",
        help="An ACP agent: a command, or codex, claude, gemini or opencode.",
    ),
    click.option(
        "--model",
        "models",
        metavar="NAME",
        multiple=True,
        help="A model of that program. The first is the default.",
    ),
    click.option(
        "--ask", is_flag=True, help="Let that program end a task with a question."
    ),
    click.option(
        "--approve",
        is_flag=True,
        help="Ask the person before the ACP agent's tools run.",
    ),
    click.option(
        "--env",
        metavar="NAME[=VALUE]",
        multiple=True,
        help="A variable that agents and their programs get. Builds do not.",
    ),
    click.option(
        "--path",
        "paths",
        metavar="PATH",
        multiple=True,
        help="A file or folder that they may read.",
    ),
    click.option(
        "--build-env",
        metavar="NAME[=VALUE]",
        multiple=True,
        help="A variable that builds of environments get.",
    ),
    click.option(
        "--no-sandbox", is_flag=True, help="Run programs with all your rights."
    ),
    options.store_options,
    click.option(
        "--set", "pairs", metavar="NAME=VALUE", multiple=True, help="Any setting."
    ),
)


def harness_options(command: F) -> F:
    """Add the options that `serve` and `worker` share."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def assemble(
    *,
    harnesses: tuple[str, ...],
    command: str | None,
    acp: str | None,
    models: tuple[str, ...],
    ask: bool,
    approve: bool,
    env: tuple[str, ...],
    paths: tuple[str, ...],
    build_env: tuple[str, ...],
    no_sandbox: bool,
    pairs: tuple[str, ...],
    config: Path | None,
    **flags: Any,
) -> tuple[list[uhpkit.Base], Settings]:
    """Return the bases and the settings that those options ask for."""
    if models and command is None and acp is None:
        raise click.UsageError("--model goes with --command or --acp.")
    if ask and command is None and acp is None:
        raise click.UsageError(
            "--ask goes with --command or --acp. For a base in the settings, write"
            " ask = true. A Python harness needs neither."
        )
    if approve and acp is None:
        raise click.UsageError(
            "--approve goes with --acp. For a base in the settings, write approve = true."
        )
    given: dict[str, Any] = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        given[name] = value
    flags["sandbox"] = False if no_sandbox else None
    given |= {name: value for name, value in flags.items() if value is not None}
    settings = options.settings(config, **given)
    more = {
        "sandbox_env": (*settings.sandbox_env, *env),
        "sandbox_paths": (*settings.sandbox_paths, *map(Path, paths)),
        "build_env": (*settings.build_env, *build_env),
    }
    settings = settings.model_copy(update=more)
    bases = load_bases(
        settings,
        harnesses,
        command=command,
        acp=acp,
        models=models,
        ask=ask,
        approve=approve,
    )
    return bases, settings
