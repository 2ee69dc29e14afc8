"""The harnesses that the benchmarks serve, and a bare Starlette app to compare with.

For `agent` and `clock`, a prompt is the number of text deltas to send, or "hold" to send
one and then wait. `agent` also takes "write N", to write that many files anew.
"""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from uhpkit import Task, Text, Update


async def _words(prompt: str) -> AsyncIterator[str]:
    for _ in range(1 if prompt == "hold" else int(prompt)):
        yield "word "
    if prompt == "hold":
        await asyncio.sleep(3600)


async def agent(task: Task) -> AsyncIterator[Update]:
    """A harness that sends its deltas as fast as it can."""
    if task.prompt.startswith("write "):
        for number in range(int(task.prompt.split()[1])):
            folder = task.workspace / str(number // 100)
            folder.mkdir(exist_ok=True)
            (folder / f"{number}.txt").write_text(uuid.uuid4().hex)
        return
    async for word in _words(task.prompt):
        yield Text(word)


async def clock(task: Task) -> AsyncIterator[Update]:
    """A harness that sends the current time as a delta, 50 times a second."""
    start = time.monotonic()
    for number in range(1, 2 if task.prompt == "hold" else int(task.prompt) + 1):
        yield Text(f"@{time.time_ns()} ")
        await asyncio.sleep(start + number / 50 - time.monotonic())
    if task.prompt == "hold":
        await asyncio.sleep(3600)


def _response(text: str) -> dict[str, Any]:
    """Build the same response object that uhpkit sends."""
    key = uuid.uuid4().hex
    part = {"type": "output_text", "annotations": [], "text": text}
    item = {"id": f"msg_{key}_0", "status": "completed", "type": "message"}
    return {
        "id": f"resp_{key}",
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        "error": None,
        "incomplete_details": None,
        "previous_response_id": None,
        "model": "default",
        "output": [item | {"role": "assistant", "content": [part]}],
        "store": True,
        "usage": None,
        "metadata": {
            "session_id": f"hsess{key}",
            "harness_id": f"chrn_{key}",
            "ignored_fields": [],
        },
    }


async def _events(prompt: str) -> AsyncIterator[str]:
    words: list[str] = []
    async for word in _words(prompt):
        event = {
            "type": "response.output_text.delta",
            "sequence_number": len(words),
            "item_id": "msg_1",
            "output_index": 0,
            "content_index": 0,
            "delta": word,
        }
        words.append(word)
        yield f"data: {json.dumps(event)}\n\n"
    last = {"type": "response.completed", "response": _response("".join(words))}
    yield f"data: {json.dumps(last)}\n\n"


async def _create(request: Request) -> Response:
    body = await request.json()
    if body.get("stream"):
        return StreamingResponse(_events(body["input"]), media_type="text/event-stream")
    return JSONResponse(_response("".join([w async for w in _words(body["input"])])))


bare = Starlette(routes=[Route("/v1/responses", _create, methods=["POST"])])
