"""How to reach each real agent, and how its model calls its tools."""

from collections.abc import Callable
from typing import NamedTuple

from tests.system.agents.dialects import Call

PORT = {"port": "Leith"}


class Profile(NamedTuple):
    key_variable: str
    variables: tuple[str, ...]
    """With `{}` for the scripted endpoint's address."""
    models: tuple[str, str]
    shell: Callable[[str], Call]
    tide: Callable[[str], Call]
    """Calls the tool of the MCP server with this name."""
    edit: Callable[[str], list[Call]]
    """Steps that turn `ebb` into `flow` in this file."""
    plan: Call | None
    """Plans the one step `Sound the depth`."""
    delegate: Callable[[str], Call] | None
    """Starts a subagent with this prompt."""
    blockable: str | None
    """A tool that the model is no longer offered once it is disabled."""


_PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n-ebb\n+flow\n*** End Patch"
_CHANGE = {"old_string": "ebb", "new_string": "flow"}
_TODO = {"content": "Sound the depth", "status": "pending", "priority": "high"}

PROFILES = {
    "codex": Profile(
        key_variable="OPENAI_API_KEY",
        variables=("OPENAI_BASE_URL={}/v1",),
        models=("model-one", "model-two"),
        shell=lambda line: Call("exec_command", {"cmd": line}),
        tide=lambda server: Call("tide", PORT, f"mcp__{server}"),
        edit=lambda file: [
            Call(
                "exec_command", {"cmd": f"apply_patch <<'E'\n{_PATCH.format(file)}\nE"}
            )
        ],
        plan=None,
        delegate=lambda prompt: Call(
            "spawn_agent", {"message": prompt}, "multi_agent_v1"
        ),
        blockable=None,
    ),
    "claude": Profile(
        key_variable="ANTHROPIC_API_KEY",
        variables=(
            "ANTHROPIC_BASE_URL={}",
            "CLAUDE_CODE_MAX_RETRIES=1",  # It would retry a refusal for minutes.
            "CLAUDE_CODE_ENABLE_TODO_TOOLS=1",  # Its newer models get no tool for plans.
        ),
        models=("model-one", "model-two"),
        shell=lambda line: Call("Bash", {"command": line}),
        tide=lambda server: Call(f"mcp__{server}__tide", PORT),
        edit=lambda file: [
            Call("Read", {"file_path": file}),
            Call("Edit", {"file_path": file, **_CHANGE}),
        ],
        plan=Call("TaskCreate", {"subject": "Sound the depth", "description": "Now"}),
        delegate=lambda prompt: Call(
            "Agent",
            {"description": "Help", "prompt": prompt, "run_in_background": False},
        ),
        blockable="WebFetch",
    ),
    "gemini": Profile(
        key_variable="GEMINI_API_KEY",
        variables=("GOOGLE_GEMINI_BASE_URL={}",),
        models=("model-one", "model-two"),
        shell=lambda line: Call("run_shell_command", {"command": line}),
        tide=lambda server: Call(f"mcp_{server}_tide", PORT),
        edit=lambda file: [
            Call("replace", {"file_path": file, "instruction": "Turn it", **_CHANGE})
        ],
        plan=None,
        delegate=None,  # Over ACP, its own policy denies every subagent.
        blockable="web_fetch",
    ),
    "opencode": Profile(
        key_variable="OPENAI_API_KEY",
        variables=("OPENAI_BASE_URL={}/v1",),
        models=("openai/model-one", "openai/model-two"),
        shell=lambda line: Call("bash", {"command": line, "description": "Run it"}),
        tide=lambda server: Call(f"{server}_tide", PORT),
        edit=lambda file: [
            Call("read", {"filePath": file}),
            Call("edit", {"filePath": file, "oldString": "ebb", "newString": "flow"}),
        ],
        plan=Call("todowrite", {"todos": [_TODO]}),
        delegate=lambda prompt: Call(
            "task",
            {"description": "Help", "prompt": prompt, "subagent_type": "general"},
        ),
        blockable="webfetch",
    ),
}
