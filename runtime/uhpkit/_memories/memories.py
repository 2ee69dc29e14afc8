"""One process's Memories: the operations that HTTP and agents share, and their upkeep."""

from functools import partial

from uhpkit._memories.builtin.indexes import Index
from uhpkit._memories.builtin.meaning import opening
from uhpkit._memories.builtin.provider import BuiltinProvider
from uhpkit._memories.builtin.words.index import WordIndex
from uhpkit._memories.operations import agents, erasing, graph, searching
from uhpkit._memories.operations.gate import Gate
from uhpkit._memories.operations.reading import ReadOperations
from uhpkit._memories.operations.tree import TreeOperations
from uhpkit._memories.operations.writing import WriteOperations
from uhpkit._memories.provider import Provider
from uhpkit._memories.store import agents as stored_agents
from uhpkit._memories.store import keys, tree
from uhpkit._tasks.resources import Resources


class Memories:
    """Every operation takes the member who acts, and checks its access."""

    def __init__(self, resources: Resources) -> None:
        indexes: dict[str, Index] = {"text": WordIndex(resources)}
        if meanings := opening.open_index(resources):
            indexes["query"] = meanings
        self.provider: Provider = BuiltinProvider(resources, indexes)
        self.gate = gate = Gate(resources, self.provider)
        self.tree = TreeOperations(gate)
        self.reading = ReadOperations(gate)
        self.writing = WriteOperations(gate)
        self.recall = partial(searching.recall, gate)
        self.graph = partial(graph.graph, gate)
        self.erase = partial(erasing.erase, gate)
        self.describe_agent = partial(agents.describe, gate)
        self.configure_agent = partial(agents.configure, gate)

    async def sweep(self) -> None:
        """Finish the deletions that were cut short, and forget what has expired."""
        database = self.gate.database
        if unfinished := await database.read_large(tree.being_deleted):
            await self.tree.finish_deleting(unfinished)
        await self.provider.sweep()
        await database.write_large(stored_agents.forget_deleted)
        while await database.write(keys.expire):
            pass
