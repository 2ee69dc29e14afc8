"""How a real agent remembers from one session to the next. `isolation` runs this."""

from tests.support import BUNDLED
from tests.support.serving import wait_for
from tests.system.agents import scenarios
from tests.system.agents.dialects import Say
from tests.system.agents.scenarios import AGENT, items, on_harness, stream

endpoint, running, server = scenarios.endpoint, scenarios.running, scenarios.server
FACT = "The harbour pilot is called Marisol."
STANDING = "Give speeds in knots."


def tool(name, **arguments):
    call = AGENT.tide("uhpkit")
    return call._replace(name=call.name.replace("tide", name), arguments=arguments)


def test_it_stores_a_fact_in_one_session_and_recalls_it_in_another(server, endpoint):
    wire, metadata = server.wire, on_harness(server)
    wire.headers["uhp-version"] = BUNDLED[-1]
    memory = wire.ok("POST", "/v1/memories", json={"name": "Harbour"})["id"]
    path, agent = f"/v1/memories/{memory}", metadata["harness_id"]
    grant = {"principal": f"member:{agent}", "privileges": ["read", "write"]}
    wire.ok("POST", f"{path}/grants", json=grant)
    wire.ok(
        "PUT", f"/v1/harnesses/{agent}/memories", json={"default_memory_id": memory}
    )
    standing = {"content": STANDING, "attributes": {"standing": True}}
    wire.ok("POST", f"{path}/records", json=standing)

    script = endpoint.script(tool("memory_remember", content=FACT), Say("Noted."))
    first, _ = stream(server, script, metadata=metadata)
    assert first["status"] == "completed" and STANDING in script.requests[0]
    [fact] = wire.ok("GET", f"{path}/records?type=fact")["data"]
    assert (fact["content"][0]["text"], fact["written_by"]["id"]) == (FACT, agent)
    [episode] = wait_for(lambda: wire.ok("GET", f"{path}/records?type=episode")["data"])
    _, tools, answer = (part["text"] for part in episode["content"])
    assert tools.endswith("memory_remember") and answer == "Noted."

    script = endpoint.script(Say("Still here."))
    stream(server, script, previous_response_id=first["id"])
    assert script.requests[0].count(STANDING) == 1  # It kept it, and is not told again.

    recall = tool("memory_recall", query="What is the pilot called?")
    script = endpoint.script(recall, Say("Found."))
    second, _ = stream(server, script, metadata=metadata)
    assert second["metadata"]["session_id"] != first["metadata"]["session_id"]
    assert FACT not in script.requests[0] and FACT in script.requests[1]
    assert FACT in items(second, "function_call_output")[0]["output"]
