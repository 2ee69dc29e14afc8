"""What `uhpkit` exports must keep working, so the list changes only on purpose."""

import subprocess
import sys

import pytest

import uhpkit

PUBLIC = [
    "APIError",
    "RecoveryError",
    "UHPError",
    "AsyncClient",
    "AsyncConversation",
    "AsyncStream",
    "Client",
    "Conversation",
    "Stream",
    "App",
    "Base",
    "McpServer",
    "Task",
    "TaskFailed",
    "Turn",
    "create_app",
    "acp_harness",
    "command_harness",
    "Incomplete",
    "Notice",
    "Reasoning",
    "State",
    "Text",
    "ToolCall",
    "ToolResult",
    "Update",
    "Usage",
]


def test_the_exports_are_these_and_all_resolve():
    assert sorted(uhpkit.__all__) == dir(uhpkit) == sorted(PUBLIC)
    assert all(getattr(uhpkit, name) for name in PUBLIC)
    with pytest.raises(AttributeError):
        _ = uhpkit.Link


def test_every_exported_error_is_a_uhp_error():
    classes = [each for name in PUBLIC if type(each := getattr(uhpkit, name)) is type]
    errors = [each for each in classes if issubclass(each, Exception)]
    assert errors and all(issubclass(each, uhpkit.UHPError) for each in errors)


def test_a_client_imports_no_server():
    program = "from uhpkit import Client; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"starlette", "uvicorn", "sqlite3", "ruamel.yaml"} & set(loaded)
