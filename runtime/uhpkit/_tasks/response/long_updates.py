"""Encodes an update's long text a slice at a time, so that other callers get their turn."""

import asyncio
from dataclasses import replace

from uhpkit._harness_api.updates import Reasoning, Text, ToolCall, ToolResult, Update
from uhpkit._tasks.response.output import SLICE_LENGTH, encode_slices
from uhpkit._util.json import dumps

_SLICES_PER_TURN = 16


async def prepare(update: Update, room: int) -> tuple[Update, list[bytes] | None]:
    """Return an update, and the slices of its text if that is long.

    They stop short once they are past `room`, which is enough to refuse the update.
    """
    text: object = None
    match update:
        case Text() | Reasoning():
            text = update.text
        case ToolResult():
            text = update.output
        case ToolCall() if not isinstance(update.arguments, str):
            arguments = dumps(dict(update.arguments))
            if len(arguments) > SLICE_LENGTH:
                await asyncio.sleep(0)
            text = arguments.decode()
            del arguments
            update = replace(update, arguments=text)
        case ToolCall():
            text = update.arguments
    if not isinstance(text, str) or not SLICE_LENGTH < len(text) <= room:
        return update, None
    slices = []
    for index, encoded in enumerate(encode_slices(text)):
        slices.append(encoded)
        room -= len(encoded)
        if room < 0:
            break
        if index % _SLICES_PER_TURN == 0:
            await asyncio.sleep(0)
    return update, slices
