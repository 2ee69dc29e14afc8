"""The rules that differ by protocol version. Capabilities differ too: see discovery."""

from enum import Enum, auto

from uhpkit_api.server import Call


class Rule(Enum):
    STRICT_HARNESS_WRITES = auto()


_SINCE = {
    Rule.STRICT_HARNESS_WRITES: "2026-10-19",  # NEW-2
}


def holds(rule: Rule, call: Call) -> bool:
    return call.version >= _SINCE[rule]


def offers(capability: str, call: Call) -> bool:
    return bool(call.discovery["capabilities"].get(capability))


def knows(capability: str, call: Call) -> bool:
    """Whether the call's version has it, offered here or not."""
    return capability in call.discovery["capabilities"]
