"""The Python toolkit for the Unified Harness Protocol."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uhpkit._agents.acp import acp_harness
    from uhpkit._agents.command import command_harness
    from uhpkit._client.asynchronous import AsyncClient, AsyncConversation, AsyncStream
    from uhpkit._client.blocking import Client, Conversation, Stream
    from uhpkit._client.failures import RecoveryError
    from uhpkit._harness import Base, McpServer, Task, TaskFailed, Turn
    from uhpkit._server.app import App, create_app
    from uhpkit._updates import (
        Incomplete,
        Notice,
        Reasoning,
        State,
        Text,
        ToolCall,
        ToolResult,
        Update,
        Usage,
    )
    from uhpkit_api.errors import APIError, UHPError

__all__ = [
    "APIError",
    "App",
    "AsyncClient",
    "AsyncConversation",
    "AsyncStream",
    "Base",
    "Client",
    "Conversation",
    "Incomplete",
    "McpServer",
    "Notice",
    "Reasoning",
    "RecoveryError",
    "State",
    "Stream",
    "Task",
    "TaskFailed",
    "Text",
    "ToolCall",
    "ToolResult",
    "Turn",
    "UHPError",
    "Update",
    "Usage",
    "acp_harness",
    "command_harness",
    "create_app",
]

# Names are imported on use, so that a command pays only for the part that it needs.
_HOMES = {
    "uhpkit._agents.acp": ("acp_harness",),
    "uhpkit._agents.command": ("command_harness",),
    "uhpkit._client.asynchronous": ("AsyncClient", "AsyncConversation", "AsyncStream"),
    "uhpkit._client.blocking": ("Client", "Conversation", "Stream"),
    "uhpkit._client.failures": ("RecoveryError",),
    "uhpkit._harness": ("Base", "McpServer", "Task", "TaskFailed", "Turn"),
    "uhpkit._server.app": ("App", "create_app"),
    "uhpkit_api.errors": ("APIError", "UHPError"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'uhpkit' has no attribute {name!r}")
        homes = (module for module, names in _HOMES.items() if name in names)
        return getattr(import_module(next(homes, "uhpkit._updates")), name)

    def __dir__() -> list[str]:
        return __all__
