"""Sends a folder to an environment, and builds it."""

import os
import tarfile
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypedDict, cast

from pydantic import ValidationError

from uhpkit._client import failures
from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.steps import Flow, Sleep, offload, with_cleanup
from uhpkit._util import likely_secrets
from uhpkit._util.screening import Screening, gitignore_of, log_warning
from uhpkit._util.virtual_environments import VIRTUAL_ENVIRONMENT_MARKS
from uhpkit_api import errors, models
from uhpkit_api._operations import (
    BUILD_ENVIRONMENT,
    CREATE_ENVIRONMENT,
    GET_ENVIRONMENT_BUILD,
    IMPORT_ENVIRONMENT,
    LIST_ENVIRONMENTS,
    UPDATE_ENVIRONMENT,
)
from uhpkit_api.client import Upload

# What a build makes for itself, and what other programs keep in a project.
_LEFT_OUT = frozenset((".git", "node_modules", "__pycache__", ".DS_Store", ".uhpkit"))
_POLL_SECONDS = 0.3


class PushOptions(TypedDict, total=False):
    """The keyword options of `push_environment`."""

    name: str | None
    """The environment's name. The default is the folder's."""
    entry: str | None
    packages: Mapping[str, Sequence[str]] | None
    on_log: Callable[[str], object] | None
    """Called with each new part of the build's log."""
    on_warning: Callable[[str], object] | None
    """Told of private files and likely secrets. The default is the log `uhpkit`."""
    gitignore: bool
    """Whether to leave out what git ignores."""


def _pack(
    folder: str | os.PathLike[str], gitignore: bool
) -> tuple[BinaryIO, list[str]]:
    """Write a folder as a tar to a temporary file, and return it with warnings. This blocks."""
    if not Path(folder).is_dir():
        raise errors.ArgumentError(f"{os.fspath(folder)} is not a folder")

    root = Path(folder).resolve()
    screening = Screening(gitignore_of(root), gitignore=gitignore)

    def keep(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        # Or a second hard link would be sent as a link, and dropped.
        archive.inodes.clear()  # type: ignore[attr-defined]
        path = member.name.partition("/")[2]
        if not path:
            return member
        # A virtual environment has any name, and works only where it was made.
        is_virtual = any(
            os.path.exists(root / path / name) for name in VIRTUAL_ENVIRONMENT_MARKS
        )
        if (root / path).name in _LEFT_OUT or not screening.keeps(
            path, is_folder=member.isdir(), is_private=is_virtual
        ):
            return None
        if member.isfile() and member.size <= likely_secrets.MAX_BYTES:
            screening.scan(path, (root / path).read_bytes())
        return member

    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as archive:
            # Always wrapped, since the server takes one wrapping folder off.
            archive.add(root, "project", filter=keep)
    except OSError as error:
        file.close()
        raise errors.ArgumentError(f"cannot pack {root}: {error}") from None
    file.seek(0)
    return cast(BinaryIO, file), list(screening.warnings())


def _settings(
    folder: str | os.PathLike[str], options: PushOptions
) -> models.EnvironmentCreate:
    unknown = options.keys() - PushOptions.__optional_keys__
    if unknown:
        raise errors.ArgumentError(f"a push has no option {min(unknown)!r}")
    given = {
        k: v
        for k, v in options.items()
        if v is not None and k not in ("on_log", "on_warning", "gitignore")
    }
    try:
        defaults = {"name": Path(os.path.abspath(folder)).name.lstrip("._- ")}
        return models.EnvironmentCreate.model_validate(defaults | given)
    except ValidationError as error:
        raise failures.invalid_argument(error) from None


def push(
    server: RemoteServer, folder: str | os.PathLike[str], options: PushOptions
) -> Flow[models.EnvironmentBuild]:
    """Replace an environment's source with a folder, and build it to the end."""
    body = yield from offload(partial(_settings, folder, options))
    on_log = options.get("on_log") or (lambda text: None)

    def import_folder(cleanup: ExitStack) -> Flow[str]:
        pack = partial(_pack, folder, options.get("gitignore", False))
        archive, warnings = yield from offload(pack, abandon_on_cancel=True)
        upload = Upload(cleanup.enter_context(archive), media_type="application/gzip")
        for warning in warnings:
            (options.get("on_warning") or log_warning)(warning)
        yield from server.require("environments")
        environment_id = yield from _create_or_update(server, body)
        imported = yield from server.call(
            IMPORT_ENVIRONMENT,
            environment_id=environment_id,
            body=upload,
            replace=1,
        )
        if imported.skipped:
            on_log(f"Left out, as links or special files: {imported.skipped}\n")
        return environment_id

    environment_id = yield from with_cleanup(import_folder)
    build = yield from server.call(BUILD_ENVIRONMENT, environment_id=environment_id)
    return (yield from follow_build(server, environment_id, build.version, on_log))


def follow_build(
    server: RemoteServer,
    environment_id: str,
    version: int,
    on_log: Callable[[str], object] | None,
) -> Flow[models.EnvironmentBuild]:
    """Pass a build's log on until the build ends, and return it."""
    shown = ""
    while True:
        build = yield from server.call(
            GET_ENVIRONMENT_BUILD, environment_id=environment_id, version=version
        )
        has_ended = build.status != "building"
        log = build.log or ""
        if not has_ended:
            log = log[: log.rfind("\n") + 1]  # A last character may be incomplete.
        # A log over its limit is rewritten as it grows, so its end has to wait.
        if has_ended or log.startswith(shown):
            unseen = log[_shared_length(shown, log) :]
            if unseen and on_log:
                on_log(unseen)
                shown = log
        if has_ended:
            return build
        yield Sleep(_POLL_SECONDS)


def _shared_length(shown: str, log: str) -> int:
    """How many characters at the start of a log have been shown as they now are."""
    if log.startswith(shown):
        return len(shown)
    pairs = enumerate(zip(shown, log, strict=False))
    return next((index for index, (old, new) in pairs if old != new), len(log))


def _create_or_update(
    server: RemoteServer, body: models.EnvironmentCreate
) -> Flow[str]:
    """Give the environment of that name these settings, and return its id."""
    listed = yield from server.call(LIST_ENVIRONMENTS)
    named = (e for e in listed.environments if body.name in (e.name, e.slug))
    old = next(named, None)
    if not old:
        return (yield from server.call(CREATE_ENVIRONMENT, body=body)).id
    if old.status == "building":
        raise errors.EnvironmentBusyError("A build is running; push when it has ended.")
    changes = body.model_dump(exclude={"name"})
    if changes:
        body = _with_changes(old, changes)
        yield from server.call(UPDATE_ENVIRONMENT, environment_id=old.id, body=body)
    return old.id


def _with_changes(
    old: models.Environment, changes: dict[str, Any]
) -> models.EnvironmentCreate:
    """All of an environment's settings, as a server's PUT may clear what is not sent."""
    kept = old.model_dump(include={"name", "description", "entry", "runtime"})
    declared = old.declared.model_dump() if old.declared else {}
    specs = {key: [each["spec"] for each in declared[key]] for key in declared}
    specs |= changes.get("packages", {})
    return models.EnvironmentCreate.model_validate(kept | changes | {"packages": specs})
