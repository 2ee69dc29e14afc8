"""What this server offers, and the rules that differ between protocol versions.

The generated package derives most capabilities from the services that are implemented.
This module has the rest, and all else asks it.
"""

from collections.abc import Mapping
from importlib.metadata import version

from uhpkit._environments import mounts
from uhpkit._harnesses.registry import HarnessRegistry
from uhpkit._settings import Settings
from uhpkit_api import models, plugins
from uhpkit_api.server import Call

FEATURES = ("streaming", "sessions", "idempotency")
"""The capabilities that have no operation of their own to be derived from."""

# GAP-51: most clients name no version, so these are reported and served under every one.
BACKPORTED = ("memories",)
_UNDER_EVERY_VERSION = (
    "harness_idempotency",
    "input_history",
    "resume",
    "session_branching",
)

_IMPLEMENTATION = models.Implementation(name="uhpkit", version=version("uhpkit"))


def serves_environments(settings: Settings) -> bool:
    """Say whether to serve Environments, which is all or nothing (ENV-1)."""
    return mounts.are_possible(settings)


def of_call(call: Call) -> Mapping[str, bool]:
    """Return each capability of the call's version, and whether it is offered here."""
    capabilities: Mapping[str, bool] = call.discovery["capabilities"]
    return capabilities


def offers(capability: str, call: Call) -> bool:
    """Say whether this server offers a capability under the call's version."""
    return of_call(call).get(capability, False)


def knows(capability: str, call: Call) -> bool:
    """Say whether the call's version has a capability, offered here or not."""
    return capability in of_call(call)


def refuses_unknown_harness_fields(call: Call) -> bool:
    """Say whether the call's version makes writes of a harness strict (NEW-2)."""
    return call.version >= "2026-10-19"


def discovery(
    call: Call, harnesses: HarnessRegistry, settings: Settings
) -> models.Discovery:
    """Return the discovery document under the call's version."""
    bases, default = harnesses.bases, harnesses.published_default(call.principal)
    offered = {**of_call(call), **dict.fromkeys(_UNDER_EVERY_VERSION, True)}
    # GAP-41: the capability is the default base's, and a field of ours lists them all.
    offered["input_requests"] = bases[
        default.row.base if default else next(iter(bases))
    ].asks
    offered["harness_management"] &= settings.own_harnesses
    asking = [name for name, base in bases.items() if base.asks]
    document = models.Discovery.model_validate(
        {**call.discovery, "capabilities": offered, "uhpkit_asking_bases": asking}
    )
    if not settings.own_harnesses and document.conformance_class == "full":
        document.conformance_class = "extended"
    document.implementation = _IMPLEMENTATION
    if offers("plugins", call):  # PLUG-1
        document.plugin_schemas = list(plugins.SCHEMAS)
    return document
