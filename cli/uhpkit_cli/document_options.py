"""Options that every command which reads a user's document shares."""

from pathlib import Path

import click

ref_root = click.option(
    "--ref-root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also let $ref read the files below this folder.",
)
