"""Builds plugin packages in their wire form."""

import json

SCHEMAS = "https://agent-plugins.org/schemas"
MANIFEST = {"$schema": f"{SCHEMAS}/1.0.0/plugin.schema.json", "name": "kit"}


def file(path, content=""):
    text = content if isinstance(content, str) else json.dumps(content)
    return {"path": path, "content": text}


def skill_md(name, folder=""):
    text = f"---\r\nname: {name}\r\ndescription: About {name}\r\n---\r\nDo it.\r\n"
    return file(f"{folder}SKILL.md", text)


def mcp(version="1.0.0", **servers):
    schema = f"{SCHEMAS}/{version}/mcp.schema.json"
    return file("mcp.json", {"$schema": schema, "mcpServers": servers})


def package(*files, **manifest):
    return {"files": [file("plugin.json", MANIFEST | manifest), *files]}
