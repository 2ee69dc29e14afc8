"""Takes an official artifact into a checkout. All is tried on a copy of `spec/` first."""

import hashlib
import json
import re
import shutil
import tempfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

from uhpkit_gen import (
    chores,
    diff,
    linting,
    loading,
    output,
    pipeline,
    redundancy,
    sources,
    surface,
)
from uhpkit_gen.bundle import (
    AGENT_PLUGINS,
    FACTS,
    SOURCES,
    UHP,
    UNNEEDED,
    Bundle,
    is_uhp,
    version_of,
)
from uhpkit_gen.diff.changes import Change
from uhpkit_gen.documents import Document
from uhpkit_gen.problems import Problem, SpecError

_PLUGIN_SCHEMA = re.compile(
    r"https://agent-plugins\.org/schemas/(\d+(?:\.\d+)*)/((?:plugin|mcp)\.schema\.json)"
)


class _Slot(NamedTuple):
    family: str
    version: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What adding an artifact would do."""

    heading: str
    changes: list[Change]
    chores: list[str]
    warnings: list[Problem]
    files: dict[Path, str]
    package: dict[str, str]
    out: Path

    def carry_out(self) -> int:
        return output.write(self.package, self.out, also=self.files)


def plan(checkout: Path, file: Path) -> Plan:
    spec, out = checkout / "spec" / "uhpkit_spec", checkout / "generated" / "uhpkit_api"
    bundle, document = Bundle(spec), sources.read_artifact(file)
    slot = _slot(document)
    facts = diff.without_prose(document)
    hashes = _hashes(bundle, slot, document, file)
    contents = {slot.name: _dump(facts.data), SOURCES: _dump(hashes)}
    folder = Path(slot.family, slot.version)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(spec, Path(scratch, spec.name)))
        output.replace_files({copy / folder / n: text for n, text in contents.items()})
        # Overlays are read from the checkout, so that messages lead there.
        trial = Bundle(copy, overlay_root=spec)
        unneeded = trial.complete(document) if slot.family == UHP else []
        sources.finished(document)
        if unneeded or bundle.unneeded(slot.version):
            contents[UNNEEDED] = _dump([each.get("target") for each in unneeded])
            (copy / folder / UNNEEDED).write_text(contents[UNNEEDED])
        package = pipeline.generate_bundled(trial, trial.versions())
        earlier = _predecessor(spec, trial, slot)
        old = (
            loading.load(spec / slot.family / earlier / slot.name) if earlier else None
        )
        changes = diff.compare(trial, old, facts) if old else []
        left = []
        if slot.family == UHP:
            known = bundle.unneeded(earlier) if earlier else []
            fresh = [each for each in unneeded if each.get("target") not in known]
            left = list(chores.of(trial.completed(slot.version), old, fresh, package))
            left += redundancy.report(trial, slot.version, bundle, earlier)
    return Plan(
        heading=_heading(slot, earlier, bundle.sources(*slot[:2]) == hashes),
        changes=[*surface.losses(output.existing_files(out), package), *changes],
        chores=left,
        warnings=document.warnings,
        files={spec / folder / name: text for name, text in contents.items()},
        package=package,
        out=out,
    )


def _slot(document: Document) -> _Slot:
    if found := _PLUGIN_SCHEMA.fullmatch(str(document.root.get("$id"))):
        return _Slot(AGENT_PLUGINS, found[1], found[2])
    if is_uhp(document) and _is_date(version := version_of(document)):
        return _Slot(UHP, version, FACTS)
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
    bundle: Bundle, slot: _Slot, document: Document, file: Path
) -> dict[str, str]:
    stored, digest = bundle.sources(slot.family, slot.version), _sha256(file)
    if slot.family == AGENT_PLUGINS:
        return stored | {slot.name: digest}
    if not (twin := linting.find_twin(file)):
        message = "has no JSON Schema twin beside it, so the two were not compared"
        document.warnings.append(Problem(str(file), None, message))
        return stored if stored.get("openapi") == digest else {"openapi": digest}
    if found := linting.disagreements(document, sources.read_artifact(twin)):
        advice = f"; 'uhpkit spec check' lists all {len(found)} differences"
        message = found[0].message + (advice if len(found) > 1 else "")
        raise SpecError(found[0].file, found[0].line, message)
    return {"openapi": digest, "schema": _sha256(twin)}


def _predecessor(spec: Path, trial: Bundle, slot: _Slot) -> str | None:
    """The version itself if it is stored already, or else the one before."""
    versions = trial.versions(slot.family)
    candidates = reversed(versions[: versions.index(slot.version) + 1])
    stored = (v for v in candidates if (spec / slot.family / v / slot.name).is_file())
    return next(stored, None)


def _heading(slot: _Slot, earlier: str | None, is_unchanged: bool) -> str:
    if is_unchanged:
        return f"{slot.version} is stored already, from this very file."
    if earlier == slot.version:
        return f"This is a patch of {slot.version}. Compared with what is stored:"
    return f"{slot.version} is new." + f" Compared with {earlier}:" * bool(earlier)


def _sha256(file: Path) -> str:
    return hashlib.sha256(loading.read(file)).hexdigest()


def _dump(data: object) -> str:
    return json.dumps(data, indent=1) + "\n"
