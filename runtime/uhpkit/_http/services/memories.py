"""The Memories chapter. All that decides anything is in `uhpkit._memories`."""

from collections.abc import AsyncIterator
from typing import Any, Literal

from pydantic import BaseModel

from uhpkit._http import downloads, json_lists
from uhpkit._http.context import Service
from uhpkit._memories.access import Privilege
from uhpkit._memories.faults import no_such, no_such_record
from uhpkit._memories.members import Member, agent_of
from uhpkit._memories.memories import Memories
from uhpkit._memories.records import CORE_TYPES, RecordKey
from uhpkit._util import long_json, threads
from uhpkit_api import errors, models
from uhpkit_api.server import Call, Download, MemoriesApi, RecordedJson


class MemoriesService(Service, MemoriesApi):
    """Acts as the member that the caller's token stands for."""

    @property
    def _memories(self) -> Memories:
        return self._components.memories

    # The tree and its grants

    async def list_memories(
        self,
        call: Call,
        *,
        parent: str | None = None,
        ancestor: str | None = None,
        granted: bool | None = None,
    ) -> json_lists.Reply:
        listed = await self._memories.tree.list_memories(
            _member(call), parent=parent, ancestor=ancestor, granted=bool(granted)
        )
        return await _list(models.MemoryList(object="list"), listed)

    async def create_memory(
        self,
        call: Call,
        *,
        body: models.MemoryCreate,
        idempotency_key: str | None = None,
    ) -> models.Memory:
        return await self._memories.tree.create(_member(call), body, idempotency_key)

    async def get_memory(self, call: Call, *, memory_id: str) -> models.Memory:
        return await self._memories.tree.get(_member(call), memory_id)

    async def update_memory(
        self, call: Call, *, memory_id: str, body: models.MemoryUpdate
    ) -> models.Memory:
        return await self._memories.tree.update(_member(call), memory_id, body)

    async def delete_memory(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryDeleted:
        return await self._memories.tree.delete(_member(call), memory_id)

    async def list_memory_grants(
        self, call: Call, *, memory_id: str
    ) -> json_lists.Reply:
        grants = await self._memories.tree.list_grants(_member(call), memory_id)
        return await _list(models.MemoryGrantList(), grants)

    async def create_memory_grant(
        self, call: Call, *, memory_id: str, body: models.MemoryGrantCreate
    ) -> models.MemoryGrant:
        return await self._memories.tree.grant(_member(call), memory_id, body)

    async def delete_memory_grant(
        self, call: Call, *, memory_id: str, grant_id: str
    ) -> models.Deleted:
        await self._memories.tree.revoke(_member(call), memory_id, grant_id)
        return models.Deleted(id=grant_id, deleted=True)

    async def list_memory_providers(self, call: Call) -> models.MemoryProviderList:
        return models.MemoryProviderList(data=[self._memories.provider.describe()])

    async def list_memory_types(self, call: Call) -> models.MemoryTypeList:
        return models.MemoryTypeList(
            data=[
                models.MemoryType(type=name, core=True, description=description)
                for name, description in CORE_TYPES.items()
            ]
        )

    # Writing

    async def remember_record(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemoryRecordCreate,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        writing = self._memories.writing
        return await writing.remember(_member(call), memory_id, body, idempotency_key)

    async def observe_memory(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemoryObserve,
        idempotency_key: str | None = None,
    ) -> json_lists.Reply:
        writing = self._memories.writing
        kept = await writing.observe(_member(call), memory_id, body, idempotency_key)
        return await _encoded(models.MemoryRecordList(data=kept))

    async def revise_memory_record(
        self,
        call: Call,
        *,
        memory_id: str,
        record_id: str,
        body: models.MemoryRecordRevise,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        writing, record = self._memories.writing, RecordKey(memory_id, record_id)
        return await writing.revise(_member(call), record, body, idempotency_key)

    async def forget_memory_record(
        self, call: Call, *, memory_id: str, record_id: str
    ) -> models.MemoryRecord:
        record = RecordKey(memory_id, record_id)
        return await self._memories.writing.forget(_member(call), record)

    async def erase_memory_records(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemoryErase,
        idempotency_key: str | None = None,
    ) -> models.MemoryErasure:
        return await self._memories.erase(
            _member(call), memory_id, body, idempotency_key
        )

    async def create_memory_snapshot(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemorySnapshotCreate,
        idempotency_key: str | None = None,
    ) -> models.MemorySnapshot:
        writing = self._memories.writing
        return await writing.snapshot(_member(call), memory_id, body, idempotency_key)

    # Reading

    async def list_memory_records(
        self,
        call: Call,
        *,
        memory_id: str,
        type: str | None = None,
        as_of: str | None = None,
        include: Literal["active", "all"] | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> json_lists.Reply:
        page = await self._memories.reading.list_records(
            _member(call),
            memory_id,
            type=type,
            as_of=as_of,
            include=include,
            limit=limit,
            cursor=cursor,
        )
        return await _encoded(page)

    async def get_memory_record(
        self, call: Call, *, memory_id: str, record_id: str, as_of: str | None = None
    ) -> models.MemoryRecord:
        record = RecordKey(memory_id, record_id)
        return await self._memories.reading.get(_member(call), record, as_of)

    async def get_memory_record_history(
        self, call: Call, *, memory_id: str, record_id: str
    ) -> json_lists.Reply:
        async def pages() -> AsyncIterator[bytes]:
            record = RecordKey(memory_id, record_id)
            async for versions in self._memories.reading.history(_member(call), record):
                yield await threads.run_computation(json_lists.encode, versions)

        return await json_lists.of_pages(models.MemoryRecordList(), "data", pages())

    async def get_memory_record_file(
        self,
        call: Call,
        *,
        memory_id: str,
        record_id: str,
        index: int,
        as_of: str | None = None,
    ) -> Download:
        record = RecordKey(memory_id, record_id)
        file, path = await self._memories.reading.file(
            _member(call), record, index, as_of
        )
        try:
            return downloads.of_file(
                path, file["name"], file["bytes"], media_type=file["media_type"]
            )
        except FileNotFoundError:  # It is being erased.
            raise no_such_record() from None

    async def prime_memory(
        self,
        call: Call,
        *,
        memory_id: str,
        budget: int | None = None,
        depth: int | None = None,
    ) -> json_lists.Reply:
        prime = self._memories.reading.prime
        return await _encoded(await prime(_member(call), memory_id, budget, depth or 0))

    async def recall_memory(
        self, call: Call, *, memory_id: str, body: models.MemoryRecallRequest
    ) -> json_lists.Reply:
        return await _encoded(
            await self._memories.recall(_member(call), memory_id, body)
        )

    async def graph_memory(
        self, call: Call, *, memory_id: str, body: models.MemoryGraphRequest
    ) -> json_lists.Reply:
        return await _encoded(
            await self._memories.graph(_member(call), memory_id, body)
        )

    async def list_memory_snapshots(
        self, call: Call, *, memory_id: str
    ) -> json_lists.Reply:
        snapshots = await self._memories.reading.snapshots(_member(call), memory_id)
        return await _list(models.MemorySnapshotList(), snapshots)

    # An agent's side

    async def list_harness_memories(
        self, call: Call, *, harness_id: str
    ) -> models.HarnessMemories:
        return await self._memories.describe_agent(await self._agent(call, harness_id))

    async def set_harness_memories(
        self, call: Call, *, harness_id: str, body: models.HarnessMemorySettings
    ) -> models.HarnessMemories:
        agent = await self._agent(call, harness_id)
        return await self._memories.configure_agent(agent, body)

    async def _agent(self, call: Call, harness_id: str) -> Member:
        harness = await self._harnesses.get(call.principal, harness_id)
        return agent_of(call.principal, harness.row)

    # What the provider declares that it lacks (MEM-96)

    async def _require(self, call: Call, memory_id: str, needed: Privilege) -> None:
        await self._memories.gate.enter(_member(call), memory_id, needed)

    async def get_memory_job(
        self, call: Call, *, memory_id: str, job_id: str
    ) -> models.MemoryJob:
        await self._require(call, memory_id, Privilege.READ)
        raise no_such("job", "job_id")  # Observing is done by the time that it answers.

    async def operate_memory_record(
        self,
        call: Call,
        *,
        memory_id: str,
        record_id: str,
        name: str,
        body: models.FreeObject,
    ) -> models.MemoryOperationResult:
        await self.get_memory_record(call, memory_id=memory_id, record_id=record_id)
        raise _unsupported("operations on records")

    async def list_memory_queries(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryQueryList:
        await self._require(call, memory_id, Privilege.READ)
        return models.MemoryQueryList(data=[])

    async def define_memory_query(
        self, call: Call, *, memory_id: str, name: str, body: models.MemoryQuery
    ) -> models.MemoryQuery:
        await self._require(call, memory_id, Privilege.WRITE)
        raise _unsupported("named queries")

    async def run_memory_query(
        self, call: Call, *, memory_id: str, name: str, body: models.MemoryQueryRun
    ) -> models.MemoryRecall:
        await self._require(call, memory_id, Privilege.READ)
        raise _unsupported("named queries")

    async def free_memory_query(
        self, call: Call, *, memory_id: str, body: models.MemoryFreeQuery
    ) -> models.MemoryRecall:
        await self._require(call, memory_id, Privilege.READ)
        raise _unsupported("free queries")

    async def list_memory_consolidations(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryConsolidationList:
        await self._require(call, memory_id, Privilege.READ)
        return models.MemoryConsolidationList(data=[])

    async def start_memory_consolidation(
        self, call: Call, *, memory_id: str, body: models.MemoryConsolidationStart
    ) -> models.MemoryConsolidation:
        await self._require(call, memory_id, Privilege.WRITE)
        raise _unsupported("consolidation")

    async def get_memory_consolidation(
        self, call: Call, *, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        await self._require(call, memory_id, Privilege.READ)
        raise no_such("consolidation run", "run_id")

    async def list_memory_consolidation_changes(
        self, call: Call, *, memory_id: str, run_id: str
    ) -> models.MemoryRecordList:
        await self._require(call, memory_id, Privilege.READ)
        raise no_such("consolidation run", "run_id")

    async def revert_memory_consolidation(
        self, call: Call, *, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        await self._require(call, memory_id, Privilege.DELETE)
        raise _unsupported("consolidation")


def _member(call: Call) -> Member:
    return Member(call.principal)


def _unsupported(what: str) -> errors.APIError:
    return errors.MemoryUnsupportedError(f"This memory's provider has no {what}.")


async def _encoded(reply: BaseModel) -> json_lists.Reply:
    return RecordedJson(await threads.run_computation(long_json.dumps, reply))


async def _list(envelope: BaseModel, items: list[Any]) -> json_lists.Reply:
    return await json_lists.of_rows(envelope, "data", items, lambda each: each)
