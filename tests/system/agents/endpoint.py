"""A scripted model, in the dialects of three vendors, and an MCP server over HTTP.

A prompt carries the name of its script, since agents also call a model for their own ends.
"""

import json
import re
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import tide_server
from tests.system.agents.dialects import Call, Say, dialect_of


class Refuse:
    """A step at which the model answers with an error."""

    MESSAGE = "the model is out of order"


@dataclass
class Script:
    steps: tuple
    name: str = field(default_factory=lambda: f"script{uuid.uuid4().hex[:8]}")
    requests: list = field(default_factory=list)
    """The path and body of each request that it answered, as text."""


class Endpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.keys = set()
        self._script = Script(())
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, *steps):
        self._script = Script(steps)
        return self._script

    def step(self, path, body):
        script, text = self._script, f"{path} {json.dumps(body)}"
        # Requests for a title or the like offer the model no shell.
        if script.name not in text or not re.search("exec|[Bb]ash|shell", _tools(body)):
            return Say("Aside.")
        script.requests.append(text)
        done = {*re.findall(rf"call_{script.name}_(\d+)", text)}
        step = script.steps[min(len(done), len(script.steps) - 1)]
        if isinstance(step, Call):
            return step._replace(id=f"call_{script.name}_{len(done)}")
        return step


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
        if not (dialect := dialect_of(self.path)):
            return self._send(404, {})
        names = ("authorization", "x-api-key", "x-goog-api-key")
        self.server.keys |= {self.headers.get(n, "").split(" ")[-1] for n in names}
        if (step := self.server.step(self.path, body)) is Refuse:
            error = {"type": "invalid_request_error", "message": Refuse.MESSAGE}
            return self._send(400, {"type": "error", "error": error | {"code": 400}})
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in dialect(step, body):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _send(self, status, body):
        content = json.dumps(body).encode() if body else b""
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
