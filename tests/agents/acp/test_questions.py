"""Questions, approvals and the server's tools, with the stand-in agent in the sandbox."""

import asyncio
import json
from pathlib import Path

import pytest

import uhpkit
from tests.support.acp import COMMAND, acts, call
from uhpkit import Answer, Ask
from uhpkit._agents.acp.turn import prompt_turn
from uhpkit._harness_api.task import control_of
from uhpkit._harness_api.tools import ServerTool, ToolError


class Session:
    """Runs turns on a base as a server would, in one home."""

    def __init__(self, workspace, **options):
        self.base = uhpkit.acp_harness([*COMMAND, "resume"], **options)
        self.workspace = workspace
        self.state = self.question = self.sandbox = None

    def run(self, *steps, answer=None, tools=(), **fields):
        if answer:
            fields["answer"] = Answer(question=self.question, value=answer)
        prompt = acts(*steps) if steps else "Hi"
        task = uhpkit.Task(prompt, self.workspace, state=self.state, **fields)
        control = control_of(task)
        control.sandbox = self.sandbox = self.sandbox or control.sandbox
        control.tools += tools

        async def collect():
            return [update async for update in self.base.run(task)]

        self.updates = asyncio.run(asyncio.wait_for(collect(), 60))
        self.state = self.all(uhpkit.State)[-1].value
        self.question = self.updates[-1] if self.all(Ask) else None
        return "".join(each.text for each in self.all(uhpkit.Text))

    def all(self, kind):
        return [each for each in self.updates if isinstance(each, kind)]


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def ask_user(**arguments):
    return request("tools/call", name="ask_user", arguments=arguments)


def replies(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_server_is_offered_only_with_a_tool(tmp_path):
    silent, asking = Session(tmp_path), Session(tmp_path, ask=True)
    assert (silent.base.asks, asking.base.asks) == (False, True)
    assert json.loads(silent.run())["mcpServers"] == []
    assert json.loads(asking.run(disabled_tools=["ask_user"]))["mcpServers"] == []
    theirs = uhpkit.McpServer(name="uhpkit", transport="stdio", command="true")
    servers = json.loads(asking.run(mcp_servers=[theirs]))["mcpServers"]
    assert [each["name"] for each in servers] == ["uhpkit", "uhpkit0"]
    address = json.loads(Path(servers[1]["args"][-1]).read_text())["command"][-1]
    assert not Path(address).parent.exists()


def test_a_good_call_ends_the_turn_and_the_session_goes_on(tmp_path):
    session = Session(tmp_path, ask=True)
    options = [{"id": "r", "label": "Red"}, {"id": "b", "label": "Blue"}]
    good = ask_user(kind="choice", prompt="Which?", options=options)
    usage = {"usage": {"inputTokens": 5, "outputTokens": 2, "totalTokens": 7}}
    text = session.run(("converse", good, ask_user(prompt="And?")), ("end", usage))
    assert [each["result"]["isError"] for each in replies(text)] == [False, True]
    expected = Ask("Which?", kind="choice", options={"r": "Red", "b": "Blue"})
    assert session.question == expected
    assert [each.name for each in session.all(uhpkit.ToolCall)] == ["ask_user"]
    assert [each.input_tokens for each in session.all(uhpkit.Usage)] == [5]
    assert "session/resume" in json.loads(session.run(answer="r"))["methods"]
    assert session.question is None


def test_a_bad_call_is_a_tool_error(tmp_path):
    session = Session(tmp_path, ask=True)
    bad = [
        ask_user(),
        ask_user(kind="riddle", prompt="?"),
        ask_user(kind="choice", prompt="?", options=["a"]),
        ask_user(kind="choice", prompt="?", options=["a", "b", "a"]),
        ask_user(kind="choice", prompt="?", options=[{"id": []}, 3]),
        ask_user(prompt="?" * 20_000),
        request("tools/call", name="ask_user", arguments=[1]),
    ]
    results = [each["result"] for each in replies(session.run(("converse", *bad)))]
    assert [each["isError"] for each in results] == [True] * len(bad)
    assert "two or more options" in results[2]["content"][0]["text"]
    assert session.question is None


@pytest.mark.parametrize(
    "then",
    [
        [call("c", status="in_progress"), ("await_cancel",)],
        [call("c", status="in_progress"), ("hang",)],
        [("tool", "wipe")],
        [("fail", -32603, "rate limit")],
        [("die", "gone")],
    ],
    ids=["heeds", "hangs", "requests", "fails", "dies"],
)
def test_the_question_stands_whatever_the_agent_does_next(tmp_path, monkeypatch, then):
    monkeypatch.setattr(prompt_turn, "_CANCEL_SECONDS", 0.3)
    session = Session(tmp_path, ask=True)
    session.run(("converse", ask_user(prompt="Why?")), *then)
    assert session.question == Ask("Why?")
    assert list(tmp_path.iterdir()) == []


def test_it_serves_any_tool_and_survives_nonsense(tmp_path, caplog):
    async def divide(arguments):
        if "by" not in arguments:
            raise ToolError("Give `by`.")
        return str(6 // arguments["by"])

    schema = {"type": "object"}
    tool = ServerTool(
        name="divide", description="D", input_schema=schema, handler=divide
    )
    lines = ["{", "[]", '{"method": "notifications/initialized"}', request("other")]
    lines += [request("tools/call", name="ask_user"), request("tools/list")]
    for arguments in ({"by": 2}, {}, {"by": 0}):
        lines.append(request("tools/call", name="divide", arguments=arguments))
    answers = replies(Session(tmp_path).run(("converse", *lines), tools=[tool]))
    codes = [each["error"]["code"] for each in answers[:4]]
    assert codes == [-32700, -32600, -32601, -32602]
    listed = {"name": "divide", "description": "D", "inputSchema": schema}
    assert answers[4]["result"] == {"tools": [listed]}
    good, refused, broken = (e["result"]["content"][0]["text"] for e in answers[5:])
    assert (good, refused) == ("3", "Give `by`.")
    assert "zero" not in broken and "ZeroDivisionError" in caplog.text


def wipe(path="a"):
    return "tool", "wipe", {"rawInput": {"path": path}}


@pytest.fixture
def waiting(tmp_path):
    session = Session(tmp_path, approve=True)
    session.run(wipe())
    prompt = 'Allow this tool call?\n\nwipe {"path": "a"}'
    assert session.base.asks and session.question == Ask(prompt, kind="confirm")
    assert not (tmp_path / "wipe").exists()
    return session


def test_yes_allows_that_call_once(waiting, tmp_path):
    waiting.run(wipe(), wipe(), answer="yes")
    outputs = [each.output for each in waiting.all(uhpkit.ToolResult)]
    assert outputs == ["allow_once", "cancelled"]
    assert (tmp_path / "wipe").exists() and waiting.question


@pytest.mark.parametrize(
    ("answer", "step"),
    [("no", wipe()), (None, wipe()), ("yes", wipe("b")), ("yes", ("tool", "other"))],
)
def test_nothing_else_is_allowed(waiting, tmp_path, answer, step):
    waiting.run(step, answer=answer)
    assert waiting.question and list(tmp_path.iterdir()) == []


def test_an_approval_lasts_for_one_turn(waiting, tmp_path):
    question = waiting.question
    told = json.loads(waiting.run(answer="yes"))["prompt"][0]["text"]
    assert "Make it again now" in told
    waiting.question = question  # As if the model had put the same question itself.
    waiting.run(wipe(), answer="yes")
    assert waiting.question and list(tmp_path.iterdir()) == []


def test_a_disabled_tool_is_refused_with_no_question(tmp_path):
    session = Session(tmp_path, approve=True)
    session.run(wipe(), disabled_tools=["wipe"])
    assert session.question is None and list(tmp_path.iterdir()) == []


def test_a_question_hides_keys_and_shows_odd_and_long_calls_for_what_they_are(tmp_path):
    session = Session(tmp_path, approve=True, env=["MY_KEY=sk-very-secret"])
    session.run(wipe("sk-very-secret \u202e" + "x" * 20_000))
    prompt = session.question.prompt
    assert (
        "sk-very" not in prompt and "\\u202e" in prompt and "only the start" in prompt
    )
