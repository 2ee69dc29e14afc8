"""Archives made in memory. A member is bytes, None for a folder, or its own info."""

import io
import tarfile
import zipfile


def tar(members, mode="w:gz", **options):
    with tarfile.open(
        fileobj=(buffer := io.BytesIO()), mode=mode, **options
    ) as archive:
        for name, content in members.items():
            info = (
                content if isinstance(content, tarfile.TarInfo) else tarfile.TarInfo()
            )
            info.name = name
            if isinstance(content, bytes):
                info.size = len(content)
            elif content is None:
                info.type = tarfile.DIRTYPE
            archive.addfile(info, io.BytesIO(content) if info.size else None)
    return buffer.getvalue()


def special(kind, target=""):
    info = tarfile.TarInfo()
    info.type, info.linkname = kind, target
    return info


def zipped(members, modes=None):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            info = zipfile.ZipInfo(name + "/" * (content is None))
            info.external_attr = (modes or {}).get(name, 0) << 16
            archive.writestr(info, content or b"", zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
