"""Takes an official artifact into a checkout's `spec/`."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from uhpkit_gen import facts, linting, loading, output, sources, validation
from uhpkit_gen.bundle import (
    AGENT_PLUGINS,
    FACTS,
    SOURCES,
    UHP,
    Bundle,
    is_uhp,
    version_of,
)
from uhpkit_gen.documents import Document
from uhpkit_gen.problems import Problem, SpecError

_DATE = re.compile(r"\d{4}-\d{2}-\d{2}", re.ASCII)
_PLUGIN_SCHEMA = re.compile(
    r"https://agent-plugins\.org/schemas/(\d[\d.]*)/((?:plugin|mcp)\.schema\.json)"
)


@dataclass(frozen=True)
class Added:
    folder: Path
    warnings: list[Problem]


def add(spec: Path, file: Path) -> Added:
    bundle = Bundle(spec)
    document = sources.read_artifact(file)
    twin = linting.find_twin(file)
    if found := _PLUGIN_SCHEMA.fullmatch(str(document.root.get("$id"))):
        family, version, name = AGENT_PLUGINS, found[1], found[2]
        validation.validate(document)
        kept = facts.wire_facts(document)
        hashes = bundle.sources(family, version) | {name: _sha256(file)}
    elif is_uhp(document) and _DATE.fullmatch(version := version_of(document)):
        family, name = UHP, FACTS
        hashes = {"openapi": _sha256(file)}
        if twin:
            for problem in linting.disagreements(document, sources.read_artifact(twin)):
                raise SpecError(problem.file, problem.line, problem.message)
            hashes["schema"] = _sha256(twin)
        kept = facts.wire_facts(document)
        _check_with_overlays(bundle, document)
    else:
        raise document.root.error(
            "is neither a dated UHP OpenAPI file nor an Agent Plugins schema; "
            "for other documents, use 'uhpkit generate --spec'"
        )
    folder = spec / family / version
    output.replace_files({folder / name: _dump(kept), folder / SOURCES: _dump(hashes)})
    return Added(folder, document.warnings)


def _check_with_overlays(bundle: Bundle, document: Document) -> None:
    bundle.complete(document, must_match=False)
    validation.validate(document)


def _sha256(file: Path) -> str:
    return hashlib.sha256(loading.read(file)).hexdigest()


def _dump(data: object) -> str:
    return json.dumps(data, indent=1) + "\n"
