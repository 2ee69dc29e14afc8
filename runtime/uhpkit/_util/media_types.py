"""Media types by file name, which do not depend on the machine's own tables.

The functions of `mimetypes` read /etc/mime.types or Windows's registry. A slim image has
neither, and installed programs change both.
"""

import mimetypes  # noqa: TID251
import re
from functools import cache
from pathlib import PurePosixPath

UNKNOWN = "application/octet-stream"

_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"

# What some Python that we support lacks or gets wrong. A type's usual extension is first.
_EXTENSIONS = {
    "application/epub+zip": (".epub",),
    "application/geo+json": (".geojson",),
    "application/gzip": (".gz", ".tgz"),
    "application/java-archive": (".jar",),
    "application/jsonl": (".jsonl",),
    "application/ld+json": (".jsonld",),
    "application/rtf": (".rtf",),
    "application/sql": (".sql",),
    "application/toml": (".toml",),
    "application/vnd.apache.parquet": (".parquet",),
    "application/vnd.rar": (".rar",),
    "application/vnd.sqlite3": (".sqlite", ".sqlite3"),
    "application/x-7z-compressed": (".7z",),
    "application/x-bzip2": (".bz2",),
    "application/x-ipynb+json": (".ipynb",),
    "application/x-ndjson": (".ndjson",),
    "application/x-xz": (".xz",),
    "application/xhtml+xml": (".xhtml",),
    "application/xml": (".xml",),
    "application/yaml": (".yaml", ".yml"),
    "application/zstd": (".zst",),
    f"{_OFFICE}.presentationml.presentation": (".pptx",),
    f"{_OFFICE}.spreadsheetml.sheet": (".xlsx",),
    f"{_OFFICE}.wordprocessingml.document": (".docx",),
    f"{_OPEN_DOCUMENT}.graphics": (".odg",),
    f"{_OPEN_DOCUMENT}.presentation": (".odp",),
    f"{_OPEN_DOCUMENT}.spreadsheet": (".ods",),
    f"{_OPEN_DOCUMENT}.text": (".odt",),
    "audio/flac": (".flac",),
    "audio/mp4": (".m4a",),
    "audio/ogg": (".ogg", ".oga", ".opus"),
    "audio/wav": (".wav",),
    "font/otf": (".otf",),
    "font/ttf": (".ttf",),
    "font/woff": (".woff",),
    "font/woff2": (".woff2",),
    "image/apng": (".apng",),
    "image/jpeg": (".jpg", ".jpeg"),
    "image/jxl": (".jxl",),
    "image/webp": (".webp",),
    "model/gltf-binary": (".glb",),
    "model/gltf+json": (".gltf",),
    "model/stl": (".stl",),
    "text/calendar": (".ics",),
    "text/javascript": (".js", ".mjs", ".cjs"),
    "text/markdown": (".md", ".markdown"),
    "text/plain": (".txt", ".log"),
    "text/vcard": (".vcf",),
    "text/x-diff": (".diff", ".patch"),
    "text/x-rst": (".rst",),
    "text/x-tex": (".tex",),
    "video/matroska": (".mkv",),
    "video/ogg": (".ogv",),
    "video/x-msvideo": (".avi",),
}


@cache
def _built_in() -> mimetypes.MimeTypes:
    """Return Python's own table, which a new instance starts from."""
    return mimetypes.MimeTypes()


@cache
def _types_by_extension() -> dict[str, str]:
    """Return Python's table with our corrections."""
    unofficial, official = _built_in().types_map
    ours = {each: kind for kind, listed in _EXTENSIONS.items() for each in listed}
    return unofficial | official | ours


def for_name(name: str) -> str | None:
    """Return the media type of a file with this name. `a.csv.gz` is gzip, and not CSV."""
    return _types_by_extension().get(PurePosixPath(name).suffix.lower())


def declared(content_type: str) -> str | None:
    """Return the media type in a caller's header, unless it is malformed or says nothing."""
    media_type = content_type.partition(";")[0].strip().lower()
    is_sound = re.fullmatch(r"[a-z0-9.+-]{1,127}/[a-z0-9_.+-]{1,127}", media_type)
    return media_type if is_sound and media_type != UNKNOWN else None


def extension(media_type: str) -> str:
    """Return a media type's usual extension, with its dot, or "" if it is unknown."""
    media_type = media_type.lower()
    if media_type in _EXTENSIONS:
        return _EXTENSIONS[media_type][0]
    return _built_in().guess_extension(media_type, strict=False) or ""
