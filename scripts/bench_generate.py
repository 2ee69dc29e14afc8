"""Compares `uhpkit generate` with datamodel-code-generator's client and server.

Usage: .venv/bin/python scripts/bench_generate.py uhp-2026-09-28.openapi.yaml
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import (
    BIN_DIR,
    CommandCost,
    measure_command,
    report_target,
    summarize_costs,
)

ROUNDS = 3
BUNDLED_SPEC = (
    Path(__file__).parents[1] / "spec/uhpkit_spec/uhp/2026-09-28/openapi.json"
)


def measure_uhpkit(spec: Path, folder: Path) -> CommandCost:
    """Generate a package with uhpkit, and return the cost."""
    return measure_command([BIN_DIR / "uhpkit", "generate", "--spec", spec], folder)


def measure_peer(spec: Path, folder: Path) -> CommandCost:
    """Generate a client and a server with datamodel-code-generator, and return the cost."""
    costs = [
        measure_command(
            [
                *(BIN_DIR / "datamodel-codegen", "--input", spec),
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
    return CommandCost(
        sum(c.cpu_seconds for c in costs), max(c.peak_megabytes for c in costs)
    )


def repeat_document(times: int) -> dict[str, Any]:
    """Build a document with that many renamed copies of every path and schema."""
    document: dict[str, Any] = json.loads(BUNDLED_SPEC.read_text())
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
    """Run the benchmark, and return whether it met every target."""
    costs: dict[str, list[CommandCost]] = {"uhpkit": [], "peer": []}
    lines = {}
    for _ in range(ROUNDS):
        for name, run in (("uhpkit", measure_uhpkit), ("peer", measure_peer)):
            folder = Path(tempfile.mkdtemp(dir=scratch))
            costs[name].append(run(spec, folder))
            lines[name] = sum(f.read_bytes().count(b"\n") for f in folder.rglob("*.py"))
    results = {name: summarize_costs(each) for name, each in costs.items()}
    for name, (cpu, peak) in results.items():
        print(f"{name}: {cpu:.2f} CPU s, {peak:.0f} MB, {lines[name]} lines")

    scaled = []
    for times in (1, 10):
        (file := scratch / f"{times}.json").write_text(
            json.dumps(repeat_document(times))
        )
        scaled.append(measure_uhpkit(file, scratch).cpu_seconds)
        print(f"{times} copies: {scaled[-1]:.2f} CPU s")
    our_cost, peer_cost = results["uhpkit"], results["peer"]
    targets_met = [
        report_target("CPU ratio", our_cost.cpu_seconds / peer_cost.cpu_seconds, 0.6),
        report_target("line ratio", lines["uhpkit"] / lines["peer"], 0.25),
        report_target("peak MB", our_cost.peak_megabytes, 300),
        report_target("cost of ten times the size", scaled[1] / scaled[0], 10),
    ]
    return all(targets_met)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(Path(sys.argv[1]).resolve(), Path(temporary)))
