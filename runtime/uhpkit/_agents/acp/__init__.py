"""Runs any Agent Client Protocol agent as a harness, with one process for each task.

`agent` starts the process, `session` opens a session in it, and `turn` sends the prompt.
`presets` and `usage` hold what is particular to each known agent. `tool_server` gives the
agent the server's own tools.
"""

import os
from collections.abc import Sequence
from importlib.util import find_spec

from uhpkit._agents.acp.presets import DEFAULT_MODEL, PRESETS, Preset
from uhpkit._harness_api.base import Base, SessionKeepingBase
from uhpkit._sandbox import installs
from uhpkit_api.errors import ArgumentError


def acp_harness(
    command: str | Sequence[str],
    *,
    name: str | None = None,
    label: str | None = None,
    models: Sequence[str] = (DEFAULT_MODEL,),
    env: Sequence[str] = (),
    paths: Sequence[str | os.PathLike[str]] = (),
    ask: bool = False,
    approve: bool = False,
) -> Base:
    """Make a harness of an ACP agent.

    `command` is `codex`, `claude`, `gemini`, `opencode`, or any other agent's command.
    It runs in the sandbox, with no shell. `env` lists its variables, each as NAME or
    NAME=VALUE, and `paths` what else it may read. The model `default` is its own choice.

    With `ask`, the agent can end a task with a question. With `approve`, a tool call for
    which it requests permission runs only once the person has said yes.
    """
    if not find_spec("acp"):
        raise ArgumentError(
            "ACP agents need uhpkit's extra `acp`: pip install agent-client-protocol"
        )
    # Only now, since it needs the extra.
    from uhpkit._agents.acp.agent import AcpAgent

    words = installs.split_command(command)
    preset = PRESETS.get(" ".join(words), Preset())
    hint = f"install it with `{preset.install_command}`" if preset.package else ""
    program = installs.find(preset.command or words, env, paths, hint)
    return SessionKeepingBase(
        AcpAgent(program, preset, asks=ask, approves=approve).run,
        name=preset.name if name is None else name,
        label=label or preset.label,
        models=models,
        transports=preset.transports,
        spawns=True,
        asks=ask or approve,
    )
