"""Streams a zip or a tar into blobs (ENV-6). No member's name ever reaches the disk."""

import posixpath
import stat
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Literal, NamedTuple

from uhpkit._environments import validation
from uhpkit._environments.source.blobs import StagedBlobs
from uhpkit._environments.store.sources import SourceEntry, SourceLimits, parents
from uhpkit._util import archives, bundles
from uhpkit_api import errors

_ZIP_INDEX_BYTES_PER_MEMBER = 256
_READ_AHEAD_BYTES = 1024 * 1024


class _Member(NamedTuple):
    name: str
    kind: Literal["file", "folder", "other"]
    size: int
    mode: int
    open: Callable[[], IO[bytes] | None]


class StagedEntries(NamedTuple):
    entries: list[SourceEntry]
    skipped: int


def unpack(
    archive: IO[bytes], staging: StagedBlobs, limits: SourceLimits
) -> StagedEntries:
    entries: dict[str, SourceEntry] = {}
    size = skipped = 0
    try:
        for count, member in enumerate(_members(archive, limits)):
            size += member.size
            limits.check(max(count, len(entries) - 1), size)  # A wrapper is no entry.
            if (path := _landing_place(member)) is None:
                skipped += 1
            elif path != ".":
                _place(entries, path, member, staging)
    except archives.DAMAGE_ERRORS as error:
        cause = str(error).rstrip(".")[:300]
        raise errors.EnvironmentInvalidError(
            f"The archive cannot be imported: {cause}."
        ) from None
    return StagedEntries(_unwrapped(list(entries.values())), skipped)


def _members(archive: IO[bytes], limits: SourceLimits) -> Iterator[_Member]:
    if tar := archives.open_tar(archive):
        return _in_tar(tar)
    if (index_bytes := archives.zip_index_bytes(archive)) is None:
        raise ValueError("it is neither a whole zip nor a tar (plain, gz, bz2 or xz)")
    if index_bytes > _READ_AHEAD_BYTES + limits.entries * _ZIP_INDEX_BYTES_PER_MEMBER:
        limits.check(limits.entries + 1, 0)
    return _in_zip(archive, limits)


def _in_tar(tar: tarfile.TarFile) -> Iterator[_Member]:
    while info := tar.next():
        tar.members.clear()  # type: ignore[attr-defined]  # It would keep them all.
        if info.size < 0:
            raise ValueError("a member has a negative size")
        content = partial(tar.extractfile, info)
        if info.isdir() or info.isfile():
            kind: Literal["file", "folder"] = "file" if info.isfile() else "folder"
            yield _Member(info.name, kind, info.size, info.mode, content)
        else:
            yield _Member(info.name, "other", info.size, 0, content)
    # tarfile takes a cut or a damaged header for the end, and checks no checksum.
    tar.fileobj.seek(tar.offset)
    if not (rest := tar.fileobj.read(_READ_AHEAD_BYTES)) or any(rest[:512]):
        raise ValueError("it is cut short or damaged")


def _in_zip(file: IO[bytes], limits: SourceLimits) -> Iterator[_Member]:
    with archives.open_zip(file) as archive:
        members = archive.infolist()
        limits.check(len(members) - 1, sum(each.file_size for each in members))
        for info in members:
            archives.check_method(info)
            if info.flag_bits & 1:
                raise ValueError("it is encrypted")
            mode, content = info.external_attr >> 16, partial(archive.open, info)
            if stat.S_IFMT(mode) not in (0, stat.S_IFREG, stat.S_IFDIR):
                yield _Member(info.filename, "other", 0, 0, content)
            elif info.filename.endswith(("/", "\\")) or stat.S_ISDIR(mode):
                yield _Member(info.filename, "folder", 0, 0, content)
            else:
                yield _Member(info.filename, "file", info.file_size, mode, content)


def _landing_place(member: _Member) -> str | None:
    name = member.name.replace("\\", "/")
    segments = name.split("/")
    # macOS adds these, and they would hide that one folder wraps the rest.
    last = segments[-1]
    is_litter = segments[0] == "__MACOSX" or last == ".DS_Store" or last[:2] == "._"
    if member.kind == "other" or bundles.escapes(name) or is_litter:
        return None
    if (path := posixpath.normpath(name)) == ".":
        return path
    if path.count("/") > validation.MAX_DEPTH:
        raise ValueError(
            f"it nests deeper than the limit of {validation.MAX_DEPTH} folders"
        )
    try:
        return bundles.check_path(path.encode().decode())
    except UnicodeError:
        raise ValueError(f"the name {path[:100]!a} is not UTF-8") from None
    except bundles.BundleError as error:
        raise ValueError(error) from None


def _place(
    entries: dict[str, SourceEntry], path: str, member: _Member, staging: StagedBlobs
) -> None:
    folders = [*parents(path), *[path] * (member.kind == "folder")]
    clashes = [up for up in folders if entries.setdefault(up, SourceEntry(up)).blob]
    if member.kind == "file" and path in entries and not entries[path].blob:
        clashes.append(path)
    if clashes:
        raise ValueError(f"{clashes[0]!r} is both a file and a folder")
    if member.kind == "file" and (content := member.open()):
        with content:  # As with tar itself, the last of one name wins.
            is_program = bool(member.mode & stat.S_IXUSR)
            entries[path] = staging.add(path, content, is_program=is_program)


def _unwrapped(entries: list[SourceEntry]) -> list[SourceEntry]:
    top = [each for each in entries if "/" not in each.path]
    if len(top) != 1 or top[0].blob:
        return entries
    inside = (each for each in entries if each is not top[0])
    return [each._replace(path=each.path.partition("/")[2]) for each in inside]
