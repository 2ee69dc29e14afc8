"""Writes Agent Plugins packages from mappings of path to content.

Content is text, bytes, `{"base64": ...}`, `{"symlink": target}` or `{"dir": True}`.
"""

import base64
import io
import json
import stat
import tarfile
import zipfile

from tests.support import FIXTURES
from tests.support.generating import uhpkit

SCHEMAS = "https://agent-plugins.org/schemas/1.0.0"
FOLDER = {"dir": True}
LOCAL = {"type": "stdio", "command": "node"}
REMOTE = {"type": "streamable-http", "url": "https://tides.example.com/mcp"}
KNOTS = "skills/knots/SKILL.md"


def fixtures(name):
    cases = json.loads((FIXTURES / "plugins" / f"{name}.json").read_bytes())
    return {case["id"]: case for case in cases}


def link(target):
    return {"symlink": target}


def _document(fields):
    present = {key: value for key, value in fields.items() if value is not ...}
    return json.dumps(present, indent=2, ensure_ascii=False) + "\n"


def manifest(**fields):
    """A valid plugin.json with these fields too; `...` leaves one out."""
    usual = {"$schema": f"{SCHEMAS}/plugin.schema.json", "name": "quillmoor"}
    return _document(usual | fields)


def mcp(servers, **fields):
    usual = {"$schema": f"{SCHEMAS}/mcp.schema.json", "mcpServers": servers}
    return _document(usual | fields)


def skill(name="knots", description="Ties knots.", more="", body="Tie it.\n"):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}"


def package(changes=()):
    """The skill `tides` and the server `buoy`, with changes; None removes a file."""
    files = {
        "plugin.json": manifest(),
        "mcp.json": mcp({"buoy": REMOTE}),
        "skills/tides/SKILL.md": skill("tides"),
    } | dict(changes)
    return {path: content for path, content in files.items() if content is not None}


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def _entries(files):
    for name, content in files.items():
        if content == FOLDER:
            yield name, stat.S_IFDIR | 0o755, b""
        elif isinstance(content, dict) and "symlink" in content:
            yield name, stat.S_IFLNK | 0o777, content["symlink"].encode()
        else:
            if isinstance(content, dict):
                content = base64.b64decode(content["base64"])
            data = content.encode() if isinstance(content, str) else content
            yield name, stat.S_IFREG | (0o755 if data[:2] == b"#!" else 0o644), data


def write(folder, files):
    """Makes `folder/pkg`, so that a path with `../` has somewhere to go."""
    (root := folder / "pkg").mkdir(parents=True)
    for name, mode, data in _entries(files):
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if stat.S_ISDIR(mode):
            path.mkdir(exist_ok=True)
        elif stat.S_ISLNK(mode):
            path.symlink_to(data.decode())
        else:
            path.write_bytes(data)
            path.chmod(stat.S_IMODE(mode))
    return root


def write_zip(folder, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := folder / "pkg.zip", "w") as archive:
        for name, mode, data in _entries(files):
            info = zipfile.ZipInfo(name + "/" * stat.S_ISDIR(mode))
            info.external_attr = mode << 16
            archive.writestr(info, data, method)
    return file


def write_tar(folder, files, compression="gz"):
    file = folder / f"pkg.tar.{compression}".rstrip(".")
    with tarfile.open(file, f"w:{compression}") as archive:
        for name, mode, data in _entries(files):
            info = tarfile.TarInfo(name)
            info.mode = stat.S_IMODE(mode)
            if stat.S_ISDIR(mode):
                info.type = tarfile.DIRTYPE
            elif stat.S_ISLNK(mode):
                info.type, info.linkname = tarfile.SYMTYPE, data.decode()
            else:
                info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return file


def write_wire(folder, files):
    entries = [
        {"path": name, "content_b64": base64.b64encode(data).decode()}
        for name, _, data in _entries(files)
    ]
    (file := folder / "files.json").write_text(json.dumps({"files": entries}))
    return file


def read(root):
    files = [each for each in root.rglob("*") if each.is_file()]
    return {each.relative_to(root).as_posix(): each.read_bytes() for each in files}


def validate(*arguments):
    return uhpkit("plugin", "validate", *arguments)


def report(*arguments):
    """The one package in the command's JSON, whose exit status must agree with it."""
    result = validate(*arguments, "--format", "json")
    assert result.exit_code in (0, 1), result.output
    [found] = json.loads(result.stdout)["packages"]
    assert result.exit_code == (not found["conforms"])
    return found


def rules(loaded):
    return [each.rule for each in loaded.diagnostics]


def components(loaded):
    return sorted([*(each.name for each in loaded.skills), *loaded.mcp_servers])
