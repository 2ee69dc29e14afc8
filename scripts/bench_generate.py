"""Compares `uhpkit generate` with datamodel-code-generator's client and server.

Usage: .venv/bin/python scripts/bench_generate.py uhp-2026-09-28.openapi.yaml
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import PROGRAMS, Cost, cost_of, report, typical

ROUNDS = 3
FACTS = Path(__file__).parents[1] / "spec/uhpkit_spec/uhp/2026-09-28/openapi.json"


def ours(spec: Path, folder: Path) -> Cost:
    return cost_of([PROGRAMS / "uhpkit", "generate", "--spec", spec], folder)


def peer(spec: Path, folder: Path) -> Cost:
    costs = [
        cost_of(
            [
                *(PROGRAMS / "datamodel-codegen", "--input", spec),
                *("--input-file-type", "openapi", "--openapi-scopes", "schemas", "api"),
                *("--output-model-type", "pydantic_v2.BaseModel"),
                *("--output", f"{side}_models.py", f"--generate-{side}", target),
                *(f"--{side}-output", side, f"--{side}-package", side),
                *(f"--{side}-model-package", f"{side}_models"),
            ],
            folder,
        )
        for side, target in (("client", "httpx2"), ("server", "fastapi"))
    ]
    return Cost(sum(c.cpu_seconds for c in costs), max(c.peak_megabytes for c in costs))


def repeated(times: int) -> dict[str, Any]:
    """A document with that many renamed copies of every path and schema."""
    document: dict[str, Any] = json.loads(FACTS.read_text())
    document["info"]["title"] = "Copies"
    components = document["components"]
    components["responses"]["BadRequest"] = components["responses"]["NotFound"]
    original = json.dumps([document["paths"], components["schemas"]])
    document["paths"] = {}
    for letter in "ABCDEFGHIJ"[:times]:
        renamed = re.sub(r'(schemas/|"operationId": ")', rf"\1{letter}x", original)
        paths, schemas = json.loads(renamed)
        document["paths"] |= {f"/{letter}{path}": item for path, item in paths.items()}
        components["schemas"] |= {f"{letter}x{n}": each for n, each in schemas.items()}
    return document


def main(spec: Path, scratch: Path) -> bool:
    costs: dict[str, list[Cost]] = {"uhpkit": [], "peer": []}
    lines = {}
    for _ in range(ROUNDS):
        for name, run in (("uhpkit", ours), ("peer", peer)):
            folder = Path(tempfile.mkdtemp(dir=scratch))
            costs[name].append(run(spec, folder))
            lines[name] = sum(f.read_bytes().count(b"\n") for f in folder.rglob("*.py"))
    results = {name: typical(each) for name, each in costs.items()}
    for name, (cpu, peak) in results.items():
        print(f"{name}: {cpu:.2f} CPU s, {peak:.0f} MB, {lines[name]} lines")

    scaled = []
    for times in (1, 10):
        (file := scratch / f"{times}.json").write_text(json.dumps(repeated(times)))
        scaled.append(ours(file, scratch).cpu_seconds)
        print(f"{times} copies: {scaled[-1]:.2f} CPU s")
    mine, theirs = results["uhpkit"], results["peer"]
    verdicts = [
        report("CPU ratio", mine.cpu_seconds / theirs.cpu_seconds, 0.6),
        report("line ratio", lines["uhpkit"] / lines["peer"], 0.25),
        report("peak MB", mine.peak_megabytes, 300),
        report("cost of ten times the size", scaled[1] / scaled[0], 10),
    ]
    return all(verdicts)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(Path(sys.argv[1]).resolve(), Path(temporary)))
