import asyncio
from typing import Any

from uhpkit._environments import lookups, mounts, names, removal, toolchain
from uhpkit._http.context import AppContext
from uhpkit._http.services.sources import Sources
from uhpkit._store import builds, environments
from uhpkit._util.json import dumps, loads
from uhpkit_api import errors, models
from uhpkit_api.server import Call, EnvironmentsApi

_MAX_SPECS = 500
_MAX_TEXT_LENGTH = 4000
_LOOKUPS_AT_ONCE = 4


class EnvironmentsService(Sources, EnvironmentsApi):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._lookups = asyncio.Semaphore(_LOOKUPS_AT_ONCE)

    async def list_environments(self, call: Call) -> models.EnvironmentList:
        found = await self._database.read(builds.overviews, call.principal)
        return models.EnvironmentList(environments=list(map(_environment, found)))

    async def get_environment(
        self, call: Call, *, environment_id: str
    ) -> models.Environment:
        found = await self._database.read(
            builds.overview, call.principal, environment_id
        )
        return _environment(found)

    async def create_environment(
        self, call: Call, *, body: models.EnvironmentCreate
    ) -> models.Environment:
        slug, config = names.slug(body.name), await _config(body, None)
        created = await self._database.write(
            environments.create, call.principal, slug, config, self._limits.allowance
        )
        return await self.get_environment(call, environment_id=created)

    async def update_environment(
        self, call: Call, *, environment_id: str, body: models.EnvironmentCreate
    ) -> models.Environment:
        row = await self.owned(call, environment_id=environment_id)
        names.slug(body.name)
        config = await _config(body, row.config)
        await self._database.write(
            environments.configure,
            call.principal,
            row.id,
            config,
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
        if manager not in (offered := list(filter(tools.has, names.MANAGERS))):
            raise names.invalid("manager", f"must be one of {offered}", 400)  # GAP-8
        wanted = names.spec(manager, spec, "spec")
        async with self._lookups:
            found = await lookups.look_up(
                self._components.builds.builder.workshops, manager, wanted
            )
        asked = {"manager": manager, "name": wanted.name, "spec": wanted.spec}
        return models.EnvironmentPackageCheck.model_validate(
            {"object": "environment.package", **asked, **found}
        )

    async def build_environment(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentBuild:
        key = await self._components.submit_build(call.principal, environment_id)
        return await self.get_environment_build(call, **key._asdict())

    async def get_environment_build(
        self, call: Call, *, environment_id: str, version: int
    ) -> models.EnvironmentBuild:
        key = builds.BuildKey(environment_id, version)
        if not (found := await self._database.read(builds.record, call.principal, key)):
            raise errors.EnvironmentNotFoundError(
                "The environment has no such build.", param="version"
            )
        return models.EnvironmentBuild.model_validate(
            _version(found.row)
            | {
                "id": environment_id,
                "object": "environment.build",
                "log": (found.log or b"").decode(errors="replace"),
                "packages": loads(found.packages or b"[]"),
            }
        )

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


def _requested(body: models.EnvironmentCreate) -> dict[str, Any]:
    """GAP-9: the specs by manager, under either key. A read has the second."""
    if body.packages:
        return body.packages.model_dump()
    declared = (body.model_extra or {}).get("declared", {})
    if not isinstance(declared, dict):
        raise names.invalid("declared", "must hold a list for each manager")
    return declared


def _specs(manager: str, given: object) -> list[str]:
    param = f"packages.{manager}"
    if not isinstance(given, list) or len(given) > _MAX_SPECS:
        raise names.invalid(param, f"must be a list of {_MAX_SPECS} specs at most")
    texts = (each.get("spec") if isinstance(each, dict) else each for each in given)
    return [
        names.spec(manager, text if isinstance(text, str) else "", f"{param}.{n}").spec
        for n, text in enumerate(texts)
    ]


async def _config(body: models.EnvironmentCreate, old: bytes | None) -> bytes:
    """What an update leaves out stays as it was, so that a rename loses nothing."""
    config = loads(old or b'{"description": "", "entry": "", "packages": {}}')
    config["name"] = body.name
    for key, text in (("description", body.description), ("entry", body.entry)):
        if len(text or "") > _MAX_TEXT_LENGTH:
            raise names.invalid(key, f"may be {_MAX_TEXT_LENGTH} characters at most")
        config[key] = config[key] if text is None else text
    tools = await asyncio.to_thread(toolchain.find)
    if body.packages or "declared" in (body.model_extra or {}):
        config["packages"] = {}
    for manager, given in _requested(body).items():
        if given and not (manager in names.MANAGERS and tools.has(manager)):
            problem = "cannot be installed, as this server lacks that manager"
            raise names.invalid(f"packages.{manager[:40]}", problem)
        if given:
            config["packages"][manager] = _specs(manager, given)
    if body.runtime:
        if (python := body.runtime.python) and python not in tools.pythons:
            raise names.invalid("runtime.python", f"must be one of {[*tools.pythons]}")
        config["runtime"] = {"python": python or ""}
    return dumps(config)


def _version(row: builds.BuildRow) -> dict[str, Any]:
    fields = row._asdict()
    fields["packages"] = fields.pop("package_count")
    return fields


def _environment(overview: builds.Overview) -> models.Environment:
    row, versions = overview.environment, list(map(_version, overview.builds))
    config = loads(row.config)
    idle = "ready" if row.active else "failed" if row.latest else "empty"  # ENV-9
    declared = {
        manager: [
            names.spec(manager, each, manager)._asdict()
            for each in config["packages"].get(manager, ())
        ]
        for manager in names.MANAGERS
    }
    return models.Environment.model_validate(
        {
            "id": row.id,
            "object": "environment",
            "runtime": {"python": ""},
            **config,
            "slug": row.slug,
            "status": "building" if row.is_building else idle,
            "mount": str(mounts.place(row.slug)),
            "version": row.active,
            "latestVersion": row.latest or None,
            "files": {"count": row.files, "bytes": row.file_bytes},
            "packages": loads(overview.active_packages or b"[]"),
            "declared": declared,
            "versions": versions,
            "build": versions[-1] if versions else None,
            "createdAt": row.created_at,
            "updatedAt": row.updated_at,
        }
    )
