"""`uhpkit generate`"""

import keyword
from pathlib import Path

import click

from uhpkit_cli import terminal
from uhpkit_gen import output, pipeline, sources
from uhpkit_gen.bundle import Bundle, find_checkout
from uhpkit_gen.problems import SpecError

# The types of the server's /openai/v1, which only uhpkit's own checkout generates.
_OPENAI_REPLIES = Path("spec/uhpkit_spec/openai/replies.schema.yaml")
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("generate")
@click.option("--spec", type=_FILE, help="An OpenAPI 3.1 or JSON Schema file.")
@click.option("--protocol-version", metavar="DATE", help="One bundled version alone.")
@click.option(
    "--overlay", type=_FILE, multiple=True, help="An OpenAPI Overlay to apply last."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The package to write.  [default: uhp_api]",
)
@click.option("--check", is_flag=True, help="Write nothing; show drift and exit 1.")
def command(
    spec: Path | None,
    protocol_version: str | None,
    overlay: tuple[Path, ...],
    out: Path | None,
    check: bool,
) -> None:
    """Generate models, a server, a client and plugin validators.

    With no source named, the package serves every bundled version.
    """
    if spec and protocol_version:
        raise click.UsageError("Give --spec or --protocol-version, not both.")
    checkout = None if spec or protocol_version or overlay else find_checkout()
    own = None if out else checkout
    out = out or (own / "generated" / "uhpkit_api" if own else Path("uhp_api"))
    name = out.resolve().name
    if not name.isidentifier() or keyword.iskeyword(name):
        terminal.warn([f"{name!r} cannot be used in an import statement"])

    with terminal.refusing(SpecError):
        bundle = Bundle.current()
        if spec:
            document, older = sources.from_file(bundle, spec, overlay), []
        else:
            *before, last = (
                [protocol_version] if protocol_version else bundle.versions()
            )
            document = sources.from_version(bundle, last, overlay)
            older = [bundle.completed(version) for version in before]
        packages = {out: pipeline.generate(bundle, document, older)}
        if own:
            replies = sources.from_file(bundle, own / _OPENAI_REPLIES)
            folder = own / "generated" / "uhpkit_openai"
            packages[folder] = pipeline.generate(bundle, replies)
        terminal.warn(document.warnings)
        if not check:
            for folder, package in packages.items():
                changed = output.write(package, folder)
                terminal.note(f"{folder}: {len(package)} files, {changed} changed")
            return
        current = [_is_current(package, folder) for folder, package in packages.items()]
        if not all(current):
            raise SystemExit(1)


def _is_current(package: dict[str, str], out: Path) -> bool:
    """Compare a package with its folder, and print the result."""
    lines = list(output.drift(package, out))
    for line in lines:
        terminal.say(line)
    if lines:
        terminal.note(f"{out} is out of date; run the same command without --check")
    else:
        terminal.note(f"{out} is up to date")
    return not lines
