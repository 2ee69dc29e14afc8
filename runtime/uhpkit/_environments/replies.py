"""Builds the protocol's objects from what is stored, and from what the machine has."""

import platform
from contextlib import suppress

from uhpkit._environments import mounts
from uhpkit._environments.config import EnvironmentConfig
from uhpkit._environments.packages import Manager, parse_spec
from uhpkit._environments.sandbox.toolchain import Toolchain
from uhpkit._environments.store import builds, sources
from uhpkit._util.json import loads
from uhpkit_api import models


def environment(overview: builds.EnvironmentOverview) -> models.Environment:
    """Describe an environment, with all of its builds."""
    row = overview.environment
    config = EnvironmentConfig.model_validate_json(row.config)
    versions = [_version(each) for each in overview.builds]
    return models.Environment(
        id=row.id,
        object="environment",
        name=config.name,
        slug=row.slug,
        description=config.description,
        entry=config.entry,
        status=row.status,
        mount=str(mounts.mount_point(row.slug)),
        version=row.active,
        latest_version=row.latest or None,
        files=models.EnvironmentSize(count=row.files, bytes=row.file_bytes),
        packages=_installed(overview.active_packages),
        declared=models.DeclaredPackages(
            pip=_declared(config, "pip"),
            npm=_declared(config, "npm"),
            apt=_declared(config, "apt"),
        ),
        runtime=models.EnvironmentRuntime(python=config.python),
        versions=versions,
        build=versions[-1] if versions else None,
        created_at=row.created_at,
        updated_at=row.updated_at,
    )


def build(environment_id: str, details: builds.BuildDetails) -> models.EnvironmentBuild:
    """Describe one build, with its log and its packages."""
    row = details.row
    return models.EnvironmentBuild(
        id=environment_id,
        object="environment.build",
        version=row.version,
        status=row.status,
        started_at=row.started_at,
        finished_at=row.finished_at,
        error=row.error,
        stage=row.stage,
        log=(details.log or b"").decode(errors="replace"),
        packages=_installed(details.packages),
        files=row.files,
        bytes=row.bytes,
    )


def file_totals(tree: list[sources.SourceEntry]) -> models.EnvironmentFileList:
    """Describe a source tree, without its entries."""
    return models.EnvironmentFileList(
        entries=[], count=sources.count_files(tree), bytes=sources.count_bytes(tree)
    )


def file_entry(entry: sources.SourceEntry) -> models.EnvironmentFileEntry:
    """Describe a file or a folder of a source tree."""
    return models.EnvironmentFileEntry(
        path=entry.path, dir=not entry.blob, bytes=entry.bytes, mtime=entry.modified_at
    )


def runtimes(tools: Toolchain) -> models.EnvironmentRuntimes:
    """Describe what this machine can build with."""
    release: dict[str, str] = {}
    with suppress(OSError):
        release = platform.freedesktop_os_release()
    return models.EnvironmentRuntimes(
        python=list(tools.pythons),
        node=[tools.node] if tools.node else [],
        os=models.OperatingSystem(
            name=release.get("ID", "linux"), version=release.get("VERSION_ID", "")
        ),
        apt=tools.has_apt,
    )


def _version(row: builds.BuildRow) -> models.EnvironmentVersion:
    version = models.EnvironmentVersion(
        version=row.version,
        status=row.status,
        started_at=row.started_at,
        finished_at=row.finished_at,
        error=row.error,
        files=row.files,
        bytes=row.bytes,
        packages=row.package_count,
    )
    # The schema has no `stage` here, but allows more fields, and clients may read it.
    return version.model_copy(update={"stage": row.stage})


def _installed(stored: bytes | None) -> list[models.EnvironmentPackage]:
    return [
        models.EnvironmentPackage(
            manager=each["manager"], name=each["name"], version=each.get("version")
        )
        for each in loads(stored or b"[]")
    ]


def _declared(
    config: EnvironmentConfig, manager: Manager
) -> list[models.DeclaredPackage]:
    texts = config.packages.get(manager, [])
    specs = [parse_spec(manager, text, manager) for text in texts]
    return [
        models.DeclaredPackage(spec=each.text, name=each.name, version=each.version)
        for each in specs
    ]
