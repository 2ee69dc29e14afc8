"""Streams a zip or a tar into blobs (ENV-6). No member's name ever reaches the disk."""

import posixpath
import stat
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Literal, NamedTuple

from uhpkit._environments.source.blobs import StagedBlobs
from uhpkit._environments.store.sources import SourceEntry, SourceLimits, parents
from uhpkit._environments.validation import MAX_DEPTH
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
    """An archive's files and folders, and how many members were left out."""

    entries: list[SourceEntry]
    skipped: int


def unpack(
    archive: IO[bytes], staged: StagedBlobs, limits: SourceLimits
) -> StagedEntries:
    """Write an archive's files to blobs, and return their entries."""
    entries: dict[str, SourceEntry] = {}
    size = skipped = 0
    try:
        for count, member in enumerate(_members(archive, limits)):
            size += member.size
            # One less, as a folder that wraps all the rest will be taken off.
            limits.check(max(count, len(entries) - 1), size)
            path = _target_path(member)
            if path is None:
                skipped += 1
            elif path != ".":
                _add(entries, path, member, staged)
    except archives.DAMAGE_ERRORS as error:
        cause = str(error).rstrip(".")[:300]
        raise errors.EnvironmentInvalidError(
            f"The archive cannot be imported: {cause}."
        ) from None
    return StagedEntries(_strip_wrapper(list(entries.values())), skipped)


def _members(archive: IO[bytes], limits: SourceLimits) -> Iterator[_Member]:
    tar = archives.open_tar(archive)
    if tar:
        return _in_tar(tar)
    index_bytes = archives.zip_index_bytes(archive)
    if index_bytes is None:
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
        if info.isfile():
            yield _Member(info.name, "file", info.size, info.mode, content)
        elif info.isdir():
            yield _Member(info.name, "folder", info.size, 0, content)
        else:
            yield _Member(info.name, "other", info.size, 0, content)
    # tarfile takes a cut or a damaged header for the end, and checks no checksum.
    tar.fileobj.seek(tar.offset)
    rest = tar.fileobj.read(_READ_AHEAD_BYTES)
    if not rest or any(rest[:512]):
        raise ValueError("it is cut short or damaged")


def _in_zip(file: IO[bytes], limits: SourceLimits) -> Iterator[_Member]:
    with archives.open_zip(file) as archive:
        members = archive.infolist()
        limits.check(len(members) - 1, sum(each.file_size for each in members))
        for info in members:
            archives.check_method(info)
            if info.flag_bits & 1:
                raise ValueError("it is encrypted")
            mode = info.external_attr >> 16
            content = partial(archive.open, info)
            if stat.S_IFMT(mode) not in (0, stat.S_IFREG, stat.S_IFDIR):
                yield _Member(info.filename, "other", 0, 0, content)
            elif info.filename.endswith(("/", "\\")) or stat.S_ISDIR(mode):
                yield _Member(info.filename, "folder", 0, 0, content)
            else:
                yield _Member(info.filename, "file", info.file_size, mode, content)


def _target_path(member: _Member) -> str | None:
    """Return a member's path in the tree, or None if it is to be skipped."""
    name = member.name.replace("\\", "/")
    if member.kind == "other" or bundles.escapes(name) or _is_macos_metadata(name):
        return None
    path = posixpath.normpath(name)
    if path == ".":
        return path
    if path.count("/") > MAX_DEPTH:
        raise ValueError(f"it nests deeper than the limit of {MAX_DEPTH} folders")
    try:
        return bundles.check_path(path.encode().decode())
    except UnicodeError:
        raise ValueError(f"the name {path[:100]!a} is not UTF-8") from None
    except bundles.BundleError as error:
        raise ValueError(error) from None


def _is_macos_metadata(name: str) -> bool:
    """Whether macOS added a member. It would hide that one folder wraps the rest."""
    first = name.partition("/")[0]
    last = name.rpartition("/")[2]
    return first == "__MACOSX" or last == ".DS_Store" or last.startswith("._")


def _add(
    entries: dict[str, SourceEntry], path: str, member: _Member, staged: StagedBlobs
) -> None:
    """Add a member to `entries`, with the folders above it."""
    folders = list(parents(path))
    if member.kind == "folder":
        folders.append(path)
    for folder in folders:
        entries.setdefault(folder, SourceEntry(folder))
    clashes = [folder for folder in folders if entries[folder].blob]
    if member.kind == "file" and path in entries and not entries[path].blob:
        clashes.append(path)
    if clashes:
        raise ValueError(f"{clashes[0]!r} is both a file and a folder")
    content = member.open() if member.kind == "file" else None
    if content:
        with content:  # As with tar itself, the last of one name wins.
            is_program = bool(member.mode & stat.S_IXUSR)
            entries[path] = staged.add(path, content, is_program=is_program)


def _strip_wrapper(entries: list[SourceEntry]) -> list[SourceEntry]:
    """Take off the top folder, if it holds everything else."""
    top = [each for each in entries if "/" not in each.path]
    if len(top) != 1 or top[0].blob:
        return entries
    inside = (each for each in entries if each is not top[0])
    return [each._replace(path=each.path.partition("/")[2]) for each in inside]
