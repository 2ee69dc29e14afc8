"""The way from a member's request to a provider, which always leads through its access."""

from uhpkit._memories import access
from uhpkit._memories.access import Access, Node, Privilege
from uhpkit._memories.members import Member
from uhpkit._memories.operations.showing import Viewer
from uhpkit._memories.provider import Provider
from uhpkit._tasks.resources import Resources

MAX_SEARCHED = 1000
CAPPED = f"subtree:capped_at_{MAX_SEARCHED}_memories"


class Gate:
    """Checks a member's privilege, anew for each call (MEM-31)."""

    def __init__(self, resources: Resources, provider: Provider) -> None:
        self.resources = resources
        self.database = resources.database
        self.provider = provider

    def viewer(self, found: Access) -> Viewer:
        return Viewer(self.database, self.provider, found)

    async def enter(
        self, member: Member, memory_id: str, needed: Privilege, levels: int | None = 0
    ) -> tuple[Viewer, Node]:
        """Require a privilege in a memory, and load so many levels below it. None is all."""
        if levels == 0:
            found = await self.database.read(access.to, member, [memory_id])
        else:
            read = self.database.read_large
            found = await read(access.below, member, memory_id, needed, levels)
        return self.viewer(found), found.require(memory_id, needed)


def searched(
    viewer: Viewer, node: Node, depth: int | None
) -> tuple[list[str], list[str]]:
    """Return the ids of the memories that a search covers, and whether that was capped."""
    ids = [each.id for each in viewer.access.readable(node, depth, MAX_SEARCHED + 1)]
    return ids[:MAX_SEARCHED], [CAPPED] if len(ids) > MAX_SEARCHED else []
