import asyncio

from uhpkit._environments import lookups, removal, replies, validation
from uhpkit._environments.config import EnvironmentConfig
from uhpkit._environments.sandbox import toolchain
from uhpkit._environments.store import builds, environments
from uhpkit._http.context import AppContext
from uhpkit._http.services.sources import Sources
from uhpkit_api import errors, models
from uhpkit_api.server import Call, EnvironmentsApi

_LOOKUPS_AT_ONCE = 4


class EnvironmentsService(Sources, EnvironmentsApi):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._lookups = asyncio.Semaphore(_LOOKUPS_AT_ONCE)

    async def list_environments(self, call: Call) -> models.EnvironmentList:
        found = await self._database.read(builds.overviews, call.principal)
        return models.EnvironmentList(
            environments=list(map(replies.environment, found))
        )

    async def get_environment(
        self, call: Call, *, environment_id: str
    ) -> models.Environment:
        found = await self._database.read(
            builds.overview, call.principal, environment_id
        )
        return replies.environment(found)

    async def create_environment(
        self, call: Call, *, body: models.EnvironmentCreate
    ) -> models.Environment:
        slug = validation.slug_for(body.name)
        config = EnvironmentConfig(name=body.name)
        config.update(body, await asyncio.to_thread(toolchain.find))
        created = await self._database.write(
            environments.create,
            call.principal,
            slug,
            config.to_json(),
            self._limits.allowance,
        )
        return await self.get_environment(call, environment_id=created)

    async def update_environment(
        self, call: Call, *, environment_id: str, body: models.EnvironmentCreate
    ) -> models.Environment:
        row = await self.owned(call, environment_id=environment_id)
        validation.slug_for(body.name)
        config = EnvironmentConfig.model_validate_json(row.config)
        config.update(body, await asyncio.to_thread(toolchain.find))
        await self._database.write(
            environments.configure,
            call.principal,
            row.id,
            config.to_json(),
            self._limits.allowance,
        )
        return await self.get_environment(call, environment_id=row.id)

    async def delete_environment(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentDeleted:
        await removal.delete(self._resources, call.principal, environment_id)
        return models.EnvironmentDeleted(id=environment_id, deleted=True)

    async def list_environment_runtimes(self, call: Call) -> models.EnvironmentRuntimes:
        return (await asyncio.to_thread(toolchain.find)).described()

    async def check_environment_package(
        self, call: Call, *, manager: str, spec: str
    ) -> models.EnvironmentPackageCheck:
        tools = await asyncio.to_thread(toolchain.find)
        if manager not in tools.managers:  # GAP-8
            raise validation.invalid_field(
                "manager", f"must be one of {tools.managers}", 400
            )
        wanted = validation.parse_spec(manager, spec, "spec")
        async with self._lookups:
            return await lookups.look_up(
                self._components.builds.builder.workshops, manager, wanted
            )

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
        if not (found := await self._database.read(builds.record, call.principal, key)):
            raise errors.EnvironmentNotFoundError(
                "The environment has no such build.", param="version"
            )
        return replies.build(environment_id, found)

    async def list_environment_versions(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentVersionList:
        found = await self.get_environment(call, environment_id=environment_id)
        return models.EnvironmentVersionList(
            id=found.id, active=found.version, versions=found.versions
        )

    async def activate_environment_version(
        self, call: Call, *, environment_id: str, version: int
    ) -> models.Environment:
        key = builds.BuildKey(environment_id, version)
        await self._database.write(builds.activate, call.principal, key)
        return await self.get_environment(call, environment_id=environment_id)

    async def list_environment_harnesses(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentHarnessList:
        await self.owned(call, environment_id=environment_id)
        users = [
            models.EnvironmentHarness(id=row.id, name=config.name, base=row.base)
            for row, config, _ in await self._harnesses.every(call.principal)
            if config.environment == environment_id
        ]
        return models.EnvironmentHarnessList(id=environment_id, harnesses=users)
