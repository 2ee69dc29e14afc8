# uhpkit generated this server.py. Do not edit it.
"""An interface for each group of operations, and the app that serves them."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from starlette.applications import Starlette
from starlette.types import Lifespan

from . import _operations, errors, models
from ._support.api import Operation, Upload
from ._support.decoding import RequestLimits
from ._support.replying import Download, RecordedEvents, RecordedJson
from ._support.serving import (
    ApiRoute,
    Authenticate,
    Call,
    Handler,
    not_served,
    unimplemented,
)

__all__ = [
    "OPERATIONS",
    "Call",
    "DiscoveryApi",
    "Download",
    "EnvironmentsApi",
    "FilesApi",
    "HarnessesApi",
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
    "UnimplementedPlugins",
    "UnimplementedSessions",
    "UnimplementedTasks",
    "Upload",
    "create_app",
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
        self, call: Call, *, body: models.HarnessCreate
    ) -> models.Harness:
        """Configure a new harness on one of the bases."""

    @abstractmethod
    async def get_harness(self, call: Call, *, harness_id: str) -> models.Harness:
        """Read one harness."""

    @abstractmethod
    async def update_harness(
        self, call: Call, *, harness_id: str, body: models.HarnessCreate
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
        self, call: Call, *, body: models.HarnessCreate
    ) -> models.Harness:
        raise not_served("createHarness")

    @unimplemented
    async def get_harness(self, call: Call, *, harness_id: str) -> models.Harness:
        raise not_served("getHarness")

    @unimplemented
    async def update_harness(
        self, call: Call, *, harness_id: str, body: models.HarnessCreate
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
        self, call: Call, *, manager: Literal["pip", "npm", "apt"], spec: str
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
        self, call: Call, *, manager: Literal["pip", "npm", "apt"], spec: str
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


@dataclass(frozen=True, kw_only=True)
class Services:
    """The implementation of each group. One that is left out is unimplemented."""

    discovery: DiscoveryApi = field(default_factory=UnimplementedDiscovery)
    harnesses: HarnessesApi = field(default_factory=UnimplementedHarnesses)
    plugins: PluginsApi = field(default_factory=UnimplementedPlugins)
    environments: EnvironmentsApi = field(default_factory=UnimplementedEnvironments)
    tasks: TasksApi = field(default_factory=UnimplementedTasks)
    sessions: SessionsApi = field(default_factory=UnimplementedSessions)
    files: FilesApi = field(default_factory=UnimplementedFiles)


def create_app(
    services: Services,
    *,
    authenticate: Authenticate | None = None,
    default_version: str | None = None,
    features: Collection[str] = (),
    limits: RequestLimits | None = None,
    keep_alive: float = 15,
    lifespan: Lifespan[Starlette] | None = None,
) -> Starlette:
    """An ASGI app that serves `services`.

    A capability is reported once its operations are implemented. `features` names
    those that work but have no operation of their own. A silent event stream gets a
    comment every `keep_alive` seconds.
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
    }
    route = ApiRoute(
        _operations.API,
        handlers,
        authenticate=authenticate,
        default_version=default_version or _operations.API.default_version,
        features=features,
        limits=limits or RequestLimits(),
        keep_alive=keep_alive,
    )
    return Starlette(routes=[route], lifespan=lifespan)
