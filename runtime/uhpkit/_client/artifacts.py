"""Saves artifacts under names that cannot leave their folder or replace a file."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from uhpkit._client.link import Link
from uhpkit._client.steps import Flow, Save, cleaning_up, offload
from uhpkit._util.ids import container_of
from uhpkit_api import _operations, errors, models

_MAX_NAME_BYTES = 200
_MAX_DEPTH = 16
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?|\.git")


class _Artifact(NamedTuple):
    container_id: str
    file_id: str
    filename: str


def _cited(response: models.Response) -> Iterator[_Artifact]:
    # `download_url` is not used: it could send the token anywhere.
    for item in response.output:
        for part in item.content if item.type == "message" else ():
            for each in part.annotations or ():
                if each.container_id and each.file_id:
                    name = each.filename or each.file_id
                    yield _Artifact(each.container_id, each.file_id, name)


def save_all(
    link: Link, source: models.Response | str, folder: Path
) -> Flow[list[Path]]:
    if isinstance(source, str) and source.startswith("resp_"):  # VER-8
        source = yield from link.call(_operations.GET_RESPONSE, response_id=source)
    if isinstance(source, str):
        yield from link.require("files_output")
        listing = yield from link.call(
            _operations.LIST_SESSION_FILES, session_id=source
        )
        found = [
            _Artifact(each.container_id or container_of(source), each.id, each.filename)
            for each in listing.files
        ]
    else:
        yield from link.negotiate()
        found = list(dict.fromkeys(_cited(source)))
    saved = []
    for artifact in found:
        try:
            saving = partial(_save, link, artifact, folder)
            saved.append((yield from cleaning_up(saving)))
        except OSError as error:
            where = error.filename or folder
            raise errors.UHPError(f"cannot save {where}: {error.strerror}") from error
    return saved


def _save(link: Link, artifact: _Artifact, folder: Path, undo: ExitStack) -> Flow[Path]:
    """Download one artifact. `undo` is left with what removes an unfinished file."""

    def create() -> tuple[Path, BinaryIO]:
        path, file = _create(folder, artifact.filename)
        undo.callback(path.unlink)
        return path, undo.enter_context(file)

    path, file = yield from offload(create)
    arguments = {"container_id": artifact.container_id, "file_id": artifact.file_id}

    def empty() -> None:
        file.seek(0)
        file.truncate()

    def attempt() -> Flow[None]:
        yield from offload(empty)
        yield Save(_operations.DOWNLOAD_FILE, arguments, file)

    yield from link.policy.persist(attempt)
    yield from offload(file.close)
    undo.pop_all()
    return path


def _plain(segment: str) -> str:
    """A name that means the same on every system."""
    shown = "".join(
        c if c.isprintable() and c not in '<>:"|?*' else "_" for c in segment
    )
    if len(shown.encode()) > _MAX_NAME_BYTES:
        start = shown.encode()[: _MAX_NAME_BYTES - 50].decode(errors="ignore")
        shown = start + Path(shown).suffix[:10]
    shown = shown.rstrip(". ")
    return f"_{shown}" if _RESERVED.fullmatch(shown) else shown


def _candidates(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))


def _create(folder: Path, filename: str) -> tuple[Path, BinaryIO]:
    segments = filter(None, map(_plain, re.split(r"[/\\]", filename)))
    *parents, name = list(segments)[-_MAX_DEPTH:] or ["file"]
    folder.mkdir(parents=True, exist_ok=True)
    for parent in parents:
        folder = next(
            each
            for each in _candidates(folder / parent)
            if not os.path.lexists(each) or (each.is_dir() and not each.is_symlink())
        )
        folder.mkdir(exist_ok=True)
    path = next(p for p in _candidates(folder / name) if not os.path.lexists(p))
    return path, path.open("xb")
