"""`uhpkit spec`"""

import difflib
import sys
from pathlib import Path

import click

from uhpkit_cli import terminal
from uhpkit_gen import intake, linting, loading, payloads, sources, structure
from uhpkit_gen.bundle import AGENT_PLUGINS, UHP, Bundle, find_checkout
from uhpkit_gen.problems import Problem, SpecError

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group("spec")
def command() -> None:
    """List, check and add protocol artifacts, and validate payloads."""


@command.command("list")
def list_versions() -> None:
    """List the bundled versions."""
    bundle = Bundle.current()
    with terminal.refusing(SpecError):
        for version in bundle.versions():
            count = len(list(structure.operations(bundle.completed(version))))
            source = bundle.sources(UHP, version)["openapi"]
            terminal.say(
                f"UHP {version}  {count} operations  from sha256:{source[:12]}"
            )
        for version in bundle.versions(AGENT_PLUGINS):
            terminal.say(f"Agent Plugins {version}")


@command.command()
@click.argument("file", type=_FILE)
@click.option(
    "--twin",
    type=_FILE,
    help="The file to compare with.  [default: NAME.schema.json for NAME.openapi.yaml]",
)
def check(file: Path, twin: Path | None) -> None:
    """Check an artifact as it is, without overlays, and compare it with its twin."""
    with terminal.refusing(SpecError):
        document = sources.read_artifact(file)
        found = linting.errors(document)
        if twin := twin or linting.find_twin(file):
            terminal.note(f"comparing with {twin}")
            found += linting.disagreements(document, sources.read_artifact(twin))
    for warning in document.warnings:
        terminal.say(f"warning: {warning}")
    _report(found, f"{file} is valid")


@command.command()
@click.argument("file", type=_FILE)
def add(file: Path) -> None:
    """Store an official artifact's wire facts in this checkout's spec/."""
    if not (checkout := find_checkout()):
        raise click.UsageError(
            "This changes a checkout of uhpkit. Elsewhere, use 'uhpkit generate --spec'."
        )
    with terminal.refusing(SpecError):
        added = intake.add(checkout / "spec" / "uhpkit_spec", file)
    terminal.warn(added.warnings)
    terminal.say(f"Stored {added.folder}. Next, run 'uhpkit generate'.")


@command.command()
@click.argument(
    "file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option("--as", "name", metavar="SCHEMA", required=True, help="Such as Response.")
@click.option("--protocol-version", metavar="DATE", help="[default: the newest]")
@click.option("--spec", type=_FILE, help="Take the schema from this file.")
def validate(
    file: Path, name: str, protocol_version: str | None, spec: Path | None
) -> None:
    """Check a JSON or YAML payload against a schema. FILE may be - for standard input."""
    if spec and protocol_version:
        raise click.UsageError("Give --spec or --protocol-version, not both.")
    with terminal.refusing(SpecError):
        bundle = Bundle.current()
        if spec:
            document = sources.from_file(bundle, spec)
        else:
            version = protocol_version or bundle.versions()[-1]
            document = sources.from_version(bundle, version)
        schemas = structure.named_schemas(document)
        if name not in schemas:
            near = difflib.get_close_matches(name, schemas) or sorted(schemas)
            raise click.UsageError(f"No schema is called {name!r}. Try {near}.")
        if str(file) == "-":
            content = sys.stdin.buffer.read(loading.MAX_BYTES + 1)
            payload = loading.parse("-", content, as_json=True)
        else:
            payload = loading.load(file)
        terminal.warn(payload.warnings)
        found = payloads.problems(schemas[name], payload)
    _report(found, f"{file} is a valid {name}")


def _report(found: list[Problem], verdict: str) -> None:
    for problem in found:
        terminal.say(f"error: {problem}")
    if found:
        raise SystemExit(1)
    terminal.say(verdict)
