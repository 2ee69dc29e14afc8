"""One reply of a scripted model, as each vendor's stream of events or error."""

import json
import re
import uuid
from itertools import count
from typing import NamedTuple

INPUT_TOKENS, OUTPUT_TOKENS = 100, 7
THOUGHT = "Pondering."


class Say(NamedTuple):
    text: str
    is_cut: bool = False
    """Whether the reply ends here because of the token limit."""

    def pieces(self):
        return re.findall(r"\S+\s*", self.text)


class Call(NamedTuple):
    name: str
    arguments: dict | str
    """Text is the input of one of OpenAI's custom tools."""
    namespace: str | None = None
    id: str = ""


class Refuse(NamedTuple):
    """The provider answers with an error, of a kind that `_ERRORS` has."""

    kind: str = "other"


PRIVATE = "org-private-4711"
"""Every error has it, as real ones name the account. No caller may see it."""

# For each vendor and kind: the status, the vendor's name for it, and the telling words.
_ERRORS = {
    "openai": {
        "other": (400, "invalid_value", "The model is out of order"),
        "context": (400, "context_length_exceeded", "Input exceeds the context window"),
        "rate": (429, "rate_limit_exceeded", "Rate limit reached"),
        "quota": (429, "insufficient_quota", "You exceeded your current quota"),
        "key": (401, "invalid_api_key", "Incorrect API key provided"),
    },
    "anthropic": {
        "other": (400, "invalid_request_error", "The model is out of order"),
        "context": (400, "invalid_request_error", "prompt is too long: 9 tokens > 8"),
        "rate": (429, "rate_limit_error", "This would exceed the rate limit"),
        "quota": (400, "invalid_request_error", "Your credit balance is too low"),
        "key": (401, "authentication_error", "invalid x-api-key"),
    },
    "google": {
        "other": (400, "INVALID_ARGUMENT", "The model is out of order"),
        "context": (
            400,
            "INVALID_ARGUMENT",
            "The input token count (9) exceeds the maximum number of tokens allowed (8)",
        ),
        "rate": (
            429,
            "RESOURCE_EXHAUSTED",
            "You exceeded your current quota. Please retry in 0.01s",
        ),
        "quota": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota"),
        "key": (400, "INVALID_ARGUMENT", "API key not valid"),
    },
}


def vendor_of(path):
    endings = {
        "/responses": "openai",
        "/messages": "anthropic",
        "GenerateContent": "google",
    }
    path = path.partition("?")[0]
    return next((each for end, each in endings.items() if path.endswith(end)), None)


def events(vendor, parts, body):
    """The stream of a reply that is made of these `Say` and `Call` parts."""
    dialects = {"openai": _openai, "anthropic": _anthropic, "google": _google}
    return dialects[vendor](parts, body)


def error(vendor, kind):
    """The status and the body of a refusal."""
    status, name, words = _ERRORS[vendor][kind]
    fields = {"message": f"{words} ({PRIVATE})."}
    if vendor == "anthropic":
        return status, {"type": "error", "error": fields | {"type": name}}
    if vendor == "openai":
        family = name if kind == "quota" else "invalid_request_error"
        return status, {"error": fields | {"type": family, "code": name}}
    if status == 429:  # Only the period tells a rate limit from a spent quota.
        period = "PerDay" if kind == "quota" else "PerMinute"
        detail = {"@type": "type.googleapis.com/google.rpc.QuotaFailure"}
        fields["details"] = [detail | {"violations": [{"quotaId": period}]}]
    return status, {"error": fields | {"code": status, "status": name}}


def _is_cut(parts):
    return isinstance(parts[-1], Say) and parts[-1].is_cut


def _openai(parts, body):
    indexes = count()

    def item(opening, whole, *deltas):
        key = f"item_{uuid.uuid4().hex}"
        at = {"output_index": next(indexes)}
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
    if isinstance(parts[0], Say):
        yield from item(
            {"type": "reasoning", "summary": []},
            {"summary": [{"type": "summary_text", "text": THOUGHT}]},
            ("reasoning_summary_part.added", {"summary_index": 0}),
            ("reasoning_summary_text.delta", {"summary_index": 0, "delta": THOUGHT}),
        )
    for part in parts:
        if isinstance(part, Say):
            content = {"type": "output_text", "text": part.text, "annotations": []}
            yield from item(
                {"type": "message", "role": "assistant", "content": []},
                {"content": [content]},
                *(("output_text.delta", {"delta": each}) for each in part.pieces()),
            )
        elif isinstance(part.arguments, str):
            call = {"type": "custom_tool_call", "call_id": part.id, "name": part.name}
            yield from item(call | {"input": ""}, {"input": part.arguments})
        else:
            call = {"type": "function_call", "call_id": part.id, "name": part.name}
            call |= {"namespace": part.namespace} if part.namespace else {}
            arguments = json.dumps(part.arguments)
            delta = ("function_call_arguments.delta", {"delta": arguments})
            yield from item(call | {"arguments": ""}, {"arguments": arguments}, delta)
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    response["usage"] = usage | {"total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    if _is_cut(parts):
        response["incomplete_details"] = {"reason": "max_output_tokens"}
        yield {"type": "response.incomplete", "response": response}
    else:
        yield {"type": "response.completed", "response": response}


def _anthropic(parts, body):
    indexes = count()

    def block(opening, *deltas):
        index = next(indexes)
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}

    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": body["model"], "content": []}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 0}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    if isinstance(parts[0], Say):
        yield from block(
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": THOUGHT},
            {"type": "signature_delta", "signature": "signed"},
        )
    for part in parts:
        if isinstance(part, Say):
            deltas = ({"type": "text_delta", "text": each} for each in part.pieces())
            yield from block({"type": "text", "text": ""}, *deltas)
        else:
            arguments = json.dumps(part.arguments)
            yield from block(
                {"type": "tool_use", "id": part.id, "name": part.name, "input": {}},
                {"type": "input_json_delta", "partial_json": arguments},
            )
    reason = "tool_use" if isinstance(parts[-1], Call) else "end_turn"
    reason = "max_tokens" if _is_cut(parts) else reason
    usage = {"output_tokens": OUTPUT_TOKENS}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _google(parts, body):
    pieces = [{"text": THOUGHT, "thought": True}] if isinstance(parts[0], Say) else []
    for part in parts:
        if isinstance(part, Say):
            pieces += [{"text": each} for each in part.pieces()]
        else:
            call = {"id": part.id, "name": part.name, "args": part.arguments}
            pieces.append({"functionCall": call})
    *first, last = ({"content": {"role": "model", "parts": [p]}} for p in pieces)
    yield from ({"candidates": [each]} for each in first)
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    last["finishReason"] = "MAX_TOKENS" if _is_cut(parts) else "STOP"
    yield {"candidates": [last], "usageMetadata": usage}
