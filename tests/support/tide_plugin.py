"""A plugin with the skill `knots`, and the tide server over stdio as `buoy`."""

from pathlib import Path

from tests.support import tide_server
from tests.support.wire_plugins import file, mcp, package, skill_md

_SERVER = {
    "type": "stdio",
    "command": "python3",
    "args": ["${PLUGIN_ROOT}/server.py", "${HOME} $(id)"],
    "env": {"MOON": "full $HOME"},
    "cwd": "./skills",
}
PLUGIN = package(
    mcp(buoy=_SERVER),
    file("server.py", Path(tide_server.__file__).read_text()),
    skill_md("knots", "skills/knots/"),
)
TIDE = "high tide; folder skills; moon full $HOME; words ['${HOME} $(id)']"
"""What its tool says when it got its folder, and its text as written."""
