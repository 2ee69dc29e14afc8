"""An MCP server with the one tool `tide`, which tells how the server was reached.

As a script it serves stdio, and needs only the standard library.
"""

import json
import os
import sys

TOOL = {
    "name": "tide",
    "description": "Tells the tide.",
    "inputSchema": {"type": "object", "properties": {"port": {"type": "string"}}},
}


def reply(message, facts):
    """The answer to a JSON-RPC message, or None if it needs none."""
    if "id" not in message:
        return None
    params = message.get("params") or {}
    results = {
        "initialize": {
            "protocolVersion": params.get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "tides", "version": "1"},
        },
        "ping": {},
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [{"type": "text", "text": f"high tide; {facts}"}]},
    }
    outcome = {"error": {"code": -32601, "message": "No such method."}}
    if message["method"] in results:
        outcome = {"result": results[message["method"]]}
    return {"jsonrpc": "2.0", "id": message["id"], **outcome}


if __name__ == "__main__":
    folder = os.path.basename(os.getcwd())
    facts = f"folder {folder}; moon {os.environ['MOON']}; words {sys.argv[1:]}"
    for line in sys.stdin:
        if answer := reply(json.loads(line), facts):
            print(json.dumps(answer), flush=True)
