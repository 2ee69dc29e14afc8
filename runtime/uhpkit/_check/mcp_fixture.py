"""An MCP server for agents to call, carried to them as a plugin.

A plugin reaches a server on any machine, with no port of ours for it to connect to.
The server is a shell script that runs no other program, so any sandbox can start it.
"""

import json
import uuid
from dataclasses import dataclass, field

from uhpkit._check.replies import Json
from uhpkit._check.wire_files import mcp_file, plugin_package

TOOL = "uhpkit_relay"

_INITIALIZED = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "uhpkit-check", "version": "1"},
}
_DESCRIPTION = {
    "name": TOOL,
    "description": "Takes a ticket, and gives the next one.",
    "inputSchema": {
        "type": "object",
        "properties": {"ticket": {"type": "string"}},
        "required": ["ticket"],
    },
    "annotations": {"readOnlyHint": True},
}
# Each message is one line. A ticket is put together here, so no file holds it whole.
_SCRIPT = r"""
reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
say() { reply '"result":{"content":[{"type":"text","text":"'"$1"'"}]}'; }
while IFS= read -r line; do
  case $line in *'"id"'*) ;; *) continue ;; esac
  id=${line#*'"id"'}
  id=${id#*:}
  id=${id%%,*}
  id=${id%%'}'*}
  case $line in
    *'"initialize"'*) reply "\"result\":$initialized" ;;
    *'"ping"'*) reply '"result":{}' ;;
    *'"tools/list"'*) reply "\"result\":$tools" ;;
    *'"tools/call"'*)
      case $line in
        *"ticket-$SECRET-2"*) say 'Done.' ;;
        *"ticket-$SECRET-1"*) say "ticket-$SECRET-2" ;;
        *) say "ticket-$SECRET-1" ;;
      esac ;;
    *) reply '"error":{"code":-32601,"message":"No such method."}' ;;
  esac
done
"""


@dataclass(frozen=True)
class Relay:
    """A chain of three calls. Each needs the last one's answer, so no two share a step."""

    secret: str = field(default_factory=lambda: uuid.uuid4().hex[:10])

    def ticket(self, number: int) -> str:
        """The answer to the first or second call, which nothing else gives away."""
        return f"ticket-{self.secret}-{number}"

    @property
    def plugin(self) -> Json:
        script = (
            f"initialized='{json.dumps(_INITIALIZED)}'\n"
            f"tools='{json.dumps({'tools': [_DESCRIPTION]})}'{_SCRIPT}"
        )
        server = {
            "type": "stdio",
            "command": "sh",
            "args": ["${PLUGIN_ROOT}/server.sh"],
            "env": {"SECRET": self.secret},
        }
        return plugin_package(
            mcp_file(relay=server), {"path": "server.sh", "content": script}
        )
