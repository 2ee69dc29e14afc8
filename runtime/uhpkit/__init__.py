"""The Python toolkit for the Unified Harness Protocol."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uhpkit._agents.acp import acp_harness
    from uhpkit._agents.command import command_harness
    from uhpkit._agents.frameworks import openai_agents_harness, pydantic_ai_harness
    from uhpkit._client.asynchronous import AsyncClient, AsyncConversation, AsyncStream
    from uhpkit._client.blocking import Client, Conversation, Stream
    from uhpkit._client.endings import interruption_of, question_of
    from uhpkit._client.failures import RecoveryError
    from uhpkit._client.flows.environments import PushOptions
    from uhpkit._client.flows.requests import Prompt, TaskOptions
    from uhpkit._harness_api.base import Base, HarnessFunction
    from uhpkit._harness_api.memory import TaskMemory
    from uhpkit._harness_api.task import Answer, McpServer, Task, TaskFailed, Turn
    from uhpkit._harness_api.updates import (
        Ask,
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
    from uhpkit._http.app import App, create_app
    from uhpkit._http.app_settings import AppSettings
    from uhpkit._sandbox.availability import NoSandbox
    from uhpkit._sandbox.processes import Process
    from uhpkit._store.database import StoreError
    from uhpkit_api.client import Upload
    from uhpkit_api.errors import (
        APIError,
        ArgumentError,
        ProtocolError,
        TransportError,
        UHPError,
    )
    from uhpkit_api.models import Response, StreamEvent

__all__ = [
    "APIError",
    "Answer",
    "App",
    "AppSettings",
    "ArgumentError",
    "Ask",
    "AsyncClient",
    "AsyncConversation",
    "AsyncStream",
    "Base",
    "Client",
    "Conversation",
    "HarnessFunction",
    "Incomplete",
    "McpServer",
    "NoSandbox",
    "Notice",
    "Process",
    "Prompt",
    "ProtocolError",
    "PushOptions",
    "Reasoning",
    "RecoveryError",
    "Response",
    "State",
    "StoreError",
    "Stream",
    "StreamEvent",
    "Task",
    "TaskFailed",
    "TaskMemory",
    "TaskOptions",
    "Text",
    "ToolCall",
    "ToolResult",
    "TransportError",
    "Turn",
    "UHPError",
    "Update",
    "Upload",
    "Usage",
    "acp_harness",
    "command_harness",
    "create_app",
    "interruption_of",
    "openai_agents_harness",
    "pydantic_ai_harness",
    "question_of",
]

# Names are imported on use, so that a command pays only for the part that it needs.
_HOMES = {
    "uhpkit._agents.acp": ("acp_harness",),
    "uhpkit._agents.command": ("command_harness",),
    "uhpkit._agents.frameworks": ("openai_agents_harness", "pydantic_ai_harness"),
    "uhpkit._http.app_settings": ("AppSettings",),
    "uhpkit._client.asynchronous": ("AsyncClient", "AsyncConversation", "AsyncStream"),
    "uhpkit._client.blocking": ("Client", "Conversation", "Stream"),
    "uhpkit._client.endings": ("interruption_of", "question_of"),
    "uhpkit._client.flows.environments": ("PushOptions",),
    "uhpkit._client.failures": ("RecoveryError",),
    "uhpkit._client.flows.requests": ("Prompt", "TaskOptions"),
    "uhpkit._harness_api.base": ("Base", "HarnessFunction"),
    "uhpkit._harness_api.memory": ("TaskMemory",),
    "uhpkit._harness_api.task": ("Answer", "McpServer", "Task", "TaskFailed", "Turn"),
    "uhpkit._sandbox.availability": ("NoSandbox",),
    "uhpkit._sandbox.processes": ("Process",),
    "uhpkit._http.app": ("App", "create_app"),
    "uhpkit._store.database": ("StoreError",),
    "uhpkit_api.client": ("Upload",),
    "uhpkit_api.errors": (
        "APIError",
        "ArgumentError",
        "ProtocolError",
        "TransportError",
        "UHPError",
    ),
    "uhpkit_api.models": ("Response", "StreamEvent"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'uhpkit' has no attribute {name!r}")
        homes = (module for module, names in _HOMES.items() if name in names)
        home = import_module(next(homes, "uhpkit._harness_api.updates"))
        return getattr(home, name)

    def __dir__() -> list[str]:
        return __all__
