"""Answers the requests of the Environments chapter."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from uhpkit._environments import lookups, removal, replies
from uhpkit._environments.config import EnvironmentConfig
from uhpkit._environments.packages import parse_spec
from uhpkit._environments.sandbox import toolchain
from uhpkit._environments.source import git
from uhpkit._environments.source.tree import Precondition, SourceTree
from uhpkit._environments.store import builds, environments, sources
from uhpkit._environments.validation import check_path, invalid_field, slug_for
from uhpkit._harnesses.configured import ConfiguredHarness
from uhpkit._http import downloads, json_lists
from uhpkit._http.context import AppContext, Service
from uhpkit._store.database import StorageFailed
from uhpkit._util import threads
from uhpkit_api import errors, models
from uhpkit_api.server import Call, Download, EnvironmentsApi, Upload

_LOOKUPS_AT_ONCE = 4
_READ_ATTEMPTS = 5
# One may list hundreds of packages, and each of those is parsed.
_BYTES_PER_ENVIRONMENT = 128 * 1024


class EnvironmentsService(Service, EnvironmentsApi):
    """Environments, their source files, their builds, and package lookups."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._lookups = asyncio.Semaphore(_LOOKUPS_AT_ONCE)
        self._settings = context.settings

    async def require_owned(
        self, call: Call, *, environment_id: str
    ) -> environments.EnvironmentRow:
        """Return the caller's environment, or refuse the request."""
        return await self._database.read(
            environments.get, call.principal, environment_id
        )

    async def list_environments(self, call: Call) -> json_lists.Reply:
        found = await self._database.read_large(builds.overviews, call.principal)
        return await json_lists.of_rows(
            models.EnvironmentList(environments=[]),
            "environments",
            found,
            replies.environment,
            size=len(found) * _BYTES_PER_ENVIRONMENT,
        )

    async def get_environment(
        self, call: Call, *, environment_id: str
    ) -> models.Environment:
        overview = await self._database.read_large(
            builds.overview, call.principal, environment_id
        )
        return await threads.run_computation(replies.environment, overview)

    async def create_environment(
        self, call: Call, *, body: models.EnvironmentCreate
    ) -> models.Environment:
        slug = slug_for(body.name)
        config = EnvironmentConfig(name=body.name)
        tools = await threads.run_step(toolchain.find)
        await threads.run_computation(config.update, body, tools)
        allowance = self._settings.allowance_of(call.principal)
        environment_id = await self._database.write(
            environments.create, call.principal, slug, config.to_json(), allowance
        )
        return await self.get_environment(call, environment_id=environment_id)

    async def update_environment(
        self, call: Call, *, environment_id: str, body: models.EnvironmentCreate
    ) -> models.Environment:
        row = await self.require_owned(call, environment_id=environment_id)
        slug_for(body.name)  # Only to check the name, as a slug never changes.
        config = EnvironmentConfig.model_validate_json(row.config)
        tools = await threads.run_step(toolchain.find)
        await threads.run_computation(config.update, body, tools)
        stored = config.to_json()
        allowance = self._settings.allowance_of(call.principal)
        await self._database.write(
            environments.configure, call.principal, row.id, stored, allowance
        )
        return await self.get_environment(call, environment_id=row.id)

    async def delete_environment(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentDeleted:
        await removal.delete(self._resources, call.principal, environment_id)
        return models.EnvironmentDeleted(id=environment_id, deleted=True)

    async def list_environment_harnesses(
        self, call: Call, *, environment_id: str
    ) -> json_lists.Reply:
        await self.require_owned(call, environment_id=environment_id)

        def encode(page: Iterable[ConfiguredHarness]) -> bytes:
            return json_lists.encode(
                models.EnvironmentHarness(id=row.id, name=config.name, base=row.base)
                for row, config, *_ in page
                if config.environment == environment_id
            )

        return await json_lists.of_pages(
            models.EnvironmentHarnessList(id=environment_id, harnesses=[]),
            "harnesses",
            self._harnesses.map_pages(call.principal, encode),
        )

    # Source files

    async def list_environment_files(
        self, call: Call, *, environment_id: str
    ) -> json_lists.Reply:
        read = self._database.read_large
        tree = await read(sources.tree, call.principal, environment_id)
        totals = await threads.run_computation(replies.file_totals, tree)
        return await json_lists.of_rows(totals, "entries", tree, replies.file_entry)

    async def get_environment_file(
        self, call: Call, *, environment_id: str, path: str
    ) -> Download:
        await self.require_owned(call, environment_id=environment_id)
        path = check_path(path)
        folder = self._resources.folder.blobs(environment_id)
        for _ in range(_READ_ATTEMPTS):
            entry = await self._database.read(
                sources.get, call.principal, environment_id, path
            )
            if not entry.blob:
                raise invalid_field("path", "is a folder")
            with suppress(FileNotFoundError):  # It was replaced just now.
                return downloads.of_file(folder / entry.blob, path, entry.bytes)
        raise StorageFailed

    async def put_environment_file(
        self, call: Call, *, environment_id: str, path: str, body: Upload
    ) -> models.EnvironmentFileWritten:
        tree = SourceTree(self._resources, call.principal, environment_id)
        entry = await tree.put_file(check_path(path), body.file, _precondition(call))
        call.reply_headers["etag"] = _etag(entry)
        return models.EnvironmentFileWritten(
            path=entry.path, bytes=entry.bytes, dir=False
        )

    async def make_environment_directory(
        self,
        call: Call,
        *,
        environment_id: str,
        body: models.EnvironmentDirectoryCreate,
    ) -> models.EnvironmentDirectory:
        path = check_path(body.path)
        await SourceTree(self._resources, call.principal, environment_id).make_folder(
            path
        )
        return models.EnvironmentDirectory(path=path, dir=True)

    async def delete_environment_file(
        self, call: Call, *, environment_id: str, path: str
    ) -> models.EnvironmentFileDeleted:
        await self.require_owned(call, environment_id=environment_id)
        path = check_path(path)
        tree = SourceTree(self._resources, call.principal, environment_id)
        await tree.delete(path, _precondition(call))
        return models.EnvironmentFileDeleted(path=path, deleted=True)

    async def import_environment(
        self,
        call: Call,
        *,
        environment_id: str,
        body: models.EnvironmentImport | Upload,
        replace: int = 0,
    ) -> models.EnvironmentImportResult:
        tree = SourceTree(self._resources, call.principal, environment_id)
        if isinstance(body, Upload):
            return await tree.import_archive(body.file, replace=bool(replace))
        if not body.git:
            raise invalid_field("git", "is needed, unless the body is a zip or a tar")
        limits = self._settings.limits_of(call.principal)
        sandboxes = self._components.builds.builder.sandboxes.within(limits)
        fetching = git.fetch_tar(self._resources, sandboxes, body.git, tree.limits)
        async with fetching as tar:
            return await tree.import_archive(tar, replace=bool(replace) or body.replace)

    # Builds

    async def build_environment(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentBuild:
        key = await self._components.submit_build(call.principal, environment_id)
        return await self.get_environment_build(
            call, environment_id=environment_id, version=key.version
        )

    async def get_environment_build(
        self, call: Call, *, environment_id: str, version: int
    ) -> models.EnvironmentBuild:
        key = builds.BuildKey(environment_id, version)
        details = await self._database.read(builds.find, call.principal, key)
        if not details:
            raise errors.EnvironmentNotFoundError(
                "The environment has no such build.", param="version"
            )
        return await threads.run_computation(replies.build, environment_id, details)

    async def list_environment_versions(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentVersionList:
        environment = await self.get_environment(call, environment_id=environment_id)
        return models.EnvironmentVersionList(
            id=environment.id, active=environment.version, versions=environment.versions
        )

    async def activate_environment_version(
        self, call: Call, *, environment_id: str, version: int
    ) -> models.Environment:
        key = builds.BuildKey(environment_id, version)
        await self._database.write(builds.activate, call.principal, key)
        return await self.get_environment(call, environment_id=environment_id)

    # What the server can install

    async def list_environment_runtimes(self, call: Call) -> models.EnvironmentRuntimes:
        return replies.runtimes(await threads.run_step(toolchain.find))

    async def check_environment_package(
        self, call: Call, *, manager: str, spec: str
    ) -> models.EnvironmentPackageCheck:
        offered = (await threads.run_step(toolchain.find)).managers
        if manager not in offered:  # GAP-8
            raise invalid_field("manager", f"must be one of {offered}", status=400)
        wanted = parse_spec(manager, spec, "spec")
        limits = self._settings.limits_of(call.principal)
        sandboxes = self._components.builds.builder.sandboxes.within(limits)
        async with self._lookups:
            return await lookups.look_up(sandboxes, manager, wanted)


def _etag(entry: sources.SourceEntry) -> str:
    # A folder has no tag that a caller could know, so only `*` matches it.
    return downloads.etag(entry.blob) if entry.blob else 'W/"folder"'


def _precondition(call: Call) -> Precondition:
    return lambda entry: call.check_preconditions(_etag(entry) if entry else None)
