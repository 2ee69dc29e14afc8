# uhpkit generated this server.py. Do not edit it.
"""An interface for each group of operations, and the app that serves them."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal, Protocol

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Lifespan

from . import _operations, errors, models
from ._support import host_routes, openapi_merging
from ._support.api import Operation, Upload
from ._support.authentication import Authenticate, Grant
from ._support.decoding import RequestLimits
from ._support.multipart_reading import MultipartReader
from ._support.refusals import ErrorBody
from ._support.replying import Download, RecordedEvents, RecordedJson
from ._support.serving import ApiRoute, Call, Handler, not_served, unimplemented

__all__ = [
    "OPERATIONS",
    "Call",
    "DiscoveryApi",
    "Download",
    "EnvironmentsApi",
    "EventStreamResponse",
    "FilesApi",
    "Grant",
    "HarnessesApi",
    "MemoriesApi",
    "PluginsApi",
    "RecordedEvents",
    "RecordedJson",
    "RequestLimits",
    "Services",
    "SessionsApi",
    "TasksApi",
    "UnimplementedDiscovery",
    "UnimplementedEnvironments",
    "UnimplementedFiles",
    "UnimplementedHarnesses",
    "UnimplementedMemories",
    "UnimplementedPlugins",
    "UnimplementedSessions",
    "UnimplementedTasks",
    "Upload",
    "create_app",
    "handle_error",
    "include_in_openapi",
    "negotiate_version",
]

OPERATIONS: tuple[Operation[Any], ...] = (
    _operations.GET_DISCOVERY,
    _operations.LIST_HARNESSES,
    _operations.CREATE_HARNESS,
    _operations.GET_HARNESS,
    _operations.UPDATE_HARNESS,
    _operations.DELETE_HARNESS,
    _operations.GET_SKILL_FILES,
    _operations.GET_PLUGIN_FILES,
    _operations.EXPORT_HARNESS_PLUGIN,
    _operations.LIST_ENVIRONMENTS,
    _operations.CREATE_ENVIRONMENT,
    _operations.LIST_ENVIRONMENT_RUNTIMES,
    _operations.CHECK_ENVIRONMENT_PACKAGE,
    _operations.GET_ENVIRONMENT,
    _operations.UPDATE_ENVIRONMENT,
    _operations.DELETE_ENVIRONMENT,
    _operations.LIST_ENVIRONMENT_FILES,
    _operations.GET_ENVIRONMENT_FILE,
    _operations.PUT_ENVIRONMENT_FILE,
    _operations.DELETE_ENVIRONMENT_FILE,
    _operations.MAKE_ENVIRONMENT_DIRECTORY,
    _operations.IMPORT_ENVIRONMENT,
    _operations.BUILD_ENVIRONMENT,
    _operations.GET_ENVIRONMENT_BUILD,
    _operations.LIST_ENVIRONMENT_VERSIONS,
    _operations.ACTIVATE_ENVIRONMENT_VERSION,
    _operations.LIST_ENVIRONMENT_HARNESSES,
    _operations.LIST_MEMORIES,
    _operations.CREATE_MEMORY,
    _operations.LIST_MEMORY_PROVIDERS,
    _operations.LIST_MEMORY_TYPES,
    _operations.GET_MEMORY,
    _operations.UPDATE_MEMORY,
    _operations.DELETE_MEMORY,
    _operations.LIST_MEMORY_GRANTS,
    _operations.CREATE_MEMORY_GRANT,
    _operations.DELETE_MEMORY_GRANT,
    _operations.OBSERVE_MEMORY,
    _operations.GET_MEMORY_JOB,
    _operations.PRIME_MEMORY,
    _operations.LIST_MEMORY_RECORDS,
    _operations.REMEMBER_RECORD,
    _operations.GET_MEMORY_RECORD,
    _operations.REVISE_MEMORY_RECORD,
    _operations.FORGET_MEMORY_RECORD,
    _operations.GET_MEMORY_RECORD_FILE,
    _operations.GET_MEMORY_RECORD_HISTORY,
    _operations.OPERATE_MEMORY_RECORD,
    _operations.RECALL_MEMORY,
    _operations.GRAPH_MEMORY,
    _operations.ERASE_MEMORY_RECORDS,
    _operations.LIST_MEMORY_QUERIES,
    _operations.DEFINE_MEMORY_QUERY,
    _operations.RUN_MEMORY_QUERY,
    _operations.FREE_MEMORY_QUERY,
    _operations.LIST_MEMORY_SNAPSHOTS,
    _operations.CREATE_MEMORY_SNAPSHOT,
    _operations.LIST_MEMORY_CONSOLIDATIONS,
    _operations.START_MEMORY_CONSOLIDATION,
    _operations.GET_MEMORY_CONSOLIDATION,
    _operations.LIST_MEMORY_CONSOLIDATION_CHANGES,
    _operations.REVERT_MEMORY_CONSOLIDATION,
    _operations.LIST_HARNESS_MEMORIES,
    _operations.SET_HARNESS_MEMORIES,
    _operations.LIST_MODELS,
    _operations.LIST_HARNESS_MODELS,
    _operations.CREATE_RESPONSE,
    _operations.GET_RESPONSE,
    _operations.DELETE_RESPONSE,
    _operations.GET_RESPONSE_INPUT_ITEMS,
    _operations.CANCEL_RESPONSE,
    _operations.LIST_SESSIONS,
    _operations.GET_SESSION,
    _operations.DELETE_SESSION,
    _operations.GET_SESSION_TURNS,
    _operations.SHARE_SESSION,
    _operations.GET_SESSION_SHARE,
    _operations.REVOKE_SESSION_SHARE,
    _operations.CANCEL_SESSION,
    _operations.UPLOAD_FILE,
    _operations.LIST_SESSION_FILES,
    _operations.DOWNLOAD_SESSION_ARCHIVE,
    _operations.DOWNLOAD_FILE,
    _operations.PREVIEW_FILE,
    _operations.DELETE_TRACE,
    _operations.FOLLOW_HARNESS_EVENTS,
    _operations.GET_SHARED_SESSION,
    _operations.DELETE_FILE,
)


class DiscoveryApi(Protocol):
    """What the server speaks and can do."""

    @abstractmethod
    async def get_discovery(self, call: Call) -> models.Discovery:
        """Say which versions and capabilities the server has. Takes no token."""


class UnimplementedDiscovery(DiscoveryApi):
    """Answers as a server without these operations does, until they are overridden."""

    async def get_discovery(self, call: Call) -> models.Discovery:
        return models.Discovery.model_validate(call.discovery)


class HarnessesApi(Protocol):
    """Configured agents, and the models that they run."""

    @abstractmethod
    async def list_harnesses(self, call: Call) -> models.HarnessList:
        """List the caller's harnesses."""

    @abstractmethod
    async def create_harness(
        self,
        call: Call,
        *,
        body: models.HarnessCreate,
        idempotency_key: str | None = None,
    ) -> models.Harness:
        """Configure a new harness on one of the bases."""

    @abstractmethod
    async def get_harness(self, call: Call, *, harness_id: str) -> models.Harness:
        """Read one harness."""

    @abstractmethod
    async def update_harness(
        self,
        call: Call,
        *,
        harness_id: str,
        body: models.HarnessCreate,
        if_match: str | None = None,
    ) -> models.Harness:
        """Replace a harness's configuration. Its base cannot change."""

    @abstractmethod
    async def delete_harness(
        self, call: Call, *, harness_id: str
    ) -> models.HarnessDeleted:
        """Delete a harness. Its sessions and responses stay."""

    @abstractmethod
    async def get_skill_files(
        self, call: Call, *, harness_id: str, skill_name: str
    ) -> models.FileList:
        """Read every file of one skill."""

    @abstractmethod
    async def list_models(self, call: Call) -> models.ModelCatalog:
        """List the models of every backend."""

    @abstractmethod
    async def list_harness_models(
        self, call: Call, *, harness_id: str
    ) -> models.HarnessModels:
        """List the models of one harness."""


class UnimplementedHarnesses(HarnessesApi):
    """Answers as a server without these operations does, until they are overridden."""

    @unimplemented
    async def list_harnesses(self, call: Call) -> models.HarnessList:
        raise not_served("listHarnesses")

    @unimplemented
    async def create_harness(
        self,
        call: Call,
        *,
        body: models.HarnessCreate,
        idempotency_key: str | None = None,
    ) -> models.Harness:
        raise not_served("createHarness")

    @unimplemented
    async def get_harness(self, call: Call, *, harness_id: str) -> models.Harness:
        raise not_served("getHarness")

    @unimplemented
    async def update_harness(
        self,
        call: Call,
        *,
        harness_id: str,
        body: models.HarnessCreate,
        if_match: str | None = None,
    ) -> models.Harness:
        raise not_served("updateHarness")

    @unimplemented
    async def delete_harness(
        self, call: Call, *, harness_id: str
    ) -> models.HarnessDeleted:
        raise not_served("deleteHarness")

    @unimplemented
    async def get_skill_files(
        self, call: Call, *, harness_id: str, skill_name: str
    ) -> models.FileList:
        raise not_served("getSkillFiles")

    @unimplemented
    async def list_models(self, call: Call) -> models.ModelCatalog:
        raise not_served("listModels")

    @unimplemented
    async def list_harness_models(
        self, call: Call, *, harness_id: str
    ) -> models.HarnessModels:
        raise not_served("listHarnessModels")


class PluginsApi(Protocol):
    """Agent Plugins packages in a harness."""

    @abstractmethod
    async def get_plugin_files(
        self, call: Call, *, harness_id: str, plugin_name: str
    ) -> models.FileList:
        """Read an installed plugin's package, exactly as it was written."""

    @abstractmethod
    async def export_harness_plugin(
        self, call: Call, *, harness_id: str
    ) -> models.Plugin:
        """Package a harness's own skills and servers, less credentials."""


class UnimplementedPlugins(PluginsApi):
    """Answers as a server without these operations does, until they are overridden."""

    @unimplemented
    async def get_plugin_files(
        self, call: Call, *, harness_id: str, plugin_name: str
    ) -> models.FileList:
        raise not_served("getPluginFiles")

    @unimplemented
    async def export_harness_plugin(
        self, call: Call, *, harness_id: str
    ) -> models.Plugin:
        raise not_served("exportHarnessPlugin")


class EnvironmentsApi(Protocol):
    """Projects that are built once and mounted in many sessions."""

    @abstractmethod
    async def list_environments(self, call: Call) -> models.EnvironmentList:
        """List the caller's environments."""

    @abstractmethod
    async def create_environment(
        self, call: Call, *, body: models.EnvironmentCreate
    ) -> models.Environment:
        """Make an empty environment."""

    @abstractmethod
    async def list_environment_runtimes(self, call: Call) -> models.EnvironmentRuntimes:
        """List what builds can use here."""

    @abstractmethod
    async def check_environment_package(
        self, call: Call, *, manager: str, spec: str
    ) -> models.EnvironmentPackageCheck:
        """Ask a package's registry whether it exists."""

    @abstractmethod
    async def get_environment(
        self, call: Call, *, environment_id: str
    ) -> models.Environment:
        """Read one environment."""

    @abstractmethod
    async def update_environment(
        self, call: Call, *, environment_id: str, body: models.EnvironmentCreate
    ) -> models.Environment:
        """Change an environment's settings. Its slug stays."""

    @abstractmethod
    async def delete_environment(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentDeleted:
        """Delete an environment with all its versions."""

    @abstractmethod
    async def list_environment_files(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentFileList:
        """List the source files and folders."""

    @abstractmethod
    async def get_environment_file(
        self, call: Call, *, environment_id: str, path: str
    ) -> Download:
        """Download one source file."""

    @abstractmethod
    async def put_environment_file(
        self, call: Call, *, environment_id: str, path: str, body: Upload
    ) -> models.EnvironmentFileWritten:
        """Write one source file, making its folders."""

    @abstractmethod
    async def delete_environment_file(
        self, call: Call, *, environment_id: str, path: str
    ) -> models.EnvironmentFileDeleted:
        """Delete a source file or folder."""

    @abstractmethod
    async def make_environment_directory(
        self,
        call: Call,
        *,
        environment_id: str,
        body: models.EnvironmentDirectoryCreate,
    ) -> models.EnvironmentDirectory:
        """Make an empty source folder."""

    @abstractmethod
    async def import_environment(
        self,
        call: Call,
        *,
        environment_id: str,
        body: models.EnvironmentImport | Upload,
        replace: Literal[0, 1] = 0,
    ) -> models.EnvironmentImportResult:
        """Add source from an archive or a git repository."""

    @abstractmethod
    async def build_environment(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentBuild:
        """Start building the next version."""

    @abstractmethod
    async def get_environment_build(
        self, call: Call, *, environment_id: str, version: int
    ) -> models.EnvironmentBuild:
        """Read a build's stage and log."""

    @abstractmethod
    async def list_environment_versions(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentVersionList:
        """List the versions, and the active one."""

    @abstractmethod
    async def activate_environment_version(
        self, call: Call, *, environment_id: str, version: int
    ) -> models.Environment:
        """Point new tasks at a finished version."""

    @abstractmethod
    async def list_environment_harnesses(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentHarnessList:
        """List the harnesses that name an environment."""


class UnimplementedEnvironments(EnvironmentsApi):
    """Answers as a server without these operations does, until they are overridden."""

    @unimplemented
    async def list_environments(self, call: Call) -> models.EnvironmentList:
        raise not_served("listEnvironments")

    @unimplemented
    async def create_environment(
        self, call: Call, *, body: models.EnvironmentCreate
    ) -> models.Environment:
        raise not_served("createEnvironment")

    @unimplemented
    async def list_environment_runtimes(self, call: Call) -> models.EnvironmentRuntimes:
        raise not_served("listEnvironmentRuntimes")

    @unimplemented
    async def check_environment_package(
        self, call: Call, *, manager: str, spec: str
    ) -> models.EnvironmentPackageCheck:
        raise not_served("checkEnvironmentPackage")

    @unimplemented
    async def get_environment(
        self, call: Call, *, environment_id: str
    ) -> models.Environment:
        raise not_served("getEnvironment")

    @unimplemented
    async def update_environment(
        self, call: Call, *, environment_id: str, body: models.EnvironmentCreate
    ) -> models.Environment:
        raise not_served("updateEnvironment")

    @unimplemented
    async def delete_environment(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentDeleted:
        raise not_served("deleteEnvironment")

    @unimplemented
    async def list_environment_files(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentFileList:
        raise not_served("listEnvironmentFiles")

    @unimplemented
    async def get_environment_file(
        self, call: Call, *, environment_id: str, path: str
    ) -> Download:
        raise not_served("getEnvironmentFile")

    @unimplemented
    async def put_environment_file(
        self, call: Call, *, environment_id: str, path: str, body: Upload
    ) -> models.EnvironmentFileWritten:
        raise not_served("putEnvironmentFile")

    @unimplemented
    async def delete_environment_file(
        self, call: Call, *, environment_id: str, path: str
    ) -> models.EnvironmentFileDeleted:
        raise not_served("deleteEnvironmentFile")

    @unimplemented
    async def make_environment_directory(
        self,
        call: Call,
        *,
        environment_id: str,
        body: models.EnvironmentDirectoryCreate,
    ) -> models.EnvironmentDirectory:
        raise not_served("makeEnvironmentDirectory")

    @unimplemented
    async def import_environment(
        self,
        call: Call,
        *,
        environment_id: str,
        body: models.EnvironmentImport | Upload,
        replace: Literal[0, 1] = 0,
    ) -> models.EnvironmentImportResult:
        raise not_served("importEnvironment")

    @unimplemented
    async def build_environment(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentBuild:
        raise not_served("buildEnvironment")

    @unimplemented
    async def get_environment_build(
        self, call: Call, *, environment_id: str, version: int
    ) -> models.EnvironmentBuild:
        raise not_served("getEnvironmentBuild")

    @unimplemented
    async def list_environment_versions(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentVersionList:
        raise not_served("listEnvironmentVersions")

    @unimplemented
    async def activate_environment_version(
        self, call: Call, *, environment_id: str, version: int
    ) -> models.Environment:
        raise not_served("activateEnvironmentVersion")

    @unimplemented
    async def list_environment_harnesses(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentHarnessList:
        raise not_served("listEnvironmentHarnesses")


class MemoriesApi(Protocol):
    """Records that outlive sessions, in a tree with grants."""

    @abstractmethod
    async def list_memories(
        self,
        call: Call,
        *,
        parent: str | None = None,
        ancestor: str | None = None,
        granted: bool | None = None,
    ) -> models.MemoryList:
        """List memories, by parent, ancestor or grant."""

    @abstractmethod
    async def create_memory(
        self,
        call: Call,
        *,
        body: models.MemoryCreate,
        idempotency_key: str | None = None,
    ) -> models.Memory:
        """Make a memory, at the top or under another."""

    @abstractmethod
    async def list_memory_providers(self, call: Call) -> models.MemoryProviderList:
        """List the stores that can hold a memory, and what each can do."""

    @abstractmethod
    async def list_memory_types(self, call: Call) -> models.MemoryTypeList:
        """List the types of record."""

    @abstractmethod
    async def get_memory(self, call: Call, *, memory_id: str) -> models.Memory:
        """Read one memory."""

    @abstractmethod
    async def update_memory(
        self, call: Call, *, memory_id: str, body: models.MemoryUpdate
    ) -> models.Memory:
        """Rename, move or restrict a memory."""

    @abstractmethod
    async def delete_memory(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryDeleted:
        """Delete a memory and all below it."""

    @abstractmethod
    async def list_memory_grants(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryGrantList:
        """List who may do what in a memory."""

    @abstractmethod
    async def create_memory_grant(
        self, call: Call, *, memory_id: str, body: models.MemoryGrantCreate
    ) -> models.MemoryGrant:
        """Give privileges to a member or a group."""

    @abstractmethod
    async def delete_memory_grant(
        self, call: Call, *, memory_id: str, grant_id: str
    ) -> models.Deleted:
        """Take a grant back."""

    @abstractmethod
    async def observe_memory(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemoryObserve,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecordList:
        """Add episodes. The answer may be a job that is still running."""

    @abstractmethod
    async def get_memory_job(
        self, call: Call, *, memory_id: str, job_id: str
    ) -> models.MemoryJob:
        """Read how far an observation has got."""

    @abstractmethod
    async def prime_memory(
        self,
        call: Call,
        *,
        memory_id: str,
        budget: int | None = None,
        depth: int | None = None,
    ) -> models.MemoryPrime:
        """Get the records that an agent starts with."""

    @abstractmethod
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
    ) -> models.MemoryRecordList:
        """List a page of records."""

    @abstractmethod
    async def remember_record(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemoryRecordCreate,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        """Write a record."""

    @abstractmethod
    async def get_memory_record(
        self, call: Call, *, memory_id: str, record_id: str, as_of: str | None = None
    ) -> models.MemoryRecord:
        """Read one record, even a forgotten one."""

    @abstractmethod
    async def revise_memory_record(
        self,
        call: Call,
        *,
        memory_id: str,
        record_id: str,
        body: models.MemoryRecordRevise,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        """Write the next version of a record."""

    @abstractmethod
    async def forget_memory_record(
        self, call: Call, *, memory_id: str, record_id: str
    ) -> models.MemoryRecord:
        """Forget a record. It can still be read by its id."""

    @abstractmethod
    async def get_memory_record_file(
        self,
        call: Call,
        *,
        memory_id: str,
        record_id: str,
        index: int,
        as_of: str | None = None,
    ) -> Download:
        """Download the file in one part of a record."""

    @abstractmethod
    async def get_memory_record_history(
        self, call: Call, *, memory_id: str, record_id: str
    ) -> models.MemoryRecordList:
        """List a record's versions."""

    @abstractmethod
    async def operate_memory_record(
        self,
        call: Call,
        *,
        memory_id: str,
        record_id: str,
        name: str,
        body: models.FreeObject,
    ) -> models.MemoryOperationResult:
        """Run an operation that the record's type defines."""

    @abstractmethod
    async def recall_memory(
        self, call: Call, *, memory_id: str, body: models.MemoryRecallRequest
    ) -> models.MemoryRecall:
        """Search a memory and those below it."""

    @abstractmethod
    async def graph_memory(
        self, call: Call, *, memory_id: str, body: models.MemoryGraphRequest
    ) -> models.MemoryGraph:
        """Get records with the references between them."""

    @abstractmethod
    async def erase_memory_records(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemoryErase,
        idempotency_key: str | None = None,
    ) -> models.MemoryErasure:
        """Destroy records for good."""

    @abstractmethod
    async def list_memory_queries(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryQueryList:
        """List the named queries."""

    @abstractmethod
    async def define_memory_query(
        self, call: Call, *, memory_id: str, name: str, body: models.MemoryQuery
    ) -> models.MemoryQuery:
        """Store a query under a name."""

    @abstractmethod
    async def run_memory_query(
        self, call: Call, *, memory_id: str, name: str, body: models.MemoryQueryRun
    ) -> models.MemoryRecall:
        """Run a named query."""

    @abstractmethod
    async def free_memory_query(
        self, call: Call, *, memory_id: str, body: models.MemoryFreeQuery
    ) -> models.MemoryRecall:
        """Run a statement in the provider's own language."""

    @abstractmethod
    async def list_memory_snapshots(
        self, call: Call, *, memory_id: str
    ) -> models.MemorySnapshotList:
        """List the snapshots."""

    @abstractmethod
    async def create_memory_snapshot(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemorySnapshotCreate,
        idempotency_key: str | None = None,
    ) -> models.MemorySnapshot:
        """Name the memory's present state."""

    @abstractmethod
    async def list_memory_consolidations(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryConsolidationList:
        """List the consolidation runs."""

    @abstractmethod
    async def start_memory_consolidation(
        self, call: Call, *, memory_id: str, body: models.MemoryConsolidationStart
    ) -> models.MemoryConsolidation:
        """Start a consolidation run."""

    @abstractmethod
    async def get_memory_consolidation(
        self, call: Call, *, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        """Read one consolidation run."""

    @abstractmethod
    async def list_memory_consolidation_changes(
        self, call: Call, *, memory_id: str, run_id: str
    ) -> models.MemoryRecordList:
        """List the records that a run changed."""

    @abstractmethod
    async def revert_memory_consolidation(
        self, call: Call, *, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        """Undo a run."""

    @abstractmethod
    async def list_harness_memories(
        self, call: Call, *, harness_id: str
    ) -> models.HarnessMemories:
        """List the memories that a harness can reach."""

    @abstractmethod
    async def set_harness_memories(
        self, call: Call, *, harness_id: str, body: models.HarnessMemorySettings
    ) -> models.HarnessMemories:
        """Choose a harness's default memory, and whether its turns are observed."""


class UnimplementedMemories(MemoriesApi):
    """Answers as a server without these operations does, until they are overridden."""

    @unimplemented
    async def list_memories(
        self,
        call: Call,
        *,
        parent: str | None = None,
        ancestor: str | None = None,
        granted: bool | None = None,
    ) -> models.MemoryList:
        raise not_served("listMemories")

    @unimplemented
    async def create_memory(
        self,
        call: Call,
        *,
        body: models.MemoryCreate,
        idempotency_key: str | None = None,
    ) -> models.Memory:
        raise not_served("createMemory")

    @unimplemented
    async def list_memory_providers(self, call: Call) -> models.MemoryProviderList:
        raise not_served("listMemoryProviders")

    @unimplemented
    async def list_memory_types(self, call: Call) -> models.MemoryTypeList:
        raise not_served("listMemoryTypes")

    @unimplemented
    async def get_memory(self, call: Call, *, memory_id: str) -> models.Memory:
        raise not_served("getMemory")

    @unimplemented
    async def update_memory(
        self, call: Call, *, memory_id: str, body: models.MemoryUpdate
    ) -> models.Memory:
        raise not_served("updateMemory")

    @unimplemented
    async def delete_memory(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryDeleted:
        raise not_served("deleteMemory")

    @unimplemented
    async def list_memory_grants(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryGrantList:
        raise not_served("listMemoryGrants")

    @unimplemented
    async def create_memory_grant(
        self, call: Call, *, memory_id: str, body: models.MemoryGrantCreate
    ) -> models.MemoryGrant:
        raise not_served("createMemoryGrant")

    @unimplemented
    async def delete_memory_grant(
        self, call: Call, *, memory_id: str, grant_id: str
    ) -> models.Deleted:
        raise not_served("deleteMemoryGrant")

    @unimplemented
    async def observe_memory(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemoryObserve,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecordList:
        raise not_served("observeMemory")

    @unimplemented
    async def get_memory_job(
        self, call: Call, *, memory_id: str, job_id: str
    ) -> models.MemoryJob:
        raise not_served("getMemoryJob")

    @unimplemented
    async def prime_memory(
        self,
        call: Call,
        *,
        memory_id: str,
        budget: int | None = None,
        depth: int | None = None,
    ) -> models.MemoryPrime:
        raise not_served("primeMemory")

    @unimplemented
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
    ) -> models.MemoryRecordList:
        raise not_served("listMemoryRecords")

    @unimplemented
    async def remember_record(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemoryRecordCreate,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        raise not_served("rememberRecord")

    @unimplemented
    async def get_memory_record(
        self, call: Call, *, memory_id: str, record_id: str, as_of: str | None = None
    ) -> models.MemoryRecord:
        raise not_served("getMemoryRecord")

    @unimplemented
    async def revise_memory_record(
        self,
        call: Call,
        *,
        memory_id: str,
        record_id: str,
        body: models.MemoryRecordRevise,
        idempotency_key: str | None = None,
    ) -> models.MemoryRecord:
        raise not_served("reviseMemoryRecord")

    @unimplemented
    async def forget_memory_record(
        self, call: Call, *, memory_id: str, record_id: str
    ) -> models.MemoryRecord:
        raise not_served("forgetMemoryRecord")

    @unimplemented
    async def get_memory_record_file(
        self,
        call: Call,
        *,
        memory_id: str,
        record_id: str,
        index: int,
        as_of: str | None = None,
    ) -> Download:
        raise not_served("getMemoryRecordFile")

    @unimplemented
    async def get_memory_record_history(
        self, call: Call, *, memory_id: str, record_id: str
    ) -> models.MemoryRecordList:
        raise not_served("getMemoryRecordHistory")

    @unimplemented
    async def operate_memory_record(
        self,
        call: Call,
        *,
        memory_id: str,
        record_id: str,
        name: str,
        body: models.FreeObject,
    ) -> models.MemoryOperationResult:
        raise not_served("operateMemoryRecord")

    @unimplemented
    async def recall_memory(
        self, call: Call, *, memory_id: str, body: models.MemoryRecallRequest
    ) -> models.MemoryRecall:
        raise not_served("recallMemory")

    @unimplemented
    async def graph_memory(
        self, call: Call, *, memory_id: str, body: models.MemoryGraphRequest
    ) -> models.MemoryGraph:
        raise not_served("graphMemory")

    @unimplemented
    async def erase_memory_records(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemoryErase,
        idempotency_key: str | None = None,
    ) -> models.MemoryErasure:
        raise not_served("eraseMemoryRecords")

    @unimplemented
    async def list_memory_queries(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryQueryList:
        raise not_served("listMemoryQueries")

    @unimplemented
    async def define_memory_query(
        self, call: Call, *, memory_id: str, name: str, body: models.MemoryQuery
    ) -> models.MemoryQuery:
        raise not_served("defineMemoryQuery")

    @unimplemented
    async def run_memory_query(
        self, call: Call, *, memory_id: str, name: str, body: models.MemoryQueryRun
    ) -> models.MemoryRecall:
        raise not_served("runMemoryQuery")

    @unimplemented
    async def free_memory_query(
        self, call: Call, *, memory_id: str, body: models.MemoryFreeQuery
    ) -> models.MemoryRecall:
        raise not_served("freeMemoryQuery")

    @unimplemented
    async def list_memory_snapshots(
        self, call: Call, *, memory_id: str
    ) -> models.MemorySnapshotList:
        raise not_served("listMemorySnapshots")

    @unimplemented
    async def create_memory_snapshot(
        self,
        call: Call,
        *,
        memory_id: str,
        body: models.MemorySnapshotCreate,
        idempotency_key: str | None = None,
    ) -> models.MemorySnapshot:
        raise not_served("createMemorySnapshot")

    @unimplemented
    async def list_memory_consolidations(
        self, call: Call, *, memory_id: str
    ) -> models.MemoryConsolidationList:
        raise not_served("listMemoryConsolidations")

    @unimplemented
    async def start_memory_consolidation(
        self, call: Call, *, memory_id: str, body: models.MemoryConsolidationStart
    ) -> models.MemoryConsolidation:
        raise not_served("startMemoryConsolidation")

    @unimplemented
    async def get_memory_consolidation(
        self, call: Call, *, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        raise not_served("getMemoryConsolidation")

    @unimplemented
    async def list_memory_consolidation_changes(
        self, call: Call, *, memory_id: str, run_id: str
    ) -> models.MemoryRecordList:
        raise not_served("listMemoryConsolidationChanges")

    @unimplemented
    async def revert_memory_consolidation(
        self, call: Call, *, memory_id: str, run_id: str
    ) -> models.MemoryConsolidation:
        raise not_served("revertMemoryConsolidation")

    @unimplemented
    async def list_harness_memories(
        self, call: Call, *, harness_id: str
    ) -> models.HarnessMemories:
        raise not_served("listHarnessMemories")

    @unimplemented
    async def set_harness_memories(
        self, call: Call, *, harness_id: str, body: models.HarnessMemorySettings
    ) -> models.HarnessMemories:
        raise not_served("setHarnessMemories")


class TasksApi(Protocol):
    """Starting work and reading its result."""

    @abstractmethod
    async def create_response(
        self,
        call: Call,
        *,
        body: models.CreateResponseRequest,
        idempotency_key: str | None = None,
        last_event_id: int | None = None,
    ) -> (
        AsyncIterator[models.StreamEvent | RecordedEvents]
        | RecordedJson
        | models.Response
    ):
        """Start a task. To retry safely, send the same idempotency key."""

    @abstractmethod
    async def get_response(
        self,
        call: Call,
        *,
        response_id: str,
        stream: bool | None = None,
        starting_after: int | None = None,
        last_event_id: int | None = None,
    ) -> (
        AsyncIterator[models.StreamEvent | RecordedEvents]
        | RecordedJson
        | models.Response
    ):
        """Read a task's state, or follow its events from any point."""

    @abstractmethod
    async def delete_response(
        self, call: Call, *, response_id: str
    ) -> models.ResponseDeleted:
        """Forget a response. A running task goes on."""

    @abstractmethod
    async def get_response_input_items(
        self, call: Call, *, response_id: str
    ) -> models.InputItemList:
        """Read what a task was given."""

    @abstractmethod
    async def follow_harness_events(
        self, call: Call, *, harness_id: str
    ) -> AsyncIterator[models.StreamEvent | RecordedEvents]:
        """Follow the caller's tasks on one harness, from now on."""


class UnimplementedTasks(TasksApi):
    """Answers as a server without these operations does, until they are overridden."""

    @unimplemented
    async def create_response(
        self,
        call: Call,
        *,
        body: models.CreateResponseRequest,
        idempotency_key: str | None = None,
        last_event_id: int | None = None,
    ) -> (
        AsyncIterator[models.StreamEvent | RecordedEvents]
        | RecordedJson
        | models.Response
    ):
        raise not_served("createResponse")

    @unimplemented
    async def get_response(
        self,
        call: Call,
        *,
        response_id: str,
        stream: bool | None = None,
        starting_after: int | None = None,
        last_event_id: int | None = None,
    ) -> (
        AsyncIterator[models.StreamEvent | RecordedEvents]
        | RecordedJson
        | models.Response
    ):
        raise not_served("getResponse")

    @unimplemented
    async def delete_response(
        self, call: Call, *, response_id: str
    ) -> models.ResponseDeleted:
        raise not_served("deleteResponse")

    @unimplemented
    async def get_response_input_items(
        self, call: Call, *, response_id: str
    ) -> models.InputItemList:
        raise not_served("getResponseInputItems")

    @unimplemented
    async def follow_harness_events(
        self, call: Call, *, harness_id: str
    ) -> AsyncIterator[models.StreamEvent | RecordedEvents]:
        raise not_served("followHarnessEvents")


class SessionsApi(Protocol):
    """Conversations: listing, stopping, sharing and deleting."""

    @abstractmethod
    async def cancel_response(self, call: Call, *, response_id: str) -> models.Response:
        """Stop a task, keeping its output. Harmless once it has ended."""

    @abstractmethod
    async def list_sessions(
        self,
        call: Call,
        *,
        limit: int = 20,
        cursor: str | None = None,
        harness: str | None = None,
    ) -> models.SessionList:
        """List the caller's sessions, a page at a time."""

    @abstractmethod
    async def get_session(self, call: Call, *, session_id: str) -> models.Session:
        """Read one session."""

    @abstractmethod
    async def delete_session(
        self, call: Call, *, session_id: str
    ) -> models.SessionDeleted:
        """Stop a session's task, then remove the session and all that it holds."""

    @abstractmethod
    async def get_session_turns(
        self, call: Call, *, session_id: str
    ) -> models.TurnList:
        """Read a session's turns, oldest first."""

    @abstractmethod
    async def share_session(
        self, call: Call, *, session_id: str, body: models.ShareRequest | None = None
    ) -> models.SessionShare:
        """Make a link that shows the session without a token."""

    @abstractmethod
    async def get_session_share(
        self, call: Call, *, session_id: str
    ) -> models.SessionShare:
        """Read the session's current link."""

    @abstractmethod
    async def revoke_session_share(
        self, call: Call, *, session_id: str
    ) -> models.SessionShare:
        """End every link to the session."""

    @abstractmethod
    async def cancel_session(
        self, call: Call, *, session_id: str
    ) -> models.SessionCancelled:
        """Stop a session's running task, if it has one."""

    @abstractmethod
    async def delete_trace(
        self, call: Call, *, session_id: str
    ) -> models.SessionDeleted:
        """The older path for deleting a session."""

    @abstractmethod
    async def get_shared_session(
        self, call: Call, *, share_id: str
    ) -> models.SharedSession:
        """Open a share link. Takes no token."""


class UnimplementedSessions(SessionsApi):
    """Answers as a server without these operations does, until they are overridden."""

    @unimplemented
    async def cancel_response(self, call: Call, *, response_id: str) -> models.Response:
        raise not_served("cancelResponse")

    @unimplemented
    async def list_sessions(
        self,
        call: Call,
        *,
        limit: int = 20,
        cursor: str | None = None,
        harness: str | None = None,
    ) -> models.SessionList:
        raise not_served("listSessions")

    @unimplemented
    async def get_session(self, call: Call, *, session_id: str) -> models.Session:
        raise not_served("getSession")

    @unimplemented
    async def delete_session(
        self, call: Call, *, session_id: str
    ) -> models.SessionDeleted:
        raise not_served("deleteSession")

    @unimplemented
    async def get_session_turns(
        self, call: Call, *, session_id: str
    ) -> models.TurnList:
        raise not_served("getSessionTurns")

    @unimplemented
    async def share_session(
        self, call: Call, *, session_id: str, body: models.ShareRequest | None = None
    ) -> models.SessionShare:
        raise not_served("shareSession")

    @unimplemented
    async def get_session_share(
        self, call: Call, *, session_id: str
    ) -> models.SessionShare:
        raise not_served("getSessionShare")

    @unimplemented
    async def revoke_session_share(
        self, call: Call, *, session_id: str
    ) -> models.SessionShare:
        raise not_served("revokeSessionShare")

    @unimplemented
    async def cancel_session(
        self, call: Call, *, session_id: str
    ) -> models.SessionCancelled:
        raise not_served("cancelSession")

    @unimplemented
    async def delete_trace(
        self, call: Call, *, session_id: str
    ) -> models.SessionDeleted:
        raise not_served("deleteTrace")

    @unimplemented
    async def get_shared_session(
        self, call: Call, *, share_id: str
    ) -> models.SharedSession:
        raise not_served("getSharedSession")


class FilesApi(Protocol):
    """Uploads for tasks, and the artifacts that tasks leave."""

    @abstractmethod
    async def upload_file(
        self, call: Call, *, file: Upload, purpose: str = "user_data"
    ) -> models.File:
        """Store a file that tasks can then name by id."""

    @abstractmethod
    async def list_session_files(
        self, call: Call, *, session_id: str
    ) -> models.SessionFileList:
        """List the artifacts of all of a session's turns."""

    @abstractmethod
    async def download_session_archive(
        self, call: Call, *, session_id: str
    ) -> Download:
        """Download a session's artifacts as one zip."""

    @abstractmethod
    async def download_file(
        self, call: Call, *, container_id: str, file_id: str
    ) -> Download:
        """Download one artifact."""

    @abstractmethod
    async def preview_file(
        self, call: Call, *, container_id: str, file_id: str
    ) -> Download:
        """Download an artifact converted to PDF."""

    @abstractmethod
    async def delete_file(self, call: Call, *, file_id: str) -> models.FileDeleted:
        """Delete an upload. UHP itself lacks this, so a server may too."""


class UnimplementedFiles(FilesApi):
    """Answers as a server without these operations does, until they are overridden."""

    @unimplemented
    async def upload_file(
        self, call: Call, *, file: Upload, purpose: str = "user_data"
    ) -> models.File:
        raise not_served("uploadFile")

    @unimplemented
    async def list_session_files(
        self, call: Call, *, session_id: str
    ) -> models.SessionFileList:
        raise not_served("listSessionFiles")

    @unimplemented
    async def download_session_archive(
        self, call: Call, *, session_id: str
    ) -> Download:
        raise not_served("downloadSessionArchive")

    @unimplemented
    async def download_file(
        self, call: Call, *, container_id: str, file_id: str
    ) -> Download:
        raise not_served("downloadFile")

    @unimplemented
    async def preview_file(
        self, call: Call, *, container_id: str, file_id: str
    ) -> Download:
        raise errors.PreviewUnavailableError("This server does not offer that.")

    @unimplemented
    async def delete_file(self, call: Call, *, file_id: str) -> models.FileDeleted:
        raise not_served("deleteFile")


@dataclass(frozen=True, kw_only=True)
class Services:
    """The implementation of each group. One that is left out is unimplemented."""

    discovery: DiscoveryApi = field(default_factory=UnimplementedDiscovery)
    harnesses: HarnessesApi = field(default_factory=UnimplementedHarnesses)
    plugins: PluginsApi = field(default_factory=UnimplementedPlugins)
    environments: EnvironmentsApi = field(default_factory=UnimplementedEnvironments)
    memories: MemoriesApi = field(default_factory=UnimplementedMemories)
    tasks: TasksApi = field(default_factory=UnimplementedTasks)
    sessions: SessionsApi = field(default_factory=UnimplementedSessions)
    files: FilesApi = field(default_factory=UnimplementedFiles)


def create_app(
    services: Services,
    *,
    authenticate: Authenticate | Mapping[str, Authenticate] | None = None,
    default_version: str | None = None,
    features: Collection[str] = (),
    limits: RequestLimits | Callable[[str], RequestLimits] | None = None,
    keep_alive: float = 15,
    before_body: Mapping[str, Handler] | None = None,
    error_body: ErrorBody | None = None,
    backported: Collection[str] = (),
    lifespan: Lifespan[Starlette] | None = None,
) -> Starlette:
    """An ASGI app that serves `services`.

    `authenticate` is one function for every credential, or one for each security scheme.
    A capability is reported once its operations are implemented. `features` names
    those that work but have no operation of their own. A silent event stream gets a
    comment every `keep_alive` seconds. `before_body` has functions, by operation id,
    that get the call and its parameters before the body is read, and may refuse it.
    `error_body` gives an error the body to send in place of the envelope. The operations
    of the `backported` capabilities are served under versions older than theirs too.
    `limits` may be a function that is given each request's principal.
    """
    handlers: dict[Operation[Any], Handler] = {
        _operations.GET_DISCOVERY: services.discovery.get_discovery,
        _operations.LIST_HARNESSES: services.harnesses.list_harnesses,
        _operations.CREATE_HARNESS: services.harnesses.create_harness,
        _operations.GET_HARNESS: services.harnesses.get_harness,
        _operations.UPDATE_HARNESS: services.harnesses.update_harness,
        _operations.DELETE_HARNESS: services.harnesses.delete_harness,
        _operations.GET_SKILL_FILES: services.harnesses.get_skill_files,
        _operations.LIST_MODELS: services.harnesses.list_models,
        _operations.LIST_HARNESS_MODELS: services.harnesses.list_harness_models,
        _operations.GET_PLUGIN_FILES: services.plugins.get_plugin_files,
        _operations.EXPORT_HARNESS_PLUGIN: services.plugins.export_harness_plugin,
        _operations.LIST_ENVIRONMENTS: services.environments.list_environments,
        _operations.CREATE_ENVIRONMENT: services.environments.create_environment,
        _operations.LIST_ENVIRONMENT_RUNTIMES: services.environments.list_environment_runtimes,
        _operations.CHECK_ENVIRONMENT_PACKAGE: services.environments.check_environment_package,
        _operations.GET_ENVIRONMENT: services.environments.get_environment,
        _operations.UPDATE_ENVIRONMENT: services.environments.update_environment,
        _operations.DELETE_ENVIRONMENT: services.environments.delete_environment,
        _operations.LIST_ENVIRONMENT_FILES: services.environments.list_environment_files,
        _operations.GET_ENVIRONMENT_FILE: services.environments.get_environment_file,
        _operations.PUT_ENVIRONMENT_FILE: services.environments.put_environment_file,
        _operations.DELETE_ENVIRONMENT_FILE: services.environments.delete_environment_file,
        _operations.MAKE_ENVIRONMENT_DIRECTORY: services.environments.make_environment_directory,
        _operations.IMPORT_ENVIRONMENT: services.environments.import_environment,
        _operations.BUILD_ENVIRONMENT: services.environments.build_environment,
        _operations.GET_ENVIRONMENT_BUILD: services.environments.get_environment_build,
        _operations.LIST_ENVIRONMENT_VERSIONS: services.environments.list_environment_versions,
        _operations.ACTIVATE_ENVIRONMENT_VERSION: services.environments.activate_environment_version,
        _operations.LIST_ENVIRONMENT_HARNESSES: services.environments.list_environment_harnesses,
        _operations.LIST_MEMORIES: services.memories.list_memories,
        _operations.CREATE_MEMORY: services.memories.create_memory,
        _operations.LIST_MEMORY_PROVIDERS: services.memories.list_memory_providers,
        _operations.LIST_MEMORY_TYPES: services.memories.list_memory_types,
        _operations.GET_MEMORY: services.memories.get_memory,
        _operations.UPDATE_MEMORY: services.memories.update_memory,
        _operations.DELETE_MEMORY: services.memories.delete_memory,
        _operations.LIST_MEMORY_GRANTS: services.memories.list_memory_grants,
        _operations.CREATE_MEMORY_GRANT: services.memories.create_memory_grant,
        _operations.DELETE_MEMORY_GRANT: services.memories.delete_memory_grant,
        _operations.OBSERVE_MEMORY: services.memories.observe_memory,
        _operations.GET_MEMORY_JOB: services.memories.get_memory_job,
        _operations.PRIME_MEMORY: services.memories.prime_memory,
        _operations.LIST_MEMORY_RECORDS: services.memories.list_memory_records,
        _operations.REMEMBER_RECORD: services.memories.remember_record,
        _operations.GET_MEMORY_RECORD: services.memories.get_memory_record,
        _operations.REVISE_MEMORY_RECORD: services.memories.revise_memory_record,
        _operations.FORGET_MEMORY_RECORD: services.memories.forget_memory_record,
        _operations.GET_MEMORY_RECORD_FILE: services.memories.get_memory_record_file,
        _operations.GET_MEMORY_RECORD_HISTORY: services.memories.get_memory_record_history,
        _operations.OPERATE_MEMORY_RECORD: services.memories.operate_memory_record,
        _operations.RECALL_MEMORY: services.memories.recall_memory,
        _operations.GRAPH_MEMORY: services.memories.graph_memory,
        _operations.ERASE_MEMORY_RECORDS: services.memories.erase_memory_records,
        _operations.LIST_MEMORY_QUERIES: services.memories.list_memory_queries,
        _operations.DEFINE_MEMORY_QUERY: services.memories.define_memory_query,
        _operations.RUN_MEMORY_QUERY: services.memories.run_memory_query,
        _operations.FREE_MEMORY_QUERY: services.memories.free_memory_query,
        _operations.LIST_MEMORY_SNAPSHOTS: services.memories.list_memory_snapshots,
        _operations.CREATE_MEMORY_SNAPSHOT: services.memories.create_memory_snapshot,
        _operations.LIST_MEMORY_CONSOLIDATIONS: services.memories.list_memory_consolidations,
        _operations.START_MEMORY_CONSOLIDATION: services.memories.start_memory_consolidation,
        _operations.GET_MEMORY_CONSOLIDATION: services.memories.get_memory_consolidation,
        _operations.LIST_MEMORY_CONSOLIDATION_CHANGES: services.memories.list_memory_consolidation_changes,
        _operations.REVERT_MEMORY_CONSOLIDATION: services.memories.revert_memory_consolidation,
        _operations.LIST_HARNESS_MEMORIES: services.memories.list_harness_memories,
        _operations.SET_HARNESS_MEMORIES: services.memories.set_harness_memories,
        _operations.CREATE_RESPONSE: services.tasks.create_response,
        _operations.GET_RESPONSE: services.tasks.get_response,
        _operations.DELETE_RESPONSE: services.tasks.delete_response,
        _operations.GET_RESPONSE_INPUT_ITEMS: services.tasks.get_response_input_items,
        _operations.FOLLOW_HARNESS_EVENTS: services.tasks.follow_harness_events,
        _operations.CANCEL_RESPONSE: services.sessions.cancel_response,
        _operations.LIST_SESSIONS: services.sessions.list_sessions,
        _operations.GET_SESSION: services.sessions.get_session,
        _operations.DELETE_SESSION: services.sessions.delete_session,
        _operations.GET_SESSION_TURNS: services.sessions.get_session_turns,
        _operations.SHARE_SESSION: services.sessions.share_session,
        _operations.GET_SESSION_SHARE: services.sessions.get_session_share,
        _operations.REVOKE_SESSION_SHARE: services.sessions.revoke_session_share,
        _operations.CANCEL_SESSION: services.sessions.cancel_session,
        _operations.DELETE_TRACE: services.sessions.delete_trace,
        _operations.GET_SHARED_SESSION: services.sessions.get_shared_session,
        _operations.UPLOAD_FILE: services.files.upload_file,
        _operations.LIST_SESSION_FILES: services.files.list_session_files,
        _operations.DOWNLOAD_SESSION_ARCHIVE: services.files.download_session_archive,
        _operations.DOWNLOAD_FILE: services.files.download_file,
        _operations.PREVIEW_FILE: services.files.preview_file,
        _operations.DELETE_FILE: services.files.delete_file,
    }
    route = ApiRoute(
        _operations.API,
        handlers,
        authenticate=authenticate,
        default_version=default_version or _operations.API.default_version,
        features=features,
        limits=limits or RequestLimits(),
        keep_alive=keep_alive,
        before_body=before_body or {},
        error_body=error_body,
        backported=backported,
        multipart_reader=MultipartReader,
    )
    app = Starlette(routes=[route], lifespan=lifespan)
    route.answer_unmatched(app.router)
    return app


async def handle_error(request: Request, error: Exception) -> Response:
    """An exception handler for FastAPI or Starlette, which sends the error envelope.

    It knows `APIError`, `HTTPException` and FastAPI's `RequestValidationError`. Any other
    exception is logged, and gets a 500.
    """
    return host_routes.error_response(_operations.API, request, error)


async def negotiate_version(request: Request, response: Response) -> str:
    """A FastAPI dependency that gives the protocol version, and names it in the reply.

    A request that names none gets `app.state.uhp_default_version`, or else the API's default.
    """
    return host_routes.negotiate(_operations.API, request, response)


class EventStreamResponse(host_routes.BaseEventStreamResponse):
    """Sends models, dicts or `RecordedEvents` as server-sent events, from a route of yours.

    An event's field `event_id` is its id. A silent stream gets a comment every
    `keep_alive` seconds.
    """

    api = _operations.API


def include_in_openapi(
    app: openapi_merging.DocumentedApp, export: str | PathLike[str] | Mapping[str, Any]
) -> None:
    """List in a FastAPI app's `/docs` the operations of this package that it has mounted.

    `export` is the JSON file that `uhpkit spec export` wrote, or its contents.
    """
    openapi_merging.include(app, export, OPERATIONS)
