"""`uhpkit spec`"""

import difflib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from uhpkit_cli import terminal
from uhpkit_cli.reports import spec_diff
from uhpkit_gen import api, diff, linting, loading, payloads, sources, structure
from uhpkit_gen.bundle import AGENT_PLUGINS, UHP, Bundle, find_checkout
from uhpkit_gen.diff.changes import SEVERITIES, Severity
from uhpkit_gen.problems import Problem, SpecError

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group("spec")
def command() -> None:
    """List, check, compare and add protocol artifacts, and validate payloads."""


@command.command("list")
@click.option("--operations", is_flag=True, help="List operations, as Markdown.")
def list_versions(operations: bool) -> None:
    """List the bundled versions."""
    bundle = Bundle.current()
    with terminal.refusing(SpecError):
        if operations:
            for row in _operation_table(bundle):
                terminal.say(f"| {' | '.join(row)} |")
            return
        for version in bundle.versions():
            count = len(list(structure.operations(bundle.completed(version))))
            source = bundle.sources(UHP, version)["openapi"]
            terminal.say(
                f"UHP {version}  {count} operations  from sha256:{source[:12]}"
            )
        for version in bundle.versions(AGENT_PLUGINS):
            terminal.say(f"Agent Plugins {version}")


def _operation_table(bundle: Bundle) -> Iterator[tuple[str, ...]]:
    documents = [bundle.completed(version) for version in bundle.versions()]
    since = api.history(documents).operations
    yield from (("Operation", "Since", "Class", "Capability"), ("---",) * 4)
    for method, path, _, node in structure.operations(documents[-1]):
        note = " (optional)" if node.get("x-uhp-optional") else ""
        level, capability = (
            node.get(f"x-uhp-{k}", "") for k in ("class", "capability")
        )
        yield f"`{method} {path}`", since[method, path], level + note, capability


@command.command("diff")
@click.argument("old")
@click.argument("new")
@click.option("--format", "form", type=click.Choice(spec_diff.FORMATS), default="text")
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES),
    help="Exit 1 if a change is this severe, or more.",
)
def compare(old: str, new: str, form: str, fail_on: Severity | None) -> None:
    """Say what changes from OLD to NEW. Each is a bundled date or a file."""
    bundle = Bundle.current()
    dates = [each for each in (old, new) if re.fullmatch(r"\d+-\d+-\d+", each)]
    with terminal.refusing(SpecError):
        documents = [
            bundle.facts(each) if each in dates else sources.read_artifact(Path(each))
            for each in (old, new)
        ]
        if dates:  # A bundled version has no prose to compare.
            documents = [diff.without_prose(each) for each in documents]
        changes = diff.compare(bundle, *documents)
    spec_diff.show(changes, form)
    gated = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
    if any(each.severity in gated for each in changes):
        raise SystemExit(1)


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
@click.option("--accept-breaking", is_flag=True, help="Go on despite breaking changes.")
def add(file: Path, accept_breaking: bool) -> None:
    """Take an official artifact into this checkout, and regenerate."""
    from uhpkit_gen import intake  # The other commands need no code generator.

    if not (checkout := find_checkout()):
        raise click.UsageError(
            "This changes a checkout of uhpkit. Elsewhere, use 'uhpkit spec diff' "
            "and 'uhpkit generate --spec'."
        )
    with terminal.refusing(SpecError):
        plan = intake.plan(checkout, file)
        terminal.warn(plan.warnings)
        terminal.say(plan.heading)
        terminal.say("")
        spec_diff.show(plan.changes)
        if not accept_breaking and any(c.severity == "breaking" for c in plan.changes):
            terminal.note("Nothing was changed. To go on, pass --accept-breaking.")
            raise SystemExit(1)
        changed, out = plan.carry_out(), plan.out.relative_to(checkout)
    terminal.say("")
    terminal.say(f"Stored. Files changed in {out.as_posix()}: {changed}.")
    terminal.say("Left to do:" if plan.chores else "Nothing is left to do.")
    for chore in plan.chores:
        terminal.say(f"  {chore.replace(f'{checkout}{os.sep}', '')}")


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
