"""Memories themselves, and their grants."""

import asyncio
import re
from collections.abc import Sequence

from uhpkit._memories import access
from uhpkit._memories.access import Access, Node, Privilege
from uhpkit._memories.faults import check_text, invalid
from uhpkit._memories.members import Member
from uhpkit._memories.operations.gate import Gate
from uhpkit._memories.store import grants, keys, tree
from uhpkit._store.database import Sql
from uhpkit._util import threads
from uhpkit_api import models

MAX_NAME_LENGTH = 200
MAX_DESCRIPTION_LENGTH = 2000
_MAX_GRANTEE_LENGTH = 300
_GRANTEE = re.compile(r"(member|group|x\.[a-z0-9_.-]+):.+")


class TreeOperations:
    """Lists, makes, changes, shares and deletes memories."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._database = gate.database
        self._settings = gate.resources.settings

    async def list_memories(
        self,
        member: Member,
        *,
        parent: str | None = None,
        ancestor: str | None = None,
        granted: bool = False,
    ) -> list[models.Memory]:
        """Return a memory's children or descendants, or where the member's access starts."""
        if (parent is not None) + (ancestor is not None) + granted > 1:
            raise invalid(
                "parent", "cannot go with ancestor or granted, nor those together"
            )
        found, nodes = await self._database.read_large(
            _listed, member, parent, ancestor, granted
        )
        return await self._gate.viewer(found).memories(nodes)

    async def get(self, member: Member, memory_id: str) -> models.Memory:
        viewer, node = await self._gate.enter(member, memory_id, Privilege.READ, 1)
        return (await viewer.memories([node]))[0]

    async def create(
        self, member: Member, body: models.MemoryCreate, key: str | None = None
    ) -> models.Memory:
        self._check(body)
        own = self._settings.limits_of(member.principal)
        limits = tree.Limits(own.max_memories, own.max_storage_bytes)
        digest = keys.digest(key, member.id, "create")
        memory_id = await self._database.write(
            tree.create, member, body, limits, digest
        )
        return await self.get(member, memory_id)

    async def update(
        self, member: Member, memory_id: str, body: models.MemoryUpdate
    ) -> models.Memory:
        self._check(body)
        after = await self._database.write_large(tree.update, member, memory_id, body)
        return (await self._gate.viewer(after).memories([after.node(memory_id)]))[0]

    def _check(self, body: models.MemoryCreate | models.MemoryUpdate) -> None:
        if body.name is not None:
            check_text("name", body.name, MAX_NAME_LENGTH)
        about = body.description or ""
        check_text("description", about, MAX_DESCRIPTION_LENGTH, is_name=False)
        ours = self._gate.provider.id
        if body.model_dump(include={"provider"}).get("provider") not in (
            None,
            ours,
        ):  # GAP-32
            raise invalid("provider", f"must be {ours}, the only one on this server")

    async def delete(self, member: Member, memory_id: str) -> models.MemoryDeleted:
        """Delete a memory with all below it. This goes on if the caller hangs up."""

        async def delete() -> list[str]:
            deletion = await self._database.write(
                tree.begin_deletion, member, memory_id
            )
            await self.finish_deleting(deletion.everything)
            return deletion.visible

        await self._gate.enter(member, memory_id, Privilege.DELETE)
        ids = await asyncio.shield(self._gate.resources.background.spawn(delete()))
        return models.MemoryDeleted(id=memory_id, deleted=True, memories=ids)

    async def finish_deleting(self, memory_ids: Sequence[str]) -> None:
        """Destroy memories that are out of reach already."""
        await self._gate.provider.erase_memories(memory_ids)
        for each in memory_ids:
            await self._database.write(tree.finish_deletion, each)
        await self._database.checkpoint(vacuums=True)

    async def list_grants(
        self, member: Member, memory_id: str
    ) -> list[models.MemoryGrant]:
        rows = await self._database.read_large(grants.in_force, member, memory_id)
        return await threads.compute(
            len(rows) * 1024, lambda: [_grant(each, memory_id) for each in rows]
        )

    async def grant(
        self, member: Member, memory_id: str, body: models.MemoryGrantCreate
    ) -> models.MemoryGrant:
        check_text("principal", body.principal, _MAX_GRANTEE_LENGTH)
        if not _GRANTEE.fullmatch(body.principal):  # MEM-21
            raise invalid("principal", "must be member:NAME, group:NAME or x.KIND:NAME")
        if not body.privileges:
            raise invalid(
                "privileges", "must name one; to take all away, revoke the grant"
            )
        made = await self._database.write(
            grants.put,
            member,
            memory_id,
            body.principal,
            Privilege.named(body.privileges),
            self._settings.allowance_of,
        )
        return _grant(made, memory_id)

    async def revoke(self, member: Member, memory_id: str, grant_id: str) -> None:
        await self._database.write(grants.revoke, member, memory_id, grant_id)


def _listed(
    sql: Sql, member: Member, parent: str | None, ancestor: str | None, granted: bool
) -> tuple[Access, list[Node]]:
    if parent is not None:
        found = access.below(sql, member, parent, Privilege.NONE, 2)
        return found, found.visible_children(found.node(parent))
    if ancestor is not None:
        found = access.below(sql, member, ancestor, Privilege.NONE, None)
        readable = found.readable(found.node(ancestor))
        return found, [each for each in readable if each.id != ancestor]
    found = Access(member).load_sources(sql)
    nodes = found.granted() if granted else found.entry_points()
    for node in nodes:
        found.load_below(sql, node, 1)
    return found, nodes


def _grant(grant: grants.Grant, memory_id: str) -> models.MemoryGrant:
    return models.MemoryGrant(
        id=grant.id,
        object="memory.grant",
        memory_id=grant.memory_id,
        principal=grant.grantee,
        privileges=Privilege(grant.privileges).names,
        inherited=grant.memory_id != memory_id,
    )
