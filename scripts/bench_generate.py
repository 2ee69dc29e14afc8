"""Compares `uhpkit generate` with datamodel-code-generator's client and server.

Usage: .venv/bin/python scripts/bench_generate.py uhp-2026-09-28.openapi.yaml [LARGE]

LARGE is a large document, such as OpenAI's, whose cost is compared with the first file's.
"""

import json
import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from measure import (
    BIN_DIR,
    CommandCost,
    measure_command,
    report_target,
    summarize_costs,
)

ROUNDS = 5
BUNDLED_SPEC = (
    Path(__file__).parents[1] / "spec/uhpkit_spec/uhp/2026-09-28/openapi.json"
)
PEER_SETTINGS = """
[tool.datamodel-codegen]
preset = "standard-py311-20261217"
input-file-type = "openapi"
openapi-scopes = ["schemas", "api"]
output-model-type = "pydantic_v2.BaseModel"
"""
PEER_JOB = """
[tool.datamodel-codegen.jobs.{side}]
input = {spec}
output = "{side}_models.py"
generate-{side} = "{target}"
{side}-output = "{side}"
{side}-package = "{side}"
{side}-model-package = "{side}_models"
"""


def measure_uhpkit(spec: Path, folder: Path, *options: str) -> CommandCost:
    """Generate a package with uhpkit, and return the cost."""
    command = [BIN_DIR / "uhpkit", "generate", "--spec", spec, *options]
    return measure_command(command, folder)


def measure_peer(spec: Path, folder: Path, *, formatted: bool) -> CommandCost:
    """Generate a client and a server with datamodel-code-generator, and return the cost.

    As jobs they share one process, which is faster than a command for each.
    """
    settings = PEER_SETTINGS + ("" if formatted else "formatters = []\n")
    quoted_spec = json.dumps(str(spec), ensure_ascii=False)
    for side, target in (("client", "httpx2"), ("server", "fastapi")):
        settings += PEER_JOB.format(side=side, target=target, spec=quoted_spec)
    (folder / "pyproject.toml").write_text(settings, encoding="utf-8")
    return measure_command([BIN_DIR / "datamodel-codegen", "--all-jobs"], folder)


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


def compare_with_peer(spec: Path, scratch: Path) -> tuple[CommandCost, list[bool]]:
    """Run the generators by turns. Return our cost, and whether it met each target."""
    runs: dict[str, Callable[[Path, Path], CommandCost]] = {
        "uhpkit": measure_uhpkit,
        "peer": partial(measure_peer, formatted=True),
        "unformatted peer": partial(measure_peer, formatted=False),
    }
    costs: dict[str, list[CommandCost]] = {name: [] for name in runs}
    lines = {}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            folder = Path(tempfile.mkdtemp(dir=scratch))
            costs[name].append(run(spec, folder))
            lines[name] = sum(f.read_bytes().count(b"\n") for f in folder.rglob("*.py"))
    results = {name: summarize_costs(each) for name, each in costs.items()}
    for name, (cpu, peak) in results.items():
        print(f"{name}: {cpu:.2f} CPU s, {peak:.0f} MB, {lines[name]} lines")
    ours = results.pop("uhpkit")
    targets_met = [
        report_target(f"CPU ratio to {name}", ours.cpu_seconds / cost.cpu_seconds, 0.4)
        for name, cost in results.items()
    ]
    # Our lines are formatted, so the peer's are counted when they are too.
    targets_met += [
        report_target("line ratio", lines["uhpkit"] / lines["peer"], 0.25),
        report_target("peak MB", ours.peak_megabytes, 300),
    ]
    return ours, targets_met


def check_scaling(scratch: Path) -> bool:
    """Whether ten copies of a document cost at most ten times as much as one."""
    seconds = []
    for times in (1, 10):
        file = scratch / f"{times}.json"
        file.write_text(json.dumps(repeat_document(times)))
        seconds.append(measure_uhpkit(file, scratch).cpu_seconds)
        print(f"{times} copies: {seconds[-1]:.2f} CPU s")
    return report_target("cost of ten times the size", seconds[1] / seconds[0], 10)


def check_large(spec: Path, baseline: CommandCost, scratch: Path) -> list[bool]:
    """Generate from a large document, and return whether that met each target."""
    folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in range(3)]
    costs = [measure_uhpkit(spec, each, "--skip-unsupported") for each in folders]
    cpu, peak = summarize_costs(costs)
    print(f"{spec.name}: {cpu:.2f} CPU s, {peak:.0f} MB")
    return [
        report_target("CPU ratio to the first file", cpu / baseline.cpu_seconds, 20),
        report_target("peak MB", peak, 600),
    ]


def main(scratch: Path, spec: Path, large: Path | None = None) -> bool:
    """Run the benchmark, and return whether it met every target."""
    our_cost, targets_met = compare_with_peer(spec, scratch)
    targets_met.append(check_scaling(scratch))
    if large:
        targets_met += check_large(large, our_cost, scratch)
    return all(targets_met)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    documents = [Path(each).resolve() for each in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(Path(temporary), *documents))
