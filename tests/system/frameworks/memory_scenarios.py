"""Both frameworks' agents are primed, and have the memory tools."""

from tests.system.frameworks.model import Call, Reply
from tests.system.frameworks.transcripts import results
from uhpkit import testing
from uhpkit_api import models

FACT = "The pilot is called Marisol."


def test_a_fact_outlasts_its_session(framework, model):
    with testing.Server(framework.harness()) as server:
        client = server.client
        agent = client.list_harnesses().harnesses[0].id
        memory = client.create_memory(body=models.MemoryCreate(name="Harbour")).id
        grant = models.MemoryGrantCreate(
            principal=f"member:{agent}", privileges=["read", "write"]
        )
        client.create_memory_grant(memory_id=memory, body=grant)

        calls = [{"content": FACT}, {"content": FACT, "memory": memory}]
        model.will(
            *(Reply("", Call("memory_remember", c)) for c in calls), Reply("Ok.")
        )
        assert [kind for kind, _ in results(client.run("Note it."))] == [
            "fails",
            "gets",
        ]
        assert model.was_sent("Harbour", 0)

        model.will(Reply("", Call("memory_recall", {"query": "pilot"})), Reply("Ok."))
        [(_, found)] = results(client.run("Who?"))
    assert FACT in found and model.was_sent(FACT) and not model.was_sent(FACT, -2)
