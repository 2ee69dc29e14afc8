"""The `uhpkit generate` command, which writes a package from a specification."""

import keyword
from pathlib import Path

import click

from uhpkit_cli import document_options, terminal
from uhpkit_cli.strict import StrictCommand
from uhpkit_gen import pipeline
from uhpkit_gen.errors import SpecError

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("generate", cls=StrictCommand)
@click.option("--spec", type=_FILE, help="An OpenAPI or JSON Schema file.")
@click.option(
    "--protocol-version",
    metavar="DATE",
    multiple=True,
    help="A bundled version to serve. Repeat it for several.  [default: all]",
)
@click.option(
    "--overlay", type=_FILE, multiple=True, help="An OpenAPI Overlay to apply last."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The package to write.  [default: uhp_api]",
)
@click.option(
    "--skip-unsupported",
    is_flag=True,
    help="Leave out what cannot be generated, with a warning for each.",
)
@click.option("--only", type=click.Choice(["models"]), help="Write only this.")
@click.option(
    "--check",
    is_flag=True,
    help="Write nothing; exit 1 on drift, or on an overlay action that matches nothing.",
)
@document_options.ref_root
def command(
    spec: Path | None,
    protocol_version: tuple[str, ...],
    overlay: tuple[Path, ...],
    out: Path | None,
    skip_unsupported: bool,
    only: str | None,
    check: bool,
    ref_root: Path | None,
) -> None:
    """Generate models, a server, a client and plugin validators.

    With no source named, the package serves every bundled version.
    """
    versions = [each for each in protocol_version if each]
    if spec and versions:
        raise click.UsageError("Give --spec or --protocol-version, not both.")
    source = spec or versions
    folder = out or Path("uhp_api")
    name = folder.resolve().name
    if not name.isidentifier() or keyword.iskeyword(name):
        terminal.warn([f"{name!r} cannot be used in an import statement"])

    with terminal.refusing(SpecError):
        is_plain = not (source or overlay or out or only)
        packages = pipeline.generate_own_packages() if is_plain else []
        if not packages:
            package = pipeline.generate(
                folder,
                source,
                overlay,
                skip_unsupported=skip_unsupported,
                only_models=only == "models",
                ref_root=ref_root,
            )
            packages = [package]
        terminal.warn(warning for each in packages for warning in each.warnings)
        if check:
            up_to_date = [_report_drift(package) for package in packages]
            has_unmatched = any(package.unmatched_actions for package in packages)
            if has_unmatched:
                terminal.note("an overlay action matches nothing; correct or remove it")
            raise SystemExit(0 if all(up_to_date) and not has_unmatched else 1)
        for package in packages:
            changed = package.write()
            count = len(package.files)
            terminal.note(f"{package.folder}: {count} files, {changed} changed")


def _report_drift(package: pipeline.GeneratedPackage) -> bool:
    """Print how a package differs from its folder, and return whether that is up to date."""
    lines = list(package.diff())
    for line in lines:
        terminal.say(line)
    if lines:
        advice = "run the same command without --check"
        terminal.note(f"{package.folder} is out of date; {advice}")
    else:
        terminal.note(f"{package.folder} is up to date")
    return not lines
