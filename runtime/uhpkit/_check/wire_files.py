"""Folders in their wire form, as skills and plugins carry them."""

import base64
import json
from collections.abc import Sequence

from uhpkit._check.replies import Json, Reply
from uhpkit._check.verdicts import expect, expect_equal
from uhpkit_api import models

BINARY = base64.b64encode(b"\x00\xff\xfe\r\n").decode()
SCHEMA = "https://agent-plugins.org/schemas/{}/{}.schema.json"
MANIFEST = {"$schema": SCHEMA.format("1.0.0", "plugin"), "name": "kit"}


def plugin_package(*files: Json, manifest: Json | None = None) -> Json:
    content = json.dumps(MANIFEST | (manifest or {}))
    return {"files": [{"path": "plugin.json", "content": content}, *files]}


def mcp_file(**servers: object) -> Json:
    content = {"$schema": SCHEMA.format("1.0.0", "mcp"), "mcpServers": servers}
    return {"path": "mcp.json", "content": json.dumps(content)}


def skill_manifest(name: str, folder: str = "") -> Json:
    text = f"---\nname: {name}\ndescription: About {name}\n---\nDo nothing.\n"
    return {"path": f"{folder}SKILL.md", "content": text}


def contents(files: Sequence[Json]) -> dict[str, bytes]:
    """A server may choose either encoding, so only the bytes are compared."""
    return {
        file["path"]: base64.b64decode(file.get("content_b64") or "")
        or (file.get("content") or "").encode()
        for file in files
    }


def expect_files(reply: Reply, sent: Sequence[Json]) -> None:
    found, wanted = contents(reply.ok(models.FileList)["files"]), contents(sent)
    expect_equal(sorted(found), sorted(wanted), "the list of files")
    for path, content in wanted.items():
        expect(found[path] == content, f"{path} came back as {found[path]!r}")
