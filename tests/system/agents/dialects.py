"""One step of a scripted model, as each vendor's stream of events."""

import json
import re
import uuid
from typing import NamedTuple

INPUT_TOKENS, OUTPUT_TOKENS = 100, 7
THOUGHT = "Pondering."


class Say(NamedTuple):
    text: str

    def pieces(self):
        return re.findall(r"\S+\s*", self.text)


class Call(NamedTuple):
    name: str
    arguments: dict
    namespace: str | None = None
    id: str = ""


def dialect_of(path):
    endings = {
        "/responses": _openai,
        "/messages": _anthropic,
        "GenerateContent": _google,
    }
    path = path.partition("?")[0]
    return next((each for end, each in endings.items() if path.endswith(end)), None)


def _openai(step, body):
    def item(index, opening, whole, *deltas):
        key = f"item_{uuid.uuid4().hex}"
        at = {"output_index": index}
        added = {"item": opening | {"id": key}, **at}
        yield {"type": "response.output_item.added", **added}
        for kind, fields in deltas:
            yield {"type": f"response.{kind}", "item_id": key, **at, **fields}
        done = {"item": opening | whole | {"id": key, "status": "completed"}, **at}
        yield {"type": "response.output_item.done", **done}

    response = {
        "id": f"resp_{uuid.uuid4().hex}",
        "created_at": 1,
        "model": body["model"],
    }
    yield {"type": "response.created", "response": response}
    if isinstance(step, Call):
        call = {"type": "function_call", "call_id": step.id, "name": step.name}
        call |= {"namespace": step.namespace} if step.namespace else {}
        arguments = json.dumps(step.arguments)
        delta = ("function_call_arguments.delta", {"delta": arguments})
        yield from item(0, call | {"arguments": ""}, {"arguments": arguments}, delta)
    else:
        yield from item(
            0,
            {"type": "reasoning", "summary": []},
            {"summary": [{"type": "summary_text", "text": THOUGHT}]},
            ("reasoning_summary_part.added", {"summary_index": 0}),
            ("reasoning_summary_text.delta", {"summary_index": 0, "delta": THOUGHT}),
        )
        yield from item(
            1,
            {"type": "message", "role": "assistant", "content": []},
            {
                "content": [
                    {"type": "output_text", "text": step.text, "annotations": []}
                ]
            },
            *(("output_text.delta", {"delta": each}) for each in step.pieces()),
        )
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _anthropic(step, body):
    def block(index, opening, *deltas):
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}

    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": body["model"], "content": []}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 0}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    if isinstance(step, Call):
        yield from block(
            0,
            {"type": "tool_use", "id": step.id, "name": step.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)},
        )
    else:
        yield from block(
            0,
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": THOUGHT},
            {"type": "signature_delta", "signature": "signed"},
        )
        deltas = ({"type": "text_delta", "text": each} for each in step.pieces())
        yield from block(1, {"type": "text", "text": ""}, *deltas)
    reason = "tool_use" if isinstance(step, Call) else "end_turn"
    usage = {"output_tokens": OUTPUT_TOKENS}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _google(step, body):
    if isinstance(step, Call):
        call = {"id": step.id, "name": step.name, "args": step.arguments}
        parts = [{"functionCall": call}]
    else:
        parts = [{"text": THOUGHT, "thought": True}]
        parts += [{"text": each} for each in step.pieces()]
    *first, last = ({"content": {"role": "model", "parts": [p]}} for p in parts)
    yield from ({"candidates": [each]} for each in first)
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    yield {"candidates": [last | {"finishReason": "STOP"}], "usageMetadata": usage}
