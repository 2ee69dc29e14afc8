"""A scripted model, in the dialects of three vendors, and an MCP server over HTTP.

A prompt carries the name of its script, since agents also call a model for their own ends.
"""

import json
import re
import sys
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import tide_server
from tests.system.agents import dialects
from tests.system.agents.dialects import Call, Refuse, Say


@dataclass
class Script:
    steps: tuple
    """Each is a `Say`, a `Call`, a list of those for one reply, or a `Refuse`."""
    name: str = field(default_factory=lambda: f"script{uuid.uuid4().hex[:8]}")
    requests: list = field(default_factory=list)
    """The path and body of each request that it answered, as text."""

    def reply(self, request):
        """The step after those whose calls the request already holds."""
        self.requests.append(request)
        done = len({*re.findall(rf"call_{self.name}_(\d+)", request)})
        step = self.steps[min(done, len(self.steps) - 1)]
        if isinstance(step, Refuse):
            return step
        return [
            (
                part._replace(id=f"call_{self.name}_{done}_{index}")
                if isinstance(part, Call)
                else part
            )
            for index, part in enumerate(step if isinstance(step, list) else [step])
        ]


class Endpoint(ThreadingHTTPServer):
    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.keys = set()
        self.script()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, *steps, subagent=None):
        """Play these steps from now on. `subagent` is a script that one of them starts."""
        self.asides = []
        """The requests that the agent has since made for its own ends, as for a title."""
        self._script, self._subagent = Script(steps), subagent
        return self._script

    def reply(self, path, body):
        script, text = self._script, f"{path} {json.dumps(body)}"
        is_delegated = self._subagent and self._subagent.name in text
        if is_delegated and f"call_{script.name}" not in text:
            return self._subagent.reply(text)
        # Requests for a title or the like offer the model no shell.
        if script.name in text and re.search("exec|[Bb]ash|shell", _tools(body)):
            return script.reply(text)
        self.asides.append(text)
        # What stops the conversation would also stop a request for its summary.
        last = script.steps[-1] if script.steps else None
        return last if isinstance(last, Refuse) else [Say("Aside.")]

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # Agents get killed.
            super().handle_error(request, address)


def _tools(body):
    extra = [each for each in body.get("input", ()) if "tools" in each]
    return json.dumps([body.get("tools"), extra])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(405, {})

    do_HEAD = do_DELETE = do_GET

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path == "/mcp":
            answer = tide_server.reply(body, f"moon {self.headers['x-moon']}")
            return self._send(200 if answer else 202, answer)
        if not (vendor := dialects.vendor_of(self.path)):
            return self._send(404, {})
        names = ("authorization", "x-api-key", "x-goog-api-key")
        self.server.keys |= {self.headers.get(n, "").split(" ")[-1] for n in names}
        reply = self.server.reply(self.path, body)
        if isinstance(reply, Refuse):
            return self._send(*dialects.error(vendor, reply.kind))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in dialects.events(vendor, reply, body):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _send(self, status, body):
        content = json.dumps(body).encode() if body else b""
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after", "0")  # Agents retry many times.
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
