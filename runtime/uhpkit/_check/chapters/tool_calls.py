"""Tasks in which the agent has to call an MCP tool of ours."""

import json

from uhpkit._check.mcp_fixture import TOOL, Relay
from uhpkit._check.registry import Chapter, scenario
from uhpkit._check.replies import Json
from uhpkit._check.scenarios import post_harness, text_of, usable_base
from uhpkit._check.server import Server
from uhpkit._check.verdicts import Skipped, assume, expect, expect_not_stopped

plugins_chapter = Chapter("plugins")
tasks_chapter = Chapter("tasks")

CALL_ONCE = (
    f"Call {TOOL} once with the ticket start, and repeat its answer. "
    "If you lack that tool, answer only: missing-N, where N is 17+25."
)
CALL_ON = (
    f"Call {TOOL} with the ticket start, then with each ticket it gives, until done."
)
# It takes a sum, so that a harness that only repeats its prompt never says it.
_NO_TOOL = "missing-42"
_NOT_CALLED = "the agent did not call the tool"


@scenario(usable_base, needs="plugins")
async def relay_harness(server: Server, base: str) -> tuple[Relay, Json]:
    """The fixture, and the metadata that gives a task to a harness that has it."""
    relay = Relay()
    reply = await post_harness(server, base, plugins=[relay.plugin])
    is_refused = reply.status == 422 and "unsupported_transport" in reply.text
    assume(not is_refused, f"the base {base} runs no stdio servers")
    return relay, {"harness_id": reply.ok()["id"]}


def _items(response: Json, kind: str) -> list[Json]:
    return [each for each in response["output"] if each["type"] == kind]


@plugins_chapter.check("PLUG-10", relay_harness, official="P-11", tasks=1)
async def tool_call(server: Server, harness: tuple[Relay, Json]) -> str:
    """A plugin's MCP server answers the agent's call."""
    relay, metadata = harness
    response = await server.run(CALL_ONCE, metadata=metadata)
    if relay.ticket(1) in json.dumps(response["output"]):
        return "the answer of the plugin's server is in the output"
    said = text_of(response)
    expect(_NO_TOOL not in said.lower(), "the agent says that it lacks the tool")
    calls = _items(response, "function_call")
    is_called = any(TOOL in each.get("name", "") for each in calls)
    expect(not is_called, f"the call did not get the tool's answer: {said}")
    raise Skipped(_NOT_CALLED)


@tasks_chapter.check("TASK-10", relay_harness, official="T-12", tasks=1)
async def step_budget(server: Server, harness: tuple[Relay, Json]) -> str:
    """A task is stopped as incomplete when its steps are used up, and not before."""
    relay, metadata = harness
    response = (await server.submit(CALL_ON, max_step=1, metadata=metadata)).ok()
    ignored = response["metadata"].get("ignored_fields") or ()
    assume("max_step" not in ignored, "the server reports that it ignores max_step")
    status, calls = response["status"], _items(response, "function_call")
    arguments = " ".join(each.get("arguments", "") for each in calls)
    if status == "incomplete":
        reason = (response.get("incomplete_details") or {}).get("reason")
        assume(reason not in ("input_required", "timeout"), f"it stopped for {reason}")
        # Any tool counts, since an agent may spend its step on looking ours up.
        is_answered = _items(response, "function_call_output")
        expect(is_answered, "it was stopped before its one step had a result")
        # An agent in another process may begin a second call before it is stopped.
        expect(relay.ticket(2) not in arguments, "with one step allowed, it took three")
        return f"incomplete after {len(calls)} call(s), with the reason {reason}"
    went_on = relay.ticket(1) in arguments
    expect(not went_on, f"with one step allowed, it took a second and was {status}")
    expect_not_stopped(response)
    raise Skipped("the agent needed no second step" if calls else _NOT_CALLED)
