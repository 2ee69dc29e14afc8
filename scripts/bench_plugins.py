"""Compares `uhpkit plugin validate` with skillsaw, on one package and on 500.

Usage: .venv/bin/python scripts/bench_plugins.py path/to/skillsaw
"""

import compileall
import json
import sys
import tempfile
from pathlib import Path

from measure import BIN_DIR, measure_command, report_target, summarize_costs

from uhpkit_api.plugins import MANIFEST_SCHEMA, MCP_SCHEMA

ROUNDS = 3


def write_package(root: Path) -> None:
    """Write a valid plugin with two MCP servers and two skills."""
    servers = {
        "remote": {"type": "streamable-http", "url": "https://example.com/mcp"},
        "local": {"type": "stdio", "command": "node", "args": ["${PLUGIN_ROOT}/a.js"]},
    }
    manifest = {"$schema": MANIFEST_SCHEMA, "name": root.name, "version": "1.0.0"}
    files = {
        "a.js": "// A server.\n",
        "plugin.json": json.dumps(manifest, indent=2),
        "mcp.json": json.dumps(
            {"$schema": MCP_SCHEMA, "mcpServers": servers}, indent=2
        ),
    }
    for skill in (f"{root.name}-read", f"{root.name}-write"):
        files[f"skills/{skill}/SKILL.md"] = (
            f"---\nname: {skill}\ndescription: Handles {skill} reports. Use when asked for one.\n"
            f"---\n\n# {skill}\n\nAsk which report is wanted, then summarise it.\n"
        )
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def main(skillsaw: Path, scratch: Path) -> bool:
    """Run the benchmark, and return whether it met every target."""
    # An installed copy has its bytecode, as the peer does; a checkout may not yet.
    for folder in ("cli", "generated", "generator", "runtime"):
        compileall.compile_dir(Path(__file__).parents[1] / folder, quiet=1)
    write_package(scratch / "one")
    for number in range(500):
        write_package(scratch / "many" / "plugins" / f"p{number}")
    targets_met = []
    for name in ("one", "many"):
        ours = [BIN_DIR / "uhpkit", "plugin", "validate", name]
        rounds = [
            (
                measure_command(ours, scratch),
                measure_command([skillsaw, "lint", name], scratch, (0, 1)),
            )
            for _ in range(ROUNDS)
        ]
        our_cost, peer_cost = map(summarize_costs, zip(*rounds, strict=True))
        print(
            f"{name}: uhpkit {our_cost.cpu_seconds:.2f}, skillsaw {peer_cost.cpu_seconds:.2f} CPU s"
        )
        targets_met.append(
            report_target(
                "CPU ratio", our_cost.cpu_seconds / peer_cost.cpu_seconds, 0.2
            )
        )
        targets_met.append(report_target("peak MB", our_cost.peak_megabytes, 100))
    return all(targets_met)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(Path(sys.argv[1]).absolute(), Path(temporary)))
