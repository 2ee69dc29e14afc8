"""Describes the bundled versions and their operations, in lines of text."""

from collections.abc import Iterator

from uhpkit_gen.bundle import AGENT_PLUGINS, UHP, Bundle
from uhpkit_gen.ir.api import version_history
from uhpkit_gen.openapi import structure


def list_versions() -> Iterator[str]:
    """A line for each version of UHP and of Agent Plugins."""
    bundle = Bundle.current()
    for version in bundle.versions():
        count = len(list(structure.operations(bundle.overlaid(version))))
        digest = bundle.hashes(UHP, version)["openapi"]
        yield f"UHP {version}  {count} operations  from sha256:{digest[:12]}"
    for version in bundle.versions(AGENT_PLUGINS):
        yield f"Agent Plugins {version}"


def list_operations() -> Iterator[str]:
    """A Markdown table of the newest version's operations."""
    bundle = Bundle.current()
    documents = [bundle.overlaid(version) for version in bundle.versions()]
    history = version_history(documents)
    yield "| Operation | Since | Class | Capability |"
    yield "| --- | --- | --- | --- |"
    for operation in structure.operations(documents[-1]):
        since = history.operations[operation.method, operation.path]
        conformance_class = operation.node.get("x-uhp-class", "")
        if operation.node.get("x-uhp-optional"):
            conformance_class += " (optional)"
        capability = operation.node.get("x-uhp-capability", "")
        yield f"| `{operation}` | {since} | {conformance_class} | {capability} |"
