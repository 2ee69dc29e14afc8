"""Keeps secrets out of all that a harness yields, even if they come in pieces.

They are a secret answer (GAP-43), and the credentials of a published harness.
"""

import re
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from uhpkit._harness_api.task import TaskFailed
from uhpkit._harness_api.updates import (
    ModelChosen,
    Reasoning,
    State,
    Text,
    Update,
    Usage,
)
from uhpkit._tasks.response.state import decode_state, encode_state
from uhpkit._telemetry import logs
from uhpkit._util import threads
from uhpkit._util.redaction import HIDDEN, written_forms


class _Mask:
    """Replaces secrets, in any of the forms in which they are written."""

    def __init__(self, *secrets: str) -> None:
        forms = {form for each in secrets for form in written_forms(each)}
        self.forms = sorted(forms, key=len, reverse=True)
        self.pattern = re.compile("|".join(map(re.escape, self.forms)))

    def data(self, value: Any) -> Any:
        """Return text, or JSON data, without the secret."""
        if isinstance(value, str):
            return self.pattern.sub(HIDDEN, value)
        if isinstance(value, Mapping):
            return {self.data(key): self.data(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(each) for each in value]
        return HIDDEN if value is not None and str(value) in self.forms else value

    def update(self, update: Any) -> Any:
        """Return an update without the secret in any of its texts."""
        if isinstance(update, State):
            return State(self.data(decode_state(encode_state(update.value))))
        if not is_dataclass(update) or isinstance(update, type):
            raise TypeError("a harness yields updates such as Text('...')")
        values = {each.name: getattr(update, each.name) for each in fields(update)}
        texts = {
            k: v
            for k, v in values.items()
            if isinstance(v, str | Mapping) and k != "kind"
        }
        return replace(
            update, **{name: self.data(value) for name, value in texts.items()}
        )

    def start_of_unfinished(self, text: str, start: int) -> int:
        """Return where the end of a text begins that could become the secret."""
        for index in range(max(start, len(text) - len(self.forms[0]) + 1), len(text)):
            if any(form.startswith(text[index:]) for form in self.forms):
                return index
        return len(text)


class _Stream:
    """One kind of text, whose end is held back while it could still become the secret."""

    def __init__(self, mask: _Mask) -> None:
        self._mask = mask
        self._tail = ""
        self._sent = 0
        """How much of the tail had to be let go, because something else came."""

    def feed(self, piece: str) -> str:
        """Take a piece, and return what can be shown now."""
        text, shown, position, end = self._tail + piece, [], self._sent, 0
        for found in self._mask.pattern.finditer(text):
            shown += [text[position : found.start()], HIDDEN]
            position = end = found.end()
        held = self._mask.start_of_unfinished(text, end)
        shown.append(text[position:held])
        self._tail, self._sent = text[held:], max(position - held, 0)
        return "".join(shown)

    def release(self) -> str:
        """Return what is held back. If the rest of the secret follows, that is still hidden."""
        held, self._sent = self._tail[self._sent :], len(self._tail)
        return held


def without(secret: str | None, value: Any) -> Any:
    """Return text, or JSON data, with a secret replaced."""
    return _Mask(secret).data(value) if secret else value


async def masked(
    updates: AsyncIterator[Update], *secrets: str
) -> AsyncIterator[Update]:
    """Yield a harness's updates with secrets replaced, and keep them out of its logging."""
    mask = _Mask(*secrets)
    logs.mask_from_now_on(mask.data)
    answer, reasoning = _Stream(mask), _Stream(mask)
    last: Text | Reasoning | None = None

    def stream_of(update: Text | Reasoning) -> _Stream:
        return answer if isinstance(update, Text) else reasoning

    def released() -> Iterator[Update]:
        held = stream_of(last).release() if last else ""
        if last and held:
            yield replace(last, text=held)

    try:
        async for update in updates:
            if isinstance(update, Text | Reasoning) and not isinstance(
                update, ModelChosen
            ):
                if last != replace(update, text=""):
                    for each in released():
                        yield each
                last = replace(update, text="")
                feed = stream_of(update).feed
                shown = await threads.compute(len(update.text), feed, update.text)
                yield replace(update, text=shown)
                continue
            if not isinstance(
                update, Usage | State | ModelChosen
            ):  # These show no item.
                for each in released():
                    yield each
            yield await threads.run_computation(mask.update, update)
    except TaskFailed as error:
        raise TaskFailed(
            mask.data(str(error)),
            code=mask.data(error.code),
            reason=mask.data(error.reason),
        ) from None
    for each in released():
        yield each
