"""Saves artifacts under names that cannot leave their folder or replace a file."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.steps import DownloadFile, Flow, offload, with_cleanup
from uhpkit._util.ids import container_of
from uhpkit_api import errors, models
from uhpkit_api._operations import DOWNLOAD_FILE, GET_RESPONSE, LIST_SESSION_FILES

_MAX_NAME_BYTES = 200
_MAX_DEPTH = 16
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?|\.git")


class _ArtifactRef(NamedTuple):
    container_id: str
    file_id: str
    filename: str


def cited_artifacts(response: models.Response) -> Iterator[_ArtifactRef]:
    """The files that a response says its task made."""
    # `download_url` is not used: it could send the token anywhere.
    for item in response.output:
        if item.type != "message":
            continue
        for part in item.content:
            for each in part.annotations or ():
                if each.container_id and each.file_id:
                    name = each.filename or each.file_id
                    yield _ArtifactRef(each.container_id, each.file_id, name)


def _find_artifacts(
    server: RemoteServer, source: models.Response | str
) -> Flow[list[_ArtifactRef]]:
    if isinstance(source, str) and source.startswith("resp_"):  # VER-8
        source = yield from server.call(GET_RESPONSE, response_id=source)
    if not isinstance(source, str):
        yield from server.negotiate()
        return list(dict.fromkeys(cited_artifacts(source)))
    yield from server.require("files_output")
    listing = yield from server.call(LIST_SESSION_FILES, session_id=source)
    return [
        _ArtifactRef(each.container_id or container_of(source), each.id, each.filename)
        for each in listing.files
    ]


def save(
    server: RemoteServer, source: models.Response | str, folder: Path
) -> Flow[list[Path]]:
    """Download the artifacts of a response or a session, and return their paths."""
    saved = []
    for artifact in (yield from _find_artifacts(server, source)):
        try:
            path = yield from with_cleanup(partial(_download, server, artifact, folder))
            saved.append(path)
        except OSError as error:
            where = error.filename or folder
            raise errors.UHPError(f"cannot save {where}: {error.strerror}") from error
    return saved


def _download(
    server: RemoteServer, artifact: _ArtifactRef, folder: Path, cleanup: ExitStack
) -> Flow[Path]:
    """Download one artifact. If that fails, `cleanup` removes the unfinished file."""

    def create() -> tuple[Path, BinaryIO]:
        path, file = _create_file(folder, artifact.filename)
        cleanup.callback(path.unlink)
        return path, cleanup.enter_context(file)

    path, file = yield from offload(create)
    arguments = {"container_id": artifact.container_id, "file_id": artifact.file_id}

    def attempt() -> Flow[None]:
        yield from offload(partial(file.seek, 0))
        yield from offload(file.truncate)
        yield DownloadFile(DOWNLOAD_FILE, arguments, file)

    yield from server.retry_policy.run(attempt)
    yield from offload(file.close)
    cleanup.pop_all()
    return path


def _portable_name(segment: str) -> str:
    """The nearest file name that means the same on every system."""
    name = "".join(
        c if c.isprintable() and c not in '<>:"|?*' else "_" for c in segment
    )
    if len(name.encode()) > _MAX_NAME_BYTES:
        start = name.encode()[: _MAX_NAME_BYTES - 50].decode(errors="ignore")
        name = start + Path(name).suffix[:10]
    name = name.rstrip(". ")
    return f"_{name}" if _RESERVED.fullmatch(name) else name


def _numbered_paths(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))


def _create_file(folder: Path, filename: str) -> tuple[Path, BinaryIO]:
    """Create a new file below `folder`, numbering any name that is taken."""
    segments = filter(None, map(_portable_name, re.split(r"[/\\]", filename)))
    *parents, name = list(segments)[-_MAX_DEPTH:] or ["file"]
    folder.mkdir(parents=True, exist_ok=True)
    for parent in parents:
        folder = next(
            each
            for each in _numbered_paths(folder / parent)
            if not os.path.lexists(each) or (each.is_dir() and not each.is_symlink())
        )
        folder.mkdir(exist_ok=True)
    path = next(p for p in _numbered_paths(folder / name) if not os.path.lexists(p))
    return path, path.open("xb")
