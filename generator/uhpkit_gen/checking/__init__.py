"""Checks a user's files and generates nothing, for `uhpkit spec check` and `spec validate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from uhpkit_gen.bundle import Bundle
from uhpkit_gen.checking.twins import find_disagreements, find_twin
from uhpkit_gen.errors import Problem, SpecError
from uhpkit_gen.openapi import loading, payloads, structure, validation
from uhpkit_gen.openapi.documents import Node

__all__ = ["Findings", "check_payload", "check_spec", "find_twin", "load_schemas"]


@dataclass(frozen=True)
class Findings:
    """What is wrong with a file. It is valid if there are no errors."""

    errors: list[Problem]
    warnings: list[Problem]
    blockers: Sequence[Problem] = ()
    """What `generate` would refuse, other than the errors."""


def check_spec(file: Path, twin: Path | None, ref_root: Path | None = None) -> Findings:
    """Check a document as it is, without overlays, and compare it with any twin."""
    document = validation.load_spec(file, ref_root)
    for schema in structure.schemas(document):
        for key in structure.stray_keys(schema):
            (schema / key).warn(f"{key!r} is no keyword; quote the text before it")
    # Validation mends what it can, so the twins are compared before it.
    differences = (
        find_disagreements(document, validation.load_spec(twin, ref_root))
        if twin
        else []
    )
    errors = [error.problem for error in validation.find_errors(document)]
    known = {(each.file, each.line) for each in errors}
    blockers = [
        b for b in _find_blockers(file, ref_root) if (b.file, b.line) not in known
    ]
    errors += [each for each in document.warnings if each in document.violations]
    warnings = [
        w for w in dict.fromkeys(document.warnings) if w not in document.violations
    ]
    return Findings(errors + differences, warnings, blockers)


def _find_blockers(file: Path, ref_root: Path | None) -> list[Problem]:
    # The other `spec` commands start sooner without the later stages.
    from uhpkit_gen.planning import plan_package

    try:
        plan_package(Bundle.current().load_unchecked(file, ref_root=ref_root))
    except SpecError as error:
        return [each.problem for each in error.errors]
    return []


def load_schemas(
    source: Path | str | None, ref_root: Path | None = None
) -> dict[str, Node]:
    """Load the named schemas of a file or a bundled version, by default the newest."""
    bundle = Bundle.current()
    document = bundle.load(source or bundle.versions()[-1], ref_root=ref_root)
    return structure.named_schemas(document)


def check_payload(payload: Path | BinaryIO, schema: Node) -> Findings:
    """Check a JSON or YAML file, or a stream of JSON, against a schema."""
    if isinstance(payload, Path):
        document = loading.load(payload)
    else:
        document = loading.parse("-", payload.read(loading.MAX_BYTES + 1), as_json=True)
    return Findings(list(payloads.find_problems(schema, document)), document.warnings)
