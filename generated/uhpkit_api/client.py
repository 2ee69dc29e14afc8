# uhpkit generated this client.py. Do not edit it.
"""Every operation, for blocking and for asynchronous code."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Literal

from . import _operations, models
from ._support.api import Upload
from ._support.calling import AsyncBaseClient, AsyncByteStream, BaseClient, ByteStream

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

    def create_harness(self, body: models.HarnessCreate) -> models.Harness:
        """Configure a new harness on one of the bases."""
        return self._call(_operations.CREATE_HARNESS, body=body)

    def get_harness(self, harness_id: str) -> models.Harness:
        """Read one harness."""
        return self._call(_operations.GET_HARNESS, harness_id=harness_id)

    def update_harness(
        self, harness_id: str, body: models.HarnessCreate
    ) -> models.Harness:
        """Replace a harness's configuration. Its base cannot change."""
        return self._call(_operations.UPDATE_HARNESS, harness_id=harness_id, body=body)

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
        self, *, manager: Literal["pip", "npm", "apt"], spec: str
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


class AsyncClient(AsyncBaseClient):
    """Calls a server from asyncio. Streams and downloads are context managers."""

    _api = _operations.API

    async def get_discovery(self) -> models.Discovery:
        """Say which versions and capabilities the server has. Takes no token."""
        return await self._call(_operations.GET_DISCOVERY)

    async def list_harnesses(self) -> models.HarnessList:
        """List the caller's harnesses."""
        return await self._call(_operations.LIST_HARNESSES)

    async def create_harness(self, body: models.HarnessCreate) -> models.Harness:
        """Configure a new harness on one of the bases."""
        return await self._call(_operations.CREATE_HARNESS, body=body)

    async def get_harness(self, harness_id: str) -> models.Harness:
        """Read one harness."""
        return await self._call(_operations.GET_HARNESS, harness_id=harness_id)

    async def update_harness(
        self, harness_id: str, body: models.HarnessCreate
    ) -> models.Harness:
        """Replace a harness's configuration. Its base cannot change."""
        return await self._call(
            _operations.UPDATE_HARNESS, harness_id=harness_id, body=body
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
        self, *, manager: Literal["pip", "npm", "apt"], spec: str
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
