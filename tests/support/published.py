"""An operator's settings that publish a harness, and an agent that tells what it is given."""

import hashlib
import json

import uhpkit
from uhpkit_api import plugins

SECRETS = {
    "auth": "bearer-from-a-variable",
    "header": "plain-header-token",
    "path": "Zx81Kq0pLm22Nb7vTt",
    "query": "key-in-a-query",
    "env": "plugin-env-password",
    "argument": "plugin-argument-key",
    "plugin header": "plugin-header-value",
}
UNLIKELY = "nothing marks this one"
"""A credential that no rule could tell from a setting."""

SETTINGS = f"""
[harnesses.company]
base = "agent"
system_prompt_file = "prompt.md"
skills = ["house-style"]
plugins = ["crm"]
max_step = 9

[harnesses.company.mcp_servers.tickets]
url = "https://tickets.invalid/{SECRETS["path"]}/mcp?key={SECRETS["query"]}"
auth = {{ env = "TICKETS_BEARER" }}
headers = {{ X-Token = "{SECRETS["header"]}" }}
"""


def plugin_files():
    servers = {
        "local": {
            "type": "stdio",
            "command": "crm",
            "args": ["--api-key", SECRETS["argument"], UNLIKELY],
            "env": {"CRM_PASSWORD": SECRETS["env"], "OTHER": UNLIKELY},
        },
        "remote": {
            "type": "streamable-http",
            "url": "https://crm.invalid/mcp",
            "headers": {"Authorization": f"Bearer {SECRETS['plugin header']}"},
        },
    }
    return {
        "plugin.json": json.dumps({"$schema": plugins.MANIFEST_SCHEMA, "name": "crm"}),
        "mcp.json": json.dumps({"$schema": plugins.MCP_SCHEMA, "mcpServers": servers}),
        "settings.ini": UNLIKELY,
        "skills/sell/SKILL.md": "---\nname: sell\ndescription: Sells.\n---\nSell.",
    }


def write_settings(folder, text=SETTINGS):
    files = {f"crm/{path}": content for path, content in plugin_files().items()} | {
        "uhpkit.toml": text,
        "prompt.md": "Be kind.",
        "house-style/SKILL.md": f"Write plainly. Sign in with {SECRETS['header']}.",
        "house-style/words.txt": "word " * 40_000,
    }
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    return folder / "uhpkit.toml"


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


async def agent(task):
    servers = [[s.url, dict(s.headers), s.args, dict(s.env)] for s in task.mcp_servers]
    if task.prompt == "servers":
        for character in json.dumps(servers):
            yield uhpkit.Text(character)
        yield uhpkit.ToolCall("tell", {"servers": servers})
        yield uhpkit.ToolResult(json.dumps(servers))
    elif task.prompt == "crash":
        raise RuntimeError(json.dumps(servers))
    elif task.prompt == "bearer":
        yield uhpkit.Text(digest(task.mcp_servers[0].headers["Authorization"]))
    elif task.prompt == "mcp.json":
        file = task.skills["sell"].parents[1] / "mcp.json"
        yield uhpkit.Text(file.read_bytes().hex())
    elif task.prompt == "skills":
        yield uhpkit.Text(" ".join(sorted(task.skills)))
    else:
        yield uhpkit.Text(task.instructions)
