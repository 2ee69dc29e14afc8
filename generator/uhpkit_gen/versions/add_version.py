"""Adds an official file to a checkout's bundle. All is tried on a copy of `spec/` first."""

import hashlib
import json
import re
import shutil
import tempfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from uhpkit_gen import bundle
from uhpkit_gen.bundle import AGENT_PLUGINS, UHP, Bundle
from uhpkit_gen.checking import twins
from uhpkit_gen.diff.changes import SpecChange
from uhpkit_gen.diff.comparison import compare_documents
from uhpkit_gen.diff.preconditions import without_prose
from uhpkit_gen.errors import Problem, SpecError
from uhpkit_gen.openapi import loading, refinement, validation
from uhpkit_gen.openapi.conflicts import Conflicts
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.python import output
from uhpkit_gen.versions import public_names, redundant_overlays, todo

_PLUGIN_TODO = (
    "Once both schemas are added, put the rules of the version's prose in "
    "runtime/uhpkit/_plugins/rules.py"
)
_PLUGIN_SCHEMA_ID = re.compile(
    r"https://agent-plugins\.org/schemas/(\d+(?:\.\d+)*)/((?:plugin|mcp)\.schema\.json)"
)


@dataclass(frozen=True)
class _Destination:
    """Where in the bundle a file belongs."""

    standard: str
    version: str
    file_name: str

    def folder(self, spec: Path) -> Path:
        return spec / self.standard / self.version


@dataclass(frozen=True, kw_only=True)
class AdditionPlan:
    """What adding a file would change, before anything is written."""

    heading: str
    changes: list[SpecChange]
    is_breaking: bool
    todo: list[str]
    warnings: list[Problem]
    other_files: dict[Path, str]
    """Those of `spec/`, and the server's own OpenAPI document."""
    package: output.GeneratedPackage

    def apply(self) -> int:
        """Store the file and regenerate. Return how many generated files changed."""
        return self.package.write(along_with=self.other_files)


def plan_addition(checkout: Path, file: Path) -> AdditionPlan:
    """Work out what adding an OpenAPI file or a plugin schema to a checkout would do."""
    # The other `spec` commands start a second sooner without the code generator.
    from uhpkit_gen import own_document, pipeline

    spec = checkout / bundle.SPEC_FOLDER
    current = Bundle(spec)
    document = validation.load_spec(file)
    destination = _destination(document)
    standard, version = destination.standard, destination.version
    stripped = without_prose(document)
    stored_hashes = current.hashes(standard, version)
    hashes = _hashes(stored_hashes, destination, document, file)
    contents = {destination.file_name: stripped.data, bundle.HASHES_FILE: hashes}
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(spec, Path(scratch, spec.name)))
        # Overlays are read from the checkout, so that messages lead there.
        trial = Bundle(copy, overlay_root=spec)
        output.replace_files(_as_json_files(destination.folder(copy), contents))
        previous = _previous_version(spec, trial, destination)
        old = None
        if previous:
            old = loading.load(spec / standard / previous / destination.file_name)
        unmatched = _apply_overlays(trial, document, old) if standard == UHP else []
        validation.validate(document)
        refinement.complete_unions(document)
        if unmatched or current.unmatched_targets(version):
            targets = [action.get("target") for action in unmatched]
            contents[bundle.UNMATCHED_TARGETS_FILE] = targets
            output.replace_files(_as_json_files(destination.folder(copy), contents))
        package = pipeline.generate(checkout / bundle.API_FOLDER, bundle=trial)
        described = {
            checkout / own_document.MANAGEMENT_FOLDER / name: text
            for name, text in own_document.files(trial).items()
        }

        changes = compare_documents(old, stripped, trial) if old else []
        items: list[str] = []
        if standard == UHP:
            items += todo.left_to_write(trial.overlaid(version), old, package.files)
            known = current.unmatched_targets(previous) if previous else []
            items += todo.unneeded_actions(unmatched, known)
            items += redundant_overlays.report(trial, version, current, previous)
    lost = public_names.find_lost(package)
    # Each version of Agent Plugins has validators of its own, so a new one breaks nothing.
    is_beside = standard == AGENT_PLUGINS and previous != version
    if is_beside:
        items.append(_PLUGIN_TODO)
    risks = lost if is_beside else lost + changes
    return AdditionPlan(
        heading=_heading(version, previous, is_unchanged=hashes == stored_hashes),
        changes=lost + changes,
        is_breaking=any(each.severity == "breaking" for each in risks),
        todo=items,
        warnings=document.warnings,
        other_files=_as_json_files(destination.folder(spec), contents) | described,
        package=package,
    )


def _apply_overlays(
    trial: Bundle, document: Document, old: Document | None
) -> list[Node]:
    """Apply the overlays, unless one would replace something that the file has added."""
    conflicts = Conflicts()
    unmatched = trial.apply_checked_overlays(document, [old] if old else [], conflicts)
    conflicts.check()
    return unmatched


def _destination(document: Document) -> _Destination:
    plugin_schema = _PLUGIN_SCHEMA_ID.fullmatch(str(document.root.get("$id")))
    if plugin_schema:
        return _Destination(AGENT_PLUGINS, *plugin_schema.groups())
    version = bundle.version_of(document)
    if bundle.is_uhp(document) and _is_date(version):
        return _Destination(UHP, version, bundle.OPENAPI_FILE)
    raise document.root.error(
        "is neither a dated UHP OpenAPI file nor an Agent Plugins schema; "
        "for other documents, use 'uhpkit generate --spec'"
    )


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _hashes(
    stored: dict[str, str], destination: _Destination, document: Document, file: Path
) -> dict[str, str]:
    """The hashes to store for a version. A twin is recorded only if it agrees."""
    digest = _sha256(file)
    if destination.standard == AGENT_PLUGINS:
        return stored | {destination.file_name: digest}
    twin = twins.find_twin(file)
    if not twin:
        message = "has no JSON Schema twin beside it, so the two were not compared"
        document.warnings.append(Problem(str(file), None, message))
        return stored if stored.get("openapi") == digest else {"openapi": digest}
    found = twins.find_disagreements(document, validation.load_spec(twin))
    if found:
        advice = f"; 'uhpkit spec check' lists all {len(found)} differences"
        message = found[0].message + (advice if len(found) > 1 else "")
        raise SpecError(found[0].file, found[0].line, message)
    return {"openapi": digest, "schema": _sha256(twin)}


def _sha256(file: Path) -> str:
    return hashlib.sha256(loading.read(file)).hexdigest()


def _as_json_files(folder: Path, contents: dict[str, object]) -> dict[Path, str]:
    return {folder / n: json.dumps(v, indent=1) + "\n" for n, v in contents.items()}


def _previous_version(
    spec: Path, trial: Bundle, destination: _Destination
) -> str | None:
    """The version to compare with: the same one if it is stored, or else the one before."""
    versions = trial.versions(destination.standard)
    for version in reversed(versions[: versions.index(destination.version) + 1]):
        if (spec / destination.standard / version / destination.file_name).is_file():
            return version
    return None


def _heading(version: str, previous: str | None, *, is_unchanged: bool) -> str:
    if is_unchanged:
        return f"{version} is stored already, from this very file."
    if previous == version:
        return f"This is a patch of {version}. Compared with what is stored:"
    if previous:
        return f"{version} is new. Compared with {previous}:"
    return f"{version} is new."
