"""Loads the harnesses that a command line names."""

from collections.abc import Sequence
from typing import Any

import uhpkit
from uhpkit._agents import bases
from uhpkit._harness_api.base import Base
from uhpkit._settings import Settings
from uhpkit._util.requirements import require_posix


def load_bases(
    settings: Settings,
    names: Sequence[str],
    *,
    command: str | None,
    acp: str | None,
    models: Sequence[str],
    ask: bool,
    approve: bool,
) -> list[Base]:
    """Return the bases for functions named as MODULE:ATTR, programs and the settings."""
    require_posix()
    offered = [bases.load(name) for name in names]
    chosen: dict[str, Any] = {"models": models} if models else {}
    if command is not None:
        offered.append(uhpkit.command_harness(command, ask=ask, **chosen))
    if acp is not None:
        offered.append(uhpkit.acp_harness(acp, ask=ask, approve=approve, **chosen))
    return bases.gather(offered, settings)
