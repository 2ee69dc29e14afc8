"""The sub-protocols that take part in tasks. Servers and workers use the same ones."""

from uhpkit._environments.hooks import EnvironmentHooks
from uhpkit._memories.hooks import MemoryHooks
from uhpkit._memories.memories import Memories
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import Resources


class Subprotocols:
    """One process's sub-protocols, and their hooks in the order in which they are called."""

    def __init__(self, resources: Resources) -> None:
        self.memories = Memories(resources)
        self.hooks: list[TaskHooks] = [
            EnvironmentHooks(resources),
            MemoryHooks(resources, self.memories),
        ]
