"""Derives a server's discovery document from the operations that it implements."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from .api import ApiDescription, Operation

if TYPE_CHECKING:
    from .schemas import Discovery


def describe_server(
    api: ApiDescription,
    version: str,
    default_version: str,
    implemented: Mapping[Operation[Any], bool],
    features: Collection[str],
) -> "Discovery":
    """The discovery document under one version.

    `implemented` has each operation of that version. A capability that needs none of
    them holds if it is among `features`.
    """

    def holds(capability: str) -> bool:
        needed = [
            is_implemented
            for operation, is_implemented in implemented.items()
            if operation.capability == capability and not operation.optional
        ]
        return all(needed) if needed else capability in features

    served = {operation.capability for operation in implemented}
    # Any, as the names of capabilities and classes are read from the schema's own lists.
    capabilities: Any = {
        name: holds(name)
        for name, since in api.capabilities.items()
        if since <= version or name in served
    }
    conformance_class: Any = next(iter(api.classes), None)
    for name, required in api.classes.items():
        if not all(capabilities.get(each) for each in required):
            break
        conformance_class = name
    return {
        "object": "uhp.discovery",
        "protocol": "uhp",
        "versions": list(api.versions),
        "default_version": default_version,
        "conformance_class": conformance_class,
        "capabilities": capabilities,
    }
