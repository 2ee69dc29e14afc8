"""The `uhpkit spec` commands, which list, check, compare, export and add specifications."""

import difflib
import os
import re
import sys
from pathlib import Path

import click

from uhpkit_cli import document_options, terminal
from uhpkit_cli.reports import spec_diff
from uhpkit_cli.strict import StrictGroup
from uhpkit_gen import checking, diff, export, versions
from uhpkit_gen.errors import Problem, SpecError

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group("spec", cls=StrictGroup)
def command() -> None:
    """List, check, compare, export and add protocol artifacts, and validate payloads."""


@command.command("list")
@click.option("--operations", is_flag=True, help="List operations, as Markdown.")
def list_versions(operations: bool) -> None:
    """List the bundled versions."""
    with terminal.refusing(SpecError):
        lines = versions.list_operations() if operations else versions.list_versions()
        for line in lines:
            terminal.say(line)


@command.command("diff")
@click.argument("old")
@click.argument("new")
@click.option("--format", "form", type=click.Choice(spec_diff.FORMATS), default="text")
@click.option(
    "--fail-on",
    type=click.Choice(diff.SEVERITIES),
    help="Exit 1 if a change is this severe, or more.",
)
@click.option(
    "--overlay", type=_FILE, multiple=True, help="An OpenAPI Overlay to apply to both."
)
@document_options.ref_root
def compare(
    old: str,
    new: str,
    form: str,
    fail_on: diff.Severity | None,
    overlay: tuple[Path, ...],
    ref_root: Path | None,
) -> None:
    """Say what changes from OLD to NEW. Each is a bundled date or a file."""
    with terminal.refusing(SpecError):
        changes, warnings = diff.compare(
            _date_or_file(old), _date_or_file(new), overlay, ref_root
        )
    terminal.warn(warnings)
    spec_diff.show(changes, form)
    failing = diff.SEVERITIES[: diff.SEVERITIES.index(fail_on) + 1] if fail_on else ()
    if any(each.severity in failing for each in changes):
        raise SystemExit(1)


def _date_or_file(argument: str) -> str | Path:
    return argument if re.fullmatch(r"\d+-\d+-\d+", argument) else Path(argument)


@command.command()
@click.argument("file", type=_FILE)
@click.option(
    "--twin",
    type=_FILE,
    help="The file to compare with.  [default: NAME.schema.json for NAME.openapi.yaml]",
)
@document_options.ref_root
def check(file: Path, twin: Path | None, ref_root: Path | None) -> None:
    """Check an artifact as it is, and say what generate would refuse in it."""
    with terminal.refusing(SpecError):
        twin = twin or checking.find_twin(file)
        findings = checking.check_spec(file, twin, ref_root)
    if twin:
        terminal.note(f"comparing with {twin}")
    for warning in findings.warnings:
        terminal.say(f"warning: {warning}")
    for blocker in findings.blockers:
        terminal.say(f"warning: generate would refuse {blocker}")
    verdict = ", but generate would refuse it" if findings.blockers else ""
    _report(findings.errors, f"{file} is valid{verdict}")


@command.command()
@click.argument("file", type=_FILE)
@click.option("--accept-breaking", is_flag=True, help="Go on despite breaking changes.")
def add(file: Path, accept_breaking: bool) -> None:
    """Take an official artifact into this checkout, and regenerate."""
    checkout = versions.find_checkout()
    if not checkout:
        raise click.UsageError(
            "This changes a checkout of uhpkit. Elsewhere, use 'uhpkit spec diff' "
            "and 'uhpkit generate --spec'."
        )
    with terminal.refusing(SpecError):
        plan = versions.plan_addition(checkout, file)
        terminal.warn(plan.warnings)
        terminal.say(plan.heading)
        terminal.say("")
        spec_diff.show(plan.changes)
        if plan.is_breaking and not accept_breaking:
            terminal.note("Nothing was changed. To go on, pass --accept-breaking.")
            raise SystemExit(1)
        changed = plan.apply()
    out = plan.package.folder.relative_to(checkout)
    terminal.say("")
    terminal.say(f"Stored. Files changed in {out.as_posix()}: {changed}.")
    terminal.say("Left to do:" if plan.todo else "Nothing is left to do.")
    for item in plan.todo:
        terminal.say(f"  {item.replace(f'{checkout}{os.sep}', '')}")


@command.command()
@click.argument(
    "file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option("--as", "name", metavar="SCHEMA", required=True, help="Such as Response.")
@click.option("--protocol-version", metavar="DATE", help="[default: the newest]")
@click.option("--spec", type=_FILE, help="Take the schema from this file.")
@document_options.ref_root
def validate(
    file: Path,
    name: str,
    protocol_version: str | None,
    spec: Path | None,
    ref_root: Path | None,
) -> None:
    """Check a JSON or YAML payload against a schema. FILE may be - for standard input."""
    if spec and protocol_version:
        raise click.UsageError("Give --spec or --protocol-version, not both.")
    with terminal.refusing(SpecError):
        schemas = checking.load_schemas(spec or protocol_version, ref_root)
        if name not in schemas:
            near = difflib.get_close_matches(name, schemas) or sorted(schemas)
            raise click.UsageError(f"No schema is called {name!r}. Try {near}.")
        payload = sys.stdin.buffer if str(file) == "-" else file
        findings = checking.check_payload(payload, schemas[name])
    terminal.warn(findings.warnings)
    _report(findings.errors, f"{file} is a valid {name}")


@command.command("export")
@click.option("--protocol-version", metavar="DATE", help="[default: the newest]")
@click.option("--spec", type=_FILE, help="Export this file.")
@click.option(
    "--overlay", type=_FILE, multiple=True, help="An OpenAPI Overlay to apply last."
)
@click.option("--out", type=_FILE, required=True, help="A .json or .yaml file.")
@document_options.ref_root
def export_document(
    protocol_version: str | None,
    spec: Path | None,
    overlay: tuple[Path, ...],
    out: Path,
    ref_root: Path | None,
) -> None:
    """Write the OpenAPI document with its overlays applied, for other tools."""
    if spec and protocol_version:
        raise click.UsageError("Give --spec or --protocol-version, not both.")
    with terminal.refusing(SpecError):
        terminal.warn(export.export(out, spec or protocol_version, overlay, ref_root))
    terminal.note(f"wrote {out}")


def _report(errors: list[Problem], success_message: str) -> None:
    """Print the errors and exit with status 1, or else say that all is well."""
    for problem in errors:
        terminal.say(f"error: {problem}")
    if errors:
        raise SystemExit(1)
    terminal.say(success_message)
