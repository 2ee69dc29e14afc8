# uhpkit generated this client.py. Do not edit it.
"""Every operation, for blocking and for asynchronous code."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Literal

from . import _operations, models
from ._support.api import Upload
from ._support.calling import AsyncBaseClient, BaseClient
from ._support.receiving import AsyncByteStream, ByteStream

__all__ = ["AsyncByteStream", "AsyncClient", "ByteStream", "Client", "Upload"]


class Client(BaseClient):
    """Calls a server and waits. Streams and downloads are context managers."""

    _api = _operations.API

    def get_discovery(self) -> models.Discovery:
        """Say which versions and capabilities the server has. Takes no token."""
        return self._call(_operations.GET_DISCOVERY)

    def list_harnesses(self) -> models.HarnessList:
        """List the caller's harnesses."""
        return self._call(_operations.LIST_HARNESSES)

    def create_harness(
        self, body: models.HarnessCreate, *, idempotency_key: str | None = None
    ) -> models.Harness:
        """Configure a new harness on one of the bases."""
        return self._call(
            _operations.CREATE_HARNESS, body=body, idempotency_key=idempotency_key
        )

    def get_harness(self, harness_id: str) -> models.Harness:
        """Read one harness."""
        return self._call(_operations.GET_HARNESS, harness_id=harness_id)

    def update_harness(
        self,
        harness_id: str,
        body: models.HarnessCreate,
        *,
        if_match: str | None = None,
    ) -> models.Harness:
        """Replace a harness's configuration. Its base cannot change."""
        return self._call(
            _operations.UPDATE_HARNESS,
            harness_id=harness_id,
            body=body,
            if_match=if_match,
        )

    def delete_harness(self, harness_id: str) -> models.HarnessDeleted:
        """Delete a harness. Its sessions and responses stay."""
        return self._call(_operations.DELETE_HARNESS, harness_id=harness_id)

    def get_skill_files(self, harness_id: str, skill_name: str) -> models.FileList:
        """Read every file of one skill."""
        return self._call(
            _operations.GET_SKILL_FILES, harness_id=harness_id, skill_name=skill_name
        )

    def get_plugin_files(self, harness_id: str, plugin_name: str) -> models.FileList:
        """Read an installed plugin's package, exactly as it was written."""
        return self._call(
            _operations.GET_PLUGIN_FILES, harness_id=harness_id, plugin_name=plugin_name
        )

    def export_harness_plugin(self, harness_id: str) -> models.Plugin:
        """Package a harness's own skills and servers, less credentials."""
        return self._call(_operations.EXPORT_HARNESS_PLUGIN, harness_id=harness_id)

    def list_environments(self) -> models.EnvironmentList:
        """List the caller's environments."""
        return self._call(_operations.LIST_ENVIRONMENTS)

    def create_environment(self, body: models.EnvironmentCreate) -> models.Environment:
        """Make an empty environment."""
        return self._call(_operations.CREATE_ENVIRONMENT, body=body)

    def list_environment_runtimes(self) -> models.EnvironmentRuntimes:
        """List what builds can use here."""
        return self._call(_operations.LIST_ENVIRONMENT_RUNTIMES)

    def check_environment_package(
        self, *, manager: str, spec: str
    ) -> models.EnvironmentPackageCheck:
        """Ask a package's registry whether it exists."""
        return self._call(
            _operations.CHECK_ENVIRONMENT_PACKAGE, manager=manager, spec=spec
        )

    def get_environment(self, environment_id: str) -> models.Environment:
        """Read one environment."""
        return self._call(_operations.GET_ENVIRONMENT, environment_id=environment_id)

    def update_environment(
        self, environment_id: str, body: models.EnvironmentCreate
    ) -> models.Environment:
        """Change an environment's settings. Its slug stays."""
        return self._call(
            _operations.UPDATE_ENVIRONMENT, environment_id=environment_id, body=body
        )

    def delete_environment(self, environment_id: str) -> models.EnvironmentDeleted:
        """Delete an environment with all its versions."""
        return self._call(_operations.DELETE_ENVIRONMENT, environment_id=environment_id)

    def list_environment_files(self, environment_id: str) -> models.EnvironmentFileList:
        """List the source files and folders."""
        return self._call(
            _operations.LIST_ENVIRONMENT_FILES, environment_id=environment_id
        )

    def get_environment_file(
        self, environment_id: str, path: str
    ) -> AbstractContextManager[ByteStream]:
        """Download one source file."""
        return self._download(
            _operations.GET_ENVIRONMENT_FILE, environment_id=environment_id, path=path
        )

    def put_environment_file(
        self, environment_id: str, path: str, body: Upload
    ) -> models.EnvironmentFileWritten:
        """Write one source file, making its folders."""
        return self._call(
            _operations.PUT_ENVIRONMENT_FILE,
            environment_id=environment_id,
            path=path,
            body=body,
        )

    def delete_environment_file(
        self, environment_id: str, path: str
    ) -> models.EnvironmentFileDeleted:
        """Delete a source file or folder."""
        return self._call(
            _operations.DELETE_ENVIRONMENT_FILE,
            environment_id=environment_id,
            path=path,
        )

    def make_environment_directory(
        self, environment_id: str, body: models.EnvironmentDirectoryCreate
    ) -> models.EnvironmentDirectory:
        """Make an empty source folder."""
        return self._call(
            _operations.MAKE_ENVIRONMENT_DIRECTORY,
            environment_id=environment_id,
            body=body,
        )

    def import_environment(
        self,
        environment_id: str,
        body: models.EnvironmentImport | Upload,
        *,
        replace: Literal[0, 1] | None = None,
    ) -> models.EnvironmentImportResult:
        """Add source from an archive or a git repository."""
        return self._call(
            _operations.IMPORT_ENVIRONMENT,
            environment_id=environment_id,
            body=body,
            replace=replace,
        )

    def build_environment(self, environment_id: str) -> models.EnvironmentBuild:
        """Start building the next version."""
        return self._call(_operations.BUILD_ENVIRONMENT, environment_id=environment_id)

    def get_environment_build(
        self, environment_id: str, version: int
    ) -> models.EnvironmentBuild:
        """Read a build's stage and log."""
        return self._call(
            _operations.GET_ENVIRONMENT_BUILD,
            environment_id=environment_id,
            version=version,
        )

    def list_environment_versions(
        self, environment_id: str
    ) -> models.EnvironmentVersionList:
        """List the versions, and the active one."""
        return self._call(
            _operations.LIST_ENVIRONMENT_VERSIONS, environment_id=environment_id
        )

    def activate_environment_version(
        self, environment_id: str, version: int
    ) -> models.Environment:
        """Point new tasks at a finished version."""
        return self._call(
            _operations.ACTIVATE_ENVIRONMENT_VERSION,
            environment_id=environment_id,
            version=version,
        )

    def list_environment_harnesses(
        self, environment_id: str
    ) -> models.EnvironmentHarnessList:
        """List the harnesses that name an environment."""
        return self._call(
            _operations.LIST_ENVIRONMENT_HARNESSES, environment_id=environment_id
        )

    def list_memories(
        self,
        *,
        parent: str | None = None,
        ancestor: str | None = None,
        granted: bool | None = None,
    ) -> models.MemoryList:
        """List memories, by parent, ancestor or grant."""
        return self._call(
            _operations.LIST_MEMORIES, parent=parent, ancestor=ancestor, granted=granted
        )

    def create_memory(
        self, body: models.MemoryCreate, *, idempotency_key: str | None = None
    ) -> models.Memory:
        """Make a memory, at the top or under another."""
        return self._call(
            _operations.CREATE_MEMORY, body=body, idempotency_key=idempotency_key
        )

    def list_memory_providers(self) -> models.MemoryProviderList:
        """List the stores that can hold a memory, and what each can do."""
        return self._call(_operations.LIST_MEMORY_PROVIDERS)

    def list_memory_types(self) -> models.MemoryTypeList:
        """List the types of record."""
        return self._call(_operations.LIST_MEMORY_TYPES)

    def get_memory(self, memory_id: str) -> models.Memory:
        """Read one memory."""
        return self._call(_operations.GET_MEMORY, memory_id=memory_id)

    def update_memory(self, memory_id: str, body: models.MemoryUpdate) -> models.Memory:
        """Rename, move or restrict a memory."""
        return self._call(_operations.UPDATE_MEMORY, memory_id=memory_id, body=body)

    def delete_memory(self, memory_id: str) -> models.MemoryDeleted:
        """Delete a memory and all below it."""
        return self._call(_operations.DELETE_MEMORY, memory_id=memory_id)

    def list_memory_grants(self, memory_id: str) -> models.MemoryGrantList:
        """List who may do what in a memory."""
        return self._call(_operations.LIST_MEMORY_GRANTS, memory_id=memory_id)

    def create_memory_grant(
        self, memory_id: str, body: models.MemoryGrantCreate
    ) -> models.MemoryGrant:
        """Give privileges to a member or a group."""
        return self._call(
            _operations.CREATE_MEMORY_GRANT, memory_id=memory_id, body=body
        )

    def delete_memory_grant(self, memory_id: str, grant_id: str) -> models.Deleted:
        """Take a grant back."""
        return self._call(
            _operations.DELETE_MEMORY_GRANT, memory_id=memory_id, grant_id=grant_id
        )

    def observe_memory(
        self,
        memory_id: str,
        body: models.MemoryObserve,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecordList:
        """Add episodes. The answer may be a job that is still running."""
        return self._call(
            _operations.OBSERVE_MEMORY,
            memory_id=memory_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    def get_memory_job(self, memory_id: str, job_id: str) -> models.MemoryJob:
        """Read how far an observation has got."""
        return self._call(
            _operations.GET_MEMORY_JOB, memory_id=memory_id, job_id=job_id
        )

    def prime_memory(
        self, memory_id: str, *, budget: int | None = None, depth: int | None = None
    ) -> models.MemoryPrime:
        """Get the records that an agent starts with."""
        return self._call(
            _operations.PRIME_MEMORY, memory_id=memory_id, budget=budget, depth=depth
        )

    def list_memory_records(
        self,
        memory_id: str,
        *,
        type: str | None = None,
        as_of: str | None = None,
        include: Literal["active", "all"] | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> models.MemoryRecordList:
        """List a page of records."""
        return self._call(
            _operations.LIST_MEMORY_RECORDS,
            memory_id=memory_id,
            type=type,
            as_of=as_of,
            include=include,
            limit=limit,
            cursor=cursor,
        )

    def remember_record(
        self,
        memory_id: str,
        body: models.MemoryRecordCreate,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        """Write a record."""
        return self._call(
            _operations.REMEMBER_RECORD,
            memory_id=memory_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    def get_memory_record(
        self, memory_id: str, record_id: str, *, as_of: str | None = None
    ) -> models.MemoryRecord:
        """Read one record, even a forgotten one."""
        return self._call(
            _operations.GET_MEMORY_RECORD,
            memory_id=memory_id,
            record_id=record_id,
            as_of=as_of,
        )

    def revise_memory_record(
        self,
        memory_id: str,
        record_id: str,
        body: models.MemoryRecordRevise,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        """Write the next version of a record."""
        return self._call(
            _operations.REVISE_MEMORY_RECORD,
            memory_id=memory_id,
            record_id=record_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    def forget_memory_record(
        self, memory_id: str, record_id: str
    ) -> models.MemoryRecord:
        """Forget a record. It can still be read by its id."""
        return self._call(
            _operations.FORGET_MEMORY_RECORD, memory_id=memory_id, record_id=record_id
        )

    def get_memory_record_file(
        self, memory_id: str, record_id: str, index: int, *, as_of: str | None = None
    ) -> AbstractContextManager[ByteStream]:
        """Download the file in one part of a record."""
        return self._download(
            _operations.GET_MEMORY_RECORD_FILE,
            memory_id=memory_id,
            record_id=record_id,
            index=index,
            as_of=as_of,
        )

    def get_memory_record_history(
        self, memory_id: str, record_id: str
    ) -> models.MemoryRecordList:
        """List a record's versions."""
        return self._call(
            _operations.GET_MEMORY_RECORD_HISTORY,
            memory_id=memory_id,
            record_id=record_id,
        )

    def operate_memory_record(
        self, memory_id: str, record_id: str, name: str, body: models.FreeObject
    ) -> models.MemoryOperationResult:
        """Run an operation that the record's type defines."""
        return self._call(
            _operations.OPERATE_MEMORY_RECORD,
            memory_id=memory_id,
            record_id=record_id,
            name=name,
            body=body,
        )

    def recall_memory(
        self, memory_id: str, body: models.MemoryRecallRequest
    ) -> models.MemoryRecall:
        """Search a memory and those below it."""
        return self._call(_operations.RECALL_MEMORY, memory_id=memory_id, body=body)

    def graph_memory(
        self, memory_id: str, body: models.MemoryGraphRequest
    ) -> models.MemoryGraph:
        """Get records with the references between them."""
        return self._call(_operations.GRAPH_MEMORY, memory_id=memory_id, body=body)

    def erase_memory_records(
        self,
        memory_id: str,
        body: models.MemoryErase,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemoryErasure:
        """Destroy records for good."""
        return self._call(
            _operations.ERASE_MEMORY_RECORDS,
            memory_id=memory_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    def list_memory_queries(self, memory_id: str) -> models.MemoryQueryList:
        """List the named queries."""
        return self._call(_operations.LIST_MEMORY_QUERIES, memory_id=memory_id)

    def define_memory_query(
        self, memory_id: str, name: str, body: models.MemoryQuery
    ) -> models.MemoryQuery:
        """Store a query under a name."""
        return self._call(
            _operations.DEFINE_MEMORY_QUERY, memory_id=memory_id, name=name, body=body
        )

    def run_memory_query(
        self, memory_id: str, name: str, body: models.MemoryQueryRun
    ) -> models.MemoryRecall:
        """Run a named query."""
        return self._call(
            _operations.RUN_MEMORY_QUERY, memory_id=memory_id, name=name, body=body
        )

    def free_memory_query(
        self, memory_id: str, body: models.MemoryFreeQuery
    ) -> models.MemoryRecall:
        """Run a statement in the provider's own language."""
        return self._call(_operations.FREE_MEMORY_QUERY, memory_id=memory_id, body=body)

    def list_memory_snapshots(self, memory_id: str) -> models.MemorySnapshotList:
        """List the snapshots."""
        return self._call(_operations.LIST_MEMORY_SNAPSHOTS, memory_id=memory_id)

    def create_memory_snapshot(
        self,
        memory_id: str,
        body: models.MemorySnapshotCreate,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemorySnapshot:
        """Name the memory's present state."""
        return self._call(
            _operations.CREATE_MEMORY_SNAPSHOT,
            memory_id=memory_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    def list_memory_consolidations(
        self, memory_id: str
    ) -> models.MemoryConsolidationList:
        """List the consolidation runs."""
        return self._call(_operations.LIST_MEMORY_CONSOLIDATIONS, memory_id=memory_id)

    def start_memory_consolidation(
        self, memory_id: str, body: models.MemoryConsolidationStart
    ) -> models.MemoryConsolidation:
        """Start a consolidation run."""
        return self._call(
            _operations.START_MEMORY_CONSOLIDATION, memory_id=memory_id, body=body
        )

    def get_memory_consolidation(
        self, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        """Read one consolidation run."""
        return self._call(
            _operations.GET_MEMORY_CONSOLIDATION, memory_id=memory_id, run_id=run_id
        )

    def list_memory_consolidation_changes(
        self, memory_id: str, run_id: str
    ) -> models.MemoryRecordList:
        """List the records that a run changed."""
        return self._call(
            _operations.LIST_MEMORY_CONSOLIDATION_CHANGES,
            memory_id=memory_id,
            run_id=run_id,
        )

    def revert_memory_consolidation(
        self, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        """Undo a run."""
        return self._call(
            _operations.REVERT_MEMORY_CONSOLIDATION, memory_id=memory_id, run_id=run_id
        )

    def list_harness_memories(self, harness_id: str) -> models.HarnessMemories:
        """List the memories that a harness can reach."""
        return self._call(_operations.LIST_HARNESS_MEMORIES, harness_id=harness_id)

    def set_harness_memories(
        self, harness_id: str, body: models.HarnessMemorySettings
    ) -> models.HarnessMemories:
        """Choose a harness's default memory, and whether its turns are observed."""
        return self._call(
            _operations.SET_HARNESS_MEMORIES, harness_id=harness_id, body=body
        )

    def list_models(self) -> models.ModelCatalog:
        """List the models of every backend."""
        return self._call(_operations.LIST_MODELS)

    def list_harness_models(self, harness_id: str) -> models.HarnessModels:
        """List the models of one harness."""
        return self._call(_operations.LIST_HARNESS_MODELS, harness_id=harness_id)

    def create_response(
        self,
        body: models.CreateResponseRequest,
        *,
        idempotency_key: str | None = None,
        last_event_id: int | None = None,
    ) -> models.Response:
        """Start a task. To retry safely, send the same idempotency key."""
        return self._call(
            _operations.CREATE_RESPONSE,
            body=body,
            idempotency_key=idempotency_key,
            last_event_id=last_event_id,
        )

    def create_response_stream(
        self,
        body: models.CreateResponseRequest,
        *,
        idempotency_key: str | None = None,
        last_event_id: int | None = None,
    ) -> AbstractContextManager[Iterator[models.StreamEvent]]:
        """Start a task. To retry safely, send the same idempotency key."""
        return self._stream(
            _operations.CREATE_RESPONSE,
            body=body,
            idempotency_key=idempotency_key,
            last_event_id=last_event_id,
        )

    def get_response(
        self,
        response_id: str,
        *,
        starting_after: int | None = None,
        last_event_id: int | None = None,
    ) -> models.Response:
        """Read a task's state, or follow its events from any point."""
        return self._call(
            _operations.GET_RESPONSE,
            response_id=response_id,
            starting_after=starting_after,
            last_event_id=last_event_id,
        )

    def get_response_stream(
        self,
        response_id: str,
        *,
        starting_after: int | None = None,
        last_event_id: int | None = None,
    ) -> AbstractContextManager[Iterator[models.StreamEvent]]:
        """Read a task's state, or follow its events from any point."""
        return self._stream(
            _operations.GET_RESPONSE,
            response_id=response_id,
            starting_after=starting_after,
            last_event_id=last_event_id,
        )

    def delete_response(self, response_id: str) -> models.ResponseDeleted:
        """Forget a response. A running task goes on."""
        return self._call(_operations.DELETE_RESPONSE, response_id=response_id)

    def get_response_input_items(self, response_id: str) -> models.InputItemList:
        """Read what a task was given."""
        return self._call(_operations.GET_RESPONSE_INPUT_ITEMS, response_id=response_id)

    def cancel_response(self, response_id: str) -> models.Response:
        """Stop a task, keeping its output. Harmless once it has ended."""
        return self._call(_operations.CANCEL_RESPONSE, response_id=response_id)

    def list_sessions(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        harness: str | None = None,
    ) -> models.SessionList:
        """List the caller's sessions, a page at a time."""
        return self._call(
            _operations.LIST_SESSIONS, limit=limit, cursor=cursor, harness=harness
        )

    def get_session(self, session_id: str) -> models.Session:
        """Read one session."""
        return self._call(_operations.GET_SESSION, session_id=session_id)

    def delete_session(self, session_id: str) -> models.SessionDeleted:
        """Stop a session's task, then remove the session and all that it holds."""
        return self._call(_operations.DELETE_SESSION, session_id=session_id)

    def get_session_turns(self, session_id: str) -> models.TurnList:
        """Read a session's turns, oldest first."""
        return self._call(_operations.GET_SESSION_TURNS, session_id=session_id)

    def share_session(
        self, session_id: str, body: models.ShareRequest | None = None
    ) -> models.SessionShare:
        """Make a link that shows the session without a token."""
        return self._call(_operations.SHARE_SESSION, session_id=session_id, body=body)

    def get_session_share(self, session_id: str) -> models.SessionShare:
        """Read the session's current link."""
        return self._call(_operations.GET_SESSION_SHARE, session_id=session_id)

    def revoke_session_share(self, session_id: str) -> models.SessionShare:
        """End every link to the session."""
        return self._call(_operations.REVOKE_SESSION_SHARE, session_id=session_id)

    def cancel_session(self, session_id: str) -> models.SessionCancelled:
        """Stop a session's running task, if it has one."""
        return self._call(_operations.CANCEL_SESSION, session_id=session_id)

    def upload_file(self, *, file: Upload, purpose: str | None = None) -> models.File:
        """Store a file that tasks can then name by id."""
        return self._call(_operations.UPLOAD_FILE, file=file, purpose=purpose)

    def list_session_files(self, session_id: str) -> models.SessionFileList:
        """List the artifacts of all of a session's turns."""
        return self._call(_operations.LIST_SESSION_FILES, session_id=session_id)

    def download_session_archive(
        self, session_id: str
    ) -> AbstractContextManager[ByteStream]:
        """Download a session's artifacts as one zip."""
        return self._download(
            _operations.DOWNLOAD_SESSION_ARCHIVE, session_id=session_id
        )

    def download_file(
        self, container_id: str, file_id: str
    ) -> AbstractContextManager[ByteStream]:
        """Download one artifact."""
        return self._download(
            _operations.DOWNLOAD_FILE, container_id=container_id, file_id=file_id
        )

    def preview_file(
        self, container_id: str, file_id: str
    ) -> AbstractContextManager[ByteStream]:
        """Download an artifact converted to PDF."""
        return self._download(
            _operations.PREVIEW_FILE, container_id=container_id, file_id=file_id
        )

    def delete_trace(self, session_id: str) -> models.SessionDeleted:
        """The older path for deleting a session."""
        return self._call(_operations.DELETE_TRACE, session_id=session_id)

    def follow_harness_events(
        self, harness_id: str
    ) -> AbstractContextManager[Iterator[models.StreamEvent]]:
        """Follow the caller's tasks on one harness, from now on."""
        return self._stream(_operations.FOLLOW_HARNESS_EVENTS, harness_id=harness_id)

    def get_shared_session(self, share_id: str) -> models.SharedSession:
        """Open a share link. Takes no token."""
        return self._call(_operations.GET_SHARED_SESSION, share_id=share_id)

    def delete_file(self, file_id: str) -> models.FileDeleted:
        """Delete an upload. UHP itself lacks this, so a server may too."""
        return self._call(_operations.DELETE_FILE, file_id=file_id)


class AsyncClient(AsyncBaseClient):
    """Calls a server from asyncio. Streams and downloads are context managers."""

    _api = _operations.API

    async def get_discovery(self) -> models.Discovery:
        """Say which versions and capabilities the server has. Takes no token."""
        return await self._call(_operations.GET_DISCOVERY)

    async def list_harnesses(self) -> models.HarnessList:
        """List the caller's harnesses."""
        return await self._call(_operations.LIST_HARNESSES)

    async def create_harness(
        self, body: models.HarnessCreate, *, idempotency_key: str | None = None
    ) -> models.Harness:
        """Configure a new harness on one of the bases."""
        return await self._call(
            _operations.CREATE_HARNESS, body=body, idempotency_key=idempotency_key
        )

    async def get_harness(self, harness_id: str) -> models.Harness:
        """Read one harness."""
        return await self._call(_operations.GET_HARNESS, harness_id=harness_id)

    async def update_harness(
        self,
        harness_id: str,
        body: models.HarnessCreate,
        *,
        if_match: str | None = None,
    ) -> models.Harness:
        """Replace a harness's configuration. Its base cannot change."""
        return await self._call(
            _operations.UPDATE_HARNESS,
            harness_id=harness_id,
            body=body,
            if_match=if_match,
        )

    async def delete_harness(self, harness_id: str) -> models.HarnessDeleted:
        """Delete a harness. Its sessions and responses stay."""
        return await self._call(_operations.DELETE_HARNESS, harness_id=harness_id)

    async def get_skill_files(
        self, harness_id: str, skill_name: str
    ) -> models.FileList:
        """Read every file of one skill."""
        return await self._call(
            _operations.GET_SKILL_FILES, harness_id=harness_id, skill_name=skill_name
        )

    async def get_plugin_files(
        self, harness_id: str, plugin_name: str
    ) -> models.FileList:
        """Read an installed plugin's package, exactly as it was written."""
        return await self._call(
            _operations.GET_PLUGIN_FILES, harness_id=harness_id, plugin_name=plugin_name
        )

    async def export_harness_plugin(self, harness_id: str) -> models.Plugin:
        """Package a harness's own skills and servers, less credentials."""
        return await self._call(
            _operations.EXPORT_HARNESS_PLUGIN, harness_id=harness_id
        )

    async def list_environments(self) -> models.EnvironmentList:
        """List the caller's environments."""
        return await self._call(_operations.LIST_ENVIRONMENTS)

    async def create_environment(
        self, body: models.EnvironmentCreate
    ) -> models.Environment:
        """Make an empty environment."""
        return await self._call(_operations.CREATE_ENVIRONMENT, body=body)

    async def list_environment_runtimes(self) -> models.EnvironmentRuntimes:
        """List what builds can use here."""
        return await self._call(_operations.LIST_ENVIRONMENT_RUNTIMES)

    async def check_environment_package(
        self, *, manager: str, spec: str
    ) -> models.EnvironmentPackageCheck:
        """Ask a package's registry whether it exists."""
        return await self._call(
            _operations.CHECK_ENVIRONMENT_PACKAGE, manager=manager, spec=spec
        )

    async def get_environment(self, environment_id: str) -> models.Environment:
        """Read one environment."""
        return await self._call(
            _operations.GET_ENVIRONMENT, environment_id=environment_id
        )

    async def update_environment(
        self, environment_id: str, body: models.EnvironmentCreate
    ) -> models.Environment:
        """Change an environment's settings. Its slug stays."""
        return await self._call(
            _operations.UPDATE_ENVIRONMENT, environment_id=environment_id, body=body
        )

    async def delete_environment(
        self, environment_id: str
    ) -> models.EnvironmentDeleted:
        """Delete an environment with all its versions."""
        return await self._call(
            _operations.DELETE_ENVIRONMENT, environment_id=environment_id
        )

    async def list_environment_files(
        self, environment_id: str
    ) -> models.EnvironmentFileList:
        """List the source files and folders."""
        return await self._call(
            _operations.LIST_ENVIRONMENT_FILES, environment_id=environment_id
        )

    def get_environment_file(
        self, environment_id: str, path: str
    ) -> AbstractAsyncContextManager[AsyncByteStream]:
        """Download one source file."""
        return self._download(
            _operations.GET_ENVIRONMENT_FILE, environment_id=environment_id, path=path
        )

    async def put_environment_file(
        self, environment_id: str, path: str, body: Upload
    ) -> models.EnvironmentFileWritten:
        """Write one source file, making its folders."""
        return await self._call(
            _operations.PUT_ENVIRONMENT_FILE,
            environment_id=environment_id,
            path=path,
            body=body,
        )

    async def delete_environment_file(
        self, environment_id: str, path: str
    ) -> models.EnvironmentFileDeleted:
        """Delete a source file or folder."""
        return await self._call(
            _operations.DELETE_ENVIRONMENT_FILE,
            environment_id=environment_id,
            path=path,
        )

    async def make_environment_directory(
        self, environment_id: str, body: models.EnvironmentDirectoryCreate
    ) -> models.EnvironmentDirectory:
        """Make an empty source folder."""
        return await self._call(
            _operations.MAKE_ENVIRONMENT_DIRECTORY,
            environment_id=environment_id,
            body=body,
        )

    async def import_environment(
        self,
        environment_id: str,
        body: models.EnvironmentImport | Upload,
        *,
        replace: Literal[0, 1] | None = None,
    ) -> models.EnvironmentImportResult:
        """Add source from an archive or a git repository."""
        return await self._call(
            _operations.IMPORT_ENVIRONMENT,
            environment_id=environment_id,
            body=body,
            replace=replace,
        )

    async def build_environment(self, environment_id: str) -> models.EnvironmentBuild:
        """Start building the next version."""
        return await self._call(
            _operations.BUILD_ENVIRONMENT, environment_id=environment_id
        )

    async def get_environment_build(
        self, environment_id: str, version: int
    ) -> models.EnvironmentBuild:
        """Read a build's stage and log."""
        return await self._call(
            _operations.GET_ENVIRONMENT_BUILD,
            environment_id=environment_id,
            version=version,
        )

    async def list_environment_versions(
        self, environment_id: str
    ) -> models.EnvironmentVersionList:
        """List the versions, and the active one."""
        return await self._call(
            _operations.LIST_ENVIRONMENT_VERSIONS, environment_id=environment_id
        )

    async def activate_environment_version(
        self, environment_id: str, version: int
    ) -> models.Environment:
        """Point new tasks at a finished version."""
        return await self._call(
            _operations.ACTIVATE_ENVIRONMENT_VERSION,
            environment_id=environment_id,
            version=version,
        )

    async def list_environment_harnesses(
        self, environment_id: str
    ) -> models.EnvironmentHarnessList:
        """List the harnesses that name an environment."""
        return await self._call(
            _operations.LIST_ENVIRONMENT_HARNESSES, environment_id=environment_id
        )

    async def list_memories(
        self,
        *,
        parent: str | None = None,
        ancestor: str | None = None,
        granted: bool | None = None,
    ) -> models.MemoryList:
        """List memories, by parent, ancestor or grant."""
        return await self._call(
            _operations.LIST_MEMORIES, parent=parent, ancestor=ancestor, granted=granted
        )

    async def create_memory(
        self, body: models.MemoryCreate, *, idempotency_key: str | None = None
    ) -> models.Memory:
        """Make a memory, at the top or under another."""
        return await self._call(
            _operations.CREATE_MEMORY, body=body, idempotency_key=idempotency_key
        )

    async def list_memory_providers(self) -> models.MemoryProviderList:
        """List the stores that can hold a memory, and what each can do."""
        return await self._call(_operations.LIST_MEMORY_PROVIDERS)

    async def list_memory_types(self) -> models.MemoryTypeList:
        """List the types of record."""
        return await self._call(_operations.LIST_MEMORY_TYPES)

    async def get_memory(self, memory_id: str) -> models.Memory:
        """Read one memory."""
        return await self._call(_operations.GET_MEMORY, memory_id=memory_id)

    async def update_memory(
        self, memory_id: str, body: models.MemoryUpdate
    ) -> models.Memory:
        """Rename, move or restrict a memory."""
        return await self._call(
            _operations.UPDATE_MEMORY, memory_id=memory_id, body=body
        )

    async def delete_memory(self, memory_id: str) -> models.MemoryDeleted:
        """Delete a memory and all below it."""
        return await self._call(_operations.DELETE_MEMORY, memory_id=memory_id)

    async def list_memory_grants(self, memory_id: str) -> models.MemoryGrantList:
        """List who may do what in a memory."""
        return await self._call(_operations.LIST_MEMORY_GRANTS, memory_id=memory_id)

    async def create_memory_grant(
        self, memory_id: str, body: models.MemoryGrantCreate
    ) -> models.MemoryGrant:
        """Give privileges to a member or a group."""
        return await self._call(
            _operations.CREATE_MEMORY_GRANT, memory_id=memory_id, body=body
        )

    async def delete_memory_grant(
        self, memory_id: str, grant_id: str
    ) -> models.Deleted:
        """Take a grant back."""
        return await self._call(
            _operations.DELETE_MEMORY_GRANT, memory_id=memory_id, grant_id=grant_id
        )

    async def observe_memory(
        self,
        memory_id: str,
        body: models.MemoryObserve,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecordList:
        """Add episodes. The answer may be a job that is still running."""
        return await self._call(
            _operations.OBSERVE_MEMORY,
            memory_id=memory_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    async def get_memory_job(self, memory_id: str, job_id: str) -> models.MemoryJob:
        """Read how far an observation has got."""
        return await self._call(
            _operations.GET_MEMORY_JOB, memory_id=memory_id, job_id=job_id
        )

    async def prime_memory(
        self, memory_id: str, *, budget: int | None = None, depth: int | None = None
    ) -> models.MemoryPrime:
        """Get the records that an agent starts with."""
        return await self._call(
            _operations.PRIME_MEMORY, memory_id=memory_id, budget=budget, depth=depth
        )

    async def list_memory_records(
        self,
        memory_id: str,
        *,
        type: str | None = None,
        as_of: str | None = None,
        include: Literal["active", "all"] | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> models.MemoryRecordList:
        """List a page of records."""
        return await self._call(
            _operations.LIST_MEMORY_RECORDS,
            memory_id=memory_id,
            type=type,
            as_of=as_of,
            include=include,
            limit=limit,
            cursor=cursor,
        )

    async def remember_record(
        self,
        memory_id: str,
        body: models.MemoryRecordCreate,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        """Write a record."""
        return await self._call(
            _operations.REMEMBER_RECORD,
            memory_id=memory_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    async def get_memory_record(
        self, memory_id: str, record_id: str, *, as_of: str | None = None
    ) -> models.MemoryRecord:
        """Read one record, even a forgotten one."""
        return await self._call(
            _operations.GET_MEMORY_RECORD,
            memory_id=memory_id,
            record_id=record_id,
            as_of=as_of,
        )

    async def revise_memory_record(
        self,
        memory_id: str,
        record_id: str,
        body: models.MemoryRecordRevise,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        """Write the next version of a record."""
        return await self._call(
            _operations.REVISE_MEMORY_RECORD,
            memory_id=memory_id,
            record_id=record_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    async def forget_memory_record(
        self, memory_id: str, record_id: str
    ) -> models.MemoryRecord:
        """Forget a record. It can still be read by its id."""
        return await self._call(
            _operations.FORGET_MEMORY_RECORD, memory_id=memory_id, record_id=record_id
        )

    def get_memory_record_file(
        self, memory_id: str, record_id: str, index: int, *, as_of: str | None = None
    ) -> AbstractAsyncContextManager[AsyncByteStream]:
        """Download the file in one part of a record."""
        return self._download(
            _operations.GET_MEMORY_RECORD_FILE,
            memory_id=memory_id,
            record_id=record_id,
            index=index,
            as_of=as_of,
        )

    async def get_memory_record_history(
        self, memory_id: str, record_id: str
    ) -> models.MemoryRecordList:
        """List a record's versions."""
        return await self._call(
            _operations.GET_MEMORY_RECORD_HISTORY,
            memory_id=memory_id,
            record_id=record_id,
        )

    async def operate_memory_record(
        self, memory_id: str, record_id: str, name: str, body: models.FreeObject
    ) -> models.MemoryOperationResult:
        """Run an operation that the record's type defines."""
        return await self._call(
            _operations.OPERATE_MEMORY_RECORD,
            memory_id=memory_id,
            record_id=record_id,
            name=name,
            body=body,
        )

    async def recall_memory(
        self, memory_id: str, body: models.MemoryRecallRequest
    ) -> models.MemoryRecall:
        """Search a memory and those below it."""
        return await self._call(
            _operations.RECALL_MEMORY, memory_id=memory_id, body=body
        )

    async def graph_memory(
        self, memory_id: str, body: models.MemoryGraphRequest
    ) -> models.MemoryGraph:
        """Get records with the references between them."""
        return await self._call(
            _operations.GRAPH_MEMORY, memory_id=memory_id, body=body
        )

    async def erase_memory_records(
        self,
        memory_id: str,
        body: models.MemoryErase,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemoryErasure:
        """Destroy records for good."""
        return await self._call(
            _operations.ERASE_MEMORY_RECORDS,
            memory_id=memory_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    async def list_memory_queries(self, memory_id: str) -> models.MemoryQueryList:
        """List the named queries."""
        return await self._call(_operations.LIST_MEMORY_QUERIES, memory_id=memory_id)

    async def define_memory_query(
        self, memory_id: str, name: str, body: models.MemoryQuery
    ) -> models.MemoryQuery:
        """Store a query under a name."""
        return await self._call(
            _operations.DEFINE_MEMORY_QUERY, memory_id=memory_id, name=name, body=body
        )

    async def run_memory_query(
        self, memory_id: str, name: str, body: models.MemoryQueryRun
    ) -> models.MemoryRecall:
        """Run a named query."""
        return await self._call(
            _operations.RUN_MEMORY_QUERY, memory_id=memory_id, name=name, body=body
        )

    async def free_memory_query(
        self, memory_id: str, body: models.MemoryFreeQuery
    ) -> models.MemoryRecall:
        """Run a statement in the provider's own language."""
        return await self._call(
            _operations.FREE_MEMORY_QUERY, memory_id=memory_id, body=body
        )

    async def list_memory_snapshots(self, memory_id: str) -> models.MemorySnapshotList:
        """List the snapshots."""
        return await self._call(_operations.LIST_MEMORY_SNAPSHOTS, memory_id=memory_id)

    async def create_memory_snapshot(
        self,
        memory_id: str,
        body: models.MemorySnapshotCreate,
        *,
        idempotency_key: str | None = None,
    ) -> models.MemorySnapshot:
        """Name the memory's present state."""
        return await self._call(
            _operations.CREATE_MEMORY_SNAPSHOT,
            memory_id=memory_id,
            body=body,
            idempotency_key=idempotency_key,
        )

    async def list_memory_consolidations(
        self, memory_id: str
    ) -> models.MemoryConsolidationList:
        """List the consolidation runs."""
        return await self._call(
            _operations.LIST_MEMORY_CONSOLIDATIONS, memory_id=memory_id
        )

    async def start_memory_consolidation(
        self, memory_id: str, body: models.MemoryConsolidationStart
    ) -> models.MemoryConsolidation:
        """Start a consolidation run."""
        return await self._call(
            _operations.START_MEMORY_CONSOLIDATION, memory_id=memory_id, body=body
        )

    async def get_memory_consolidation(
        self, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        """Read one consolidation run."""
        return await self._call(
            _operations.GET_MEMORY_CONSOLIDATION, memory_id=memory_id, run_id=run_id
        )

    async def list_memory_consolidation_changes(
        self, memory_id: str, run_id: str
    ) -> models.MemoryRecordList:
        """List the records that a run changed."""
        return await self._call(
            _operations.LIST_MEMORY_CONSOLIDATION_CHANGES,
            memory_id=memory_id,
            run_id=run_id,
        )

    async def revert_memory_consolidation(
        self, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        """Undo a run."""
        return await self._call(
            _operations.REVERT_MEMORY_CONSOLIDATION, memory_id=memory_id, run_id=run_id
        )

    async def list_harness_memories(self, harness_id: str) -> models.HarnessMemories:
        """List the memories that a harness can reach."""
        return await self._call(
            _operations.LIST_HARNESS_MEMORIES, harness_id=harness_id
        )

    async def set_harness_memories(
        self, harness_id: str, body: models.HarnessMemorySettings
    ) -> models.HarnessMemories:
        """Choose a harness's default memory, and whether its turns are observed."""
        return await self._call(
            _operations.SET_HARNESS_MEMORIES, harness_id=harness_id, body=body
        )

    async def list_models(self) -> models.ModelCatalog:
        """List the models of every backend."""
        return await self._call(_operations.LIST_MODELS)

    async def list_harness_models(self, harness_id: str) -> models.HarnessModels:
        """List the models of one harness."""
        return await self._call(_operations.LIST_HARNESS_MODELS, harness_id=harness_id)

    async def create_response(
        self,
        body: models.CreateResponseRequest,
        *,
        idempotency_key: str | None = None,
        last_event_id: int | None = None,
    ) -> models.Response:
        """Start a task. To retry safely, send the same idempotency key."""
        return await self._call(
            _operations.CREATE_RESPONSE,
            body=body,
            idempotency_key=idempotency_key,
            last_event_id=last_event_id,
        )

    def create_response_stream(
        self,
        body: models.CreateResponseRequest,
        *,
        idempotency_key: str | None = None,
        last_event_id: int | None = None,
    ) -> AbstractAsyncContextManager[AsyncIterator[models.StreamEvent]]:
        """Start a task. To retry safely, send the same idempotency key."""
        return self._stream(
            _operations.CREATE_RESPONSE,
            body=body,
            idempotency_key=idempotency_key,
            last_event_id=last_event_id,
        )

    async def get_response(
        self,
        response_id: str,
        *,
        starting_after: int | None = None,
        last_event_id: int | None = None,
    ) -> models.Response:
        """Read a task's state, or follow its events from any point."""
        return await self._call(
            _operations.GET_RESPONSE,
            response_id=response_id,
            starting_after=starting_after,
            last_event_id=last_event_id,
        )

    def get_response_stream(
        self,
        response_id: str,
        *,
        starting_after: int | None = None,
        last_event_id: int | None = None,
    ) -> AbstractAsyncContextManager[AsyncIterator[models.StreamEvent]]:
        """Read a task's state, or follow its events from any point."""
        return self._stream(
            _operations.GET_RESPONSE,
            response_id=response_id,
            starting_after=starting_after,
            last_event_id=last_event_id,
        )

    async def delete_response(self, response_id: str) -> models.ResponseDeleted:
        """Forget a response. A running task goes on."""
        return await self._call(_operations.DELETE_RESPONSE, response_id=response_id)

    async def get_response_input_items(self, response_id: str) -> models.InputItemList:
        """Read what a task was given."""
        return await self._call(
            _operations.GET_RESPONSE_INPUT_ITEMS, response_id=response_id
        )

    async def cancel_response(self, response_id: str) -> models.Response:
        """Stop a task, keeping its output. Harmless once it has ended."""
        return await self._call(_operations.CANCEL_RESPONSE, response_id=response_id)

    async def list_sessions(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        harness: str | None = None,
    ) -> models.SessionList:
        """List the caller's sessions, a page at a time."""
        return await self._call(
            _operations.LIST_SESSIONS, limit=limit, cursor=cursor, harness=harness
        )

    async def get_session(self, session_id: str) -> models.Session:
        """Read one session."""
        return await self._call(_operations.GET_SESSION, session_id=session_id)

    async def delete_session(self, session_id: str) -> models.SessionDeleted:
        """Stop a session's task, then remove the session and all that it holds."""
        return await self._call(_operations.DELETE_SESSION, session_id=session_id)

    async def get_session_turns(self, session_id: str) -> models.TurnList:
        """Read a session's turns, oldest first."""
        return await self._call(_operations.GET_SESSION_TURNS, session_id=session_id)

    async def share_session(
        self, session_id: str, body: models.ShareRequest | None = None
    ) -> models.SessionShare:
        """Make a link that shows the session without a token."""
        return await self._call(
            _operations.SHARE_SESSION, session_id=session_id, body=body
        )

    async def get_session_share(self, session_id: str) -> models.SessionShare:
        """Read the session's current link."""
        return await self._call(_operations.GET_SESSION_SHARE, session_id=session_id)

    async def revoke_session_share(self, session_id: str) -> models.SessionShare:
        """End every link to the session."""
        return await self._call(_operations.REVOKE_SESSION_SHARE, session_id=session_id)

    async def cancel_session(self, session_id: str) -> models.SessionCancelled:
        """Stop a session's running task, if it has one."""
        return await self._call(_operations.CANCEL_SESSION, session_id=session_id)

    async def upload_file(
        self, *, file: Upload, purpose: str | None = None
    ) -> models.File:
        """Store a file that tasks can then name by id."""
        return await self._call(_operations.UPLOAD_FILE, file=file, purpose=purpose)

    async def list_session_files(self, session_id: str) -> models.SessionFileList:
        """List the artifacts of all of a session's turns."""
        return await self._call(_operations.LIST_SESSION_FILES, session_id=session_id)

    def download_session_archive(
        self, session_id: str
    ) -> AbstractAsyncContextManager[AsyncByteStream]:
        """Download a session's artifacts as one zip."""
        return self._download(
            _operations.DOWNLOAD_SESSION_ARCHIVE, session_id=session_id
        )

    def download_file(
        self, container_id: str, file_id: str
    ) -> AbstractAsyncContextManager[AsyncByteStream]:
        """Download one artifact."""
        return self._download(
            _operations.DOWNLOAD_FILE, container_id=container_id, file_id=file_id
        )

    def preview_file(
        self, container_id: str, file_id: str
    ) -> AbstractAsyncContextManager[AsyncByteStream]:
        """Download an artifact converted to PDF."""
        return self._download(
            _operations.PREVIEW_FILE, container_id=container_id, file_id=file_id
        )

    async def delete_trace(self, session_id: str) -> models.SessionDeleted:
        """The older path for deleting a session."""
        return await self._call(_operations.DELETE_TRACE, session_id=session_id)

    def follow_harness_events(
        self, harness_id: str
    ) -> AbstractAsyncContextManager[AsyncIterator[models.StreamEvent]]:
        """Follow the caller's tasks on one harness, from now on."""
        return self._stream(_operations.FOLLOW_HARNESS_EVENTS, harness_id=harness_id)

    async def get_shared_session(self, share_id: str) -> models.SharedSession:
        """Open a share link. Takes no token."""
        return await self._call(_operations.GET_SHARED_SESSION, share_id=share_id)

    async def delete_file(self, file_id: str) -> models.FileDeleted:
        """Delete an upload. UHP itself lacks this, so a server may too."""
        return await self._call(_operations.DELETE_FILE, file_id=file_id)
