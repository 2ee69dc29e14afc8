"""Starts the stdio MCP server that a JSON file describes, in place of itself.

ACP has no field for a server's folder, and some agents expand variables in its arguments,
which PLUG-15 forbids. So an agent is told only to run this file.
"""

import json
import os
import signal
import sys

if __name__ == "__main__":
    with open(sys.argv[1], "rb") as file:
        server = json.load(file)
    os.chdir(server["cwd"])
    # Python ignores this signal, and the server would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execvpe(server["command"][0], server["command"], os.environ | server["env"])
