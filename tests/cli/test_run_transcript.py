"""How `uhpkit run` prints a task's messages and tools."""

from tests.support.generating import uhpkit as command
from tests.support.processes import KEY
from uhpkit import Text, ToolCall, ToolResult


def test_the_run_command_parts_messages_and_marks_a_failed_tool(start, monkeypatch):
    async def agent(task):
        yield Text("I will look into it.", message_id="a")
        yield Text("42", message_id="b")
        yield ToolCall("check")
        yield ToolResult("partial", is_error=True)

    monkeypatch.setenv("UHP_BASE_URL", str(start(agent).base_url))
    monkeypatch.setenv("UHP_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "*")
    result = command("run", "Hi")
    assert result.stdout == "I will look into it.\n42\n"
    assert "< failed: partial" in result.stderr
