"""Sends a folder to an environment, and builds it."""

import os
import re
import tarfile
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypedDict, cast

from pydantic import ValidationError

from uhpkit._client.link import Link
from uhpkit._client.steps import Flow, Sleep, cleaning_up, offload
from uhpkit_api import _operations, errors, models
from uhpkit_api.client import Upload

# What a build makes for itself, and what other programs keep in a project.
LEFT_OUT = frozenset(
    (".git", ".venv", "node_modules", "__pycache__", ".DS_Store", ".uhpkit")
)
_SECRETS = re.compile(r"\.env(rc|\.(?!(example|sample|template|dist)$).+)?")
_POLL_SECONDS = 0.3


class PushOptions(TypedDict, total=False):
    name: str | None
    """The folder's own, unless given."""
    entry: str | None
    packages: Mapping[str, Sequence[str]] | None
    on_log: Callable[[str], object] | None
    """Is given each new part of the log."""


def _is_left_out(path: Path) -> bool:
    is_named = path.name in LEFT_OUT or bool(_SECRETS.fullmatch(path.name))
    # A virtual environment has any name, and works only where it was made.
    return is_named or os.path.isfile(path / "pyvenv.cfg")


def _packed(folder: str | os.PathLike[str]) -> BinaryIO:
    """A tar in a temporary file. It blocks."""
    if not Path(folder).is_dir():
        raise errors.ArgumentError(f"{os.fspath(folder)} is not a folder")

    root = Path(folder).resolve()

    def chosen(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        # Or a second hard link would be sent as a link, and dropped.
        archive.inodes.clear()  # type: ignore[attr-defined]
        path = member.name.partition("/")[2]
        return None if path and _is_left_out(root / path) else member

    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as archive:
            # Always wrapped, since the server takes one wrapping folder off.
            archive.add(root, "project", filter=chosen)
    except OSError as error:
        file.close()
        raise errors.ArgumentError(f"cannot pack {root}: {error}") from None
    file.seek(0)
    return cast(BinaryIO, file)


def _settings(
    folder: str | os.PathLike[str], options: PushOptions
) -> models.EnvironmentCreate:
    if unknown := options.keys() - PushOptions.__optional_keys__:
        raise errors.ArgumentError(f"a push has no option {min(unknown)!r}")
    given = {k: v for k, v in options.items() if v is not None and k != "on_log"}
    try:
        own = {"name": Path(os.path.abspath(folder)).name.lstrip("._- ")}
        return models.EnvironmentCreate.model_validate(own | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise errors.ArgumentError(f"{fault['loc'][0]}: {fault['msg']}") from None


def push(
    link: Link, folder: str | os.PathLike[str], options: PushOptions
) -> Flow[models.EnvironmentBuild]:
    body = yield from offload(partial(_settings, folder, options))

    def pack_and_push(files: ExitStack) -> Flow[models.EnvironmentBuild]:
        archive = yield from offload(partial(_packed, folder), abandon_on_cancel=True)
        files.enter_context(archive)
        return (yield from _push(link, archive, body, options.get("on_log")))

    return (yield from cleaning_up(pack_and_push))


def _push(
    link: Link,
    archive: BinaryIO,
    body: models.EnvironmentCreate,
    on_log: Callable[[str], object] | None,
) -> Flow[models.EnvironmentBuild]:
    say = on_log or (lambda text: None)
    yield from link.require("environments")
    which = {"environment_id": (yield from _configure(link, body))}
    upload = Upload(archive, media_type="application/gzip")
    imported = yield from link.call(
        _operations.IMPORT_ENVIRONMENT, **which, body=upload, replace=1
    )
    if imported.skipped:
        say(f"Left out, as links or special files: {imported.skipped}\n")
    build = yield from link.call(_operations.BUILD_ENVIRONMENT, **which)
    shown = ""
    while True:
        build = yield from link.call(
            _operations.GET_ENVIRONMENT_BUILD, **which, version=build.version
        )
        log, has_ended = build.log or "", build.status != "building"
        if not has_ended:
            log = log[: log.rfind("\n") + 1]  # A last character may be incomplete.
        # A log over its limit is rewritten as it grows, so its end has to wait.
        is_sequel = log.startswith(shown) or has_ended
        if is_sequel and (new := log[_shared_length(shown, log) :]):
            say(new)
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


def _configure(link: Link, body: models.EnvironmentCreate) -> Flow[str]:
    """The id of the environment with that name, which is made if there is none."""
    listed = yield from link.call(_operations.LIST_ENVIRONMENTS)
    named = (e for e in listed.environments if body.name in (e.name, e.slug))
    if not (old := next(named, None)):
        return (yield from link.call(_operations.CREATE_ENVIRONMENT, body=body)).id
    if old.status == "building":
        raise errors.EnvironmentBusyError("A build is running; push when it has ended.")
    if changes := body.model_dump(exclude={"name"}):
        # Another server's PUT may clear whatever it is not sent.
        kept: dict[str, Any] = old.model_dump(
            include={"name", "description", "entry", "runtime"}
        )
        declared = old.declared.model_dump() if old.declared else {}
        specs = {key: [each["spec"] for each in declared[key]] for key in declared}
        specs |= changes.pop("packages", {})
        whole = models.EnvironmentCreate.model_validate(
            kept | changes | {"packages": specs}
        )
        yield from link.call(
            _operations.UPDATE_ENVIRONMENT, environment_id=old.id, body=whole
        )
    return old.id
