"""A scripted model on loopback, with OpenAI's Responses and Chat Completions APIs."""

import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 30, 7


@dataclass
class Call:
    name: str
    arguments: dict | str = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:8]}")

    @property
    def text(self):
        given = self.arguments
        return given if isinstance(given, str) else json.dumps(given)


class Reply:
    """One answer of the model. `hangs` leaves it unfinished until the client goes."""

    def __init__(
        self, text="", *calls, thought="", is_cut=False, hangs=False, search=""
    ):
        self.words = [f"{word} " for word in text.split()]
        self.words[-1:] = [word.strip() for word in self.words[-1:]]
        self.calls, self.thought, self.search = calls, thought, search
        self.is_cut, self.hangs = is_cut, hangs


@dataclass
class Refusal:
    status: int
    code: str
    message: str = "No."
    is_in_stream: bool = False


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.requests = []
        self.was_left = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def will(self, *steps):
        self.script += steps

    def was_sent(self, text, request=-1):
        return json.dumps(text)[1:-1] in json.dumps(self.requests[request])

    def tool_names(self):
        tools = self.requests[-1].get("tools", [])
        return {each.get("function", each)["name"] for each in tools}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        is_chat = self.path.endswith("/chat/completions")
        step = _unanswered(body) or self.server.script.pop(0)
        if isinstance(step, Refusal):
            return self._refuse(step, body, is_chat)
        events = list((_chat if is_chat else _responses)(step, body))
        if not body.get("stream"):
            return self._send(200, events[-1]["response"])
        if not step.hangs:
            return self._stream(events)
        self._stream(events[:-2])
        self.rfile.read()
        self.server.was_left.set()

    def _refuse(self, refusal, body, is_chat):
        error = {"code": refusal.code, "type": refusal.code, "message": refusal.message}
        if refusal.is_in_stream and is_chat:
            return self._stream([{"error": error}])
        if refusal.is_in_stream:
            opening = next(_responses(Reply(), body))
            failed = opening["response"] | {"status": "failed", "error": error}
            return self._stream(
                [opening, {"type": "response.failed", "response": failed}]
            )
        return self._send(refusal.status, {"error": error})

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def _stream(self, events):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        numbered = (each | {"sequence_number": n} for n, each in enumerate(events))
        self.wfile.write(
            "".join(f"data: {json.dumps(e)}\n\n" for e in numbered).encode()
        )

    def log_message(self, *arguments):
        pass


def _unanswered(body):
    """Providers refuse a history in which calls and their results do not pair up."""
    called, answered = [], []
    for item in body.get("messages") or body["input"]:
        called += [call["id"] for call in item.get("tool_calls") or ()]
        if item.get("type") == "function_call":
            called.append(item["call_id"])
        elif item.get("type") == "function_call_output":
            answered.append(item["call_id"])
        elif item.get("role") == "tool":
            answered.append(item["tool_call_id"])
    if sorted(called) != sorted(answered):
        return Refusal(400, "invalid_request_error", "A tool call has no output.")
    return None


def _chat(reply, body):
    head = {"id": "chat", "object": "chat.completion.chunk", "created": 1}
    head["model"] = body["model"]

    def chunk(finish_reason=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return head | {"choices": [choice]}

    yield chunk(role="assistant")
    if reply.thought:
        yield chunk(reasoning_content=reply.thought)
    for word in reply.words:
        yield chunk(content=word)
    for index, call in enumerate(reply.calls):
        function = {"name": call.name, "arguments": ""}
        opening = {"index": index, "id": call.id, "type": "function"}
        yield chunk(tool_calls=[opening | {"function": function}])
        yield chunk(tool_calls=[{"index": index, "function": {"arguments": call.text}}])
    yield chunk("length" if reply.is_cut else "tool_calls" if reply.calls else "stop")
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
    }
    yield head | {"choices": [], "usage": usage}


def _responses(reply, body):
    response = {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": 1,
        "model": body["model"],
        "status": "in_progress",
        "output": [],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }
    output = []

    def item(prefix, opening, whole, *deltas):
        opening |= {"id": f"{prefix}_{uuid.uuid4().hex}", "status": "in_progress"}
        place = {"output_index": len(output)}
        yield place | {"type": "response.output_item.added", "item": opening}
        for delta in deltas:
            yield place | {"item_id": opening["id"]} | delta
        output.append(opening | whole | {"status": "completed"})
        yield place | {"type": "response.output_item.done", "item": output[-1]}

    yield {"type": "response.created", "response": response}
    if reply.thought:
        part = {"type": "summary_text", "text": ""}
        added = {"type": "response.reasoning_summary_part.added", "part": part}
        delta = {
            "type": "response.reasoning_summary_text.delta",
            "delta": reply.thought,
        }
        yield from item(
            "rs",
            {"type": "reasoning", "summary": []},
            {
                "summary": [part | {"text": reply.thought}],
                "encrypted_content": "sealed",
            },
            *(each | {"summary_index": 0} for each in (added, delta)),
        )
    if reply.search:
        action = {"type": "search", "query": reply.search}
        yield from item("ws", {"type": "web_search_call", "action": action}, {})
    if reply.words:
        part = {"type": "output_text", "text": "".join(reply.words), "annotations": []}
        delta = {
            "type": "response.output_text.delta",
            "content_index": 0,
            "logprobs": [],
        }
        yield from item(
            "msg",
            {"type": "message", "role": "assistant", "content": []},
            {"content": [part]},
            *(delta | {"delta": word} for word in reply.words),
        )
    for call in reply.calls:
        opening = {"type": "function_call", "call_id": call.id, "name": call.name}
        yield from item(
            "fc",
            opening | {"arguments": ""},
            {"arguments": call.text},
            {"type": "response.function_call_arguments.delta", "delta": call.text},
        )
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    ending = {"status": "completed", "output": output, "usage": usage}
    if reply.is_cut:
        ending["status"] = "incomplete"
        ending["incomplete_details"] = {"reason": "max_output_tokens"}
    yield {"type": f"response.{ending['status']}", "response": response | ending}
