"""`uhpkit skill` validates skills that are in no package."""

from functools import partial
from typing import Any

import click

from uhpkit import _plugins
from uhpkit_cli import validating


@click.group("skill")
def command() -> None:
    """Validate Agent Skills that are in no package."""


@command.command()
@validating.options("skill")
def validate(no_recursive: bool, **options: Any) -> None:
    """Say whether skills conform.

    A PATH is a SKILL.md, a skill's folder, a repository of skills, or an archive.
    """
    search = partial(_plugins.find_skills, is_recursive=not no_recursive)
    validating.run("skill", search, **options)
