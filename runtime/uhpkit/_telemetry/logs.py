"""Structured logs. A line has the ids of the work that it comes from, and no content."""

import atexit
import logging
import os
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from uhpkit._util.json import dumps, encodable

log = logging.getLogger("uhpkit")

_ids: ContextVar[dict[str, Any]] = ContextVar("ids")
_Line = tuple[float, str, str, dict[str, Any]]
_FLUSH_SECONDS = 0.1
_MAX_WAITING_LINES = 50_000


def begin(**ids: str) -> None:
    """Start a piece of work. The asyncio tasks that it makes share its ids."""
    _ids.set(ids)


def tag(**ids: str) -> None:
    _ids.get({}).update(ids)


def request_id() -> str:
    return str(_ids.get({}).get("request_id", ""))


def note(event: str, **fields: object) -> None:
    """Record something routine."""
    if output := _Output.current:  # A LogRecord would cost a tenth of a whole task.
        if output.takes_notes:
            output.lines.append((time.time(), "info", event, _ids.get({}) | fields))
    elif log.isEnabledFor(logging.INFO):
        log.info("%s %s", event, dumps(_ids.get({}) | fields).decode())


class MaskedException(Exception):
    """Stands in for an exception in a log record. Its text is the masked traceback."""


def masked_exception(error: BaseException, mask: Callable[[str], str]) -> BaseException:
    """The exception to log: itself, or a stand-in if its traceback needs masking.

    AUTH-3: a host's handlers get our records too, so a handler of ours cannot do this.
    """
    trace = "".join(traceback.format_exception(error)).rstrip()
    masked = mask(trace)
    return error if masked == trace else MaskedException(encodable(masked))


class _Output(logging.Handler):
    """Writes to standard error from a thread, so that a slow reader stalls no request."""

    current: "_Output | None" = None

    def __init__(self, *, as_json: bool, takes_notes: bool) -> None:
        super().__init__()
        self.takes_notes = takes_notes
        self.lines: deque[_Line] = deque(maxlen=_MAX_WAITING_LINES)
        self._render = _as_json if as_json else _as_text
        self._is_urgent, self._is_written = threading.Event(), threading.Event()
        threading.Thread(target=self._keep_writing, name="logs", daemon=True).start()
        atexit.register(self.flush)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            message, fields = record.getMessage(), dict(_ids.get({}))
        except (TypeError, ValueError):
            return self.handleError(record)
        if record.exc_info and isinstance(record.exc_info[1], MaskedException):
            fields["exception"] = str(record.exc_info[1])
        elif record.exc_info and record.exc_info[0]:
            trace = logging.Formatter().formatException(record.exc_info)
            fields["exception"] = encodable(trace)
        level = record.levelname.lower()
        self.lines.append((record.created, level, encodable(message), fields))
        if record.levelno >= logging.WARNING:
            self.flush()
        return None

    def flush(self) -> None:
        # If it is set still, the thread is stuck, and waiting is no use.
        if not self._is_urgent.is_set():
            self._is_written.clear()
            self._is_urgent.set()
            self._is_written.wait(_FLUSH_SECONDS)

    def _keep_writing(self) -> None:
        while True:
            was_urgent = self._is_urgent.wait(_FLUSH_SECONDS)
            self._is_urgent.clear()
            lines = [self.lines.popleft() for _ in range(len(self.lines))]
            text = self._render(lines) if lines else b""
            with suppress(OSError):
                while text:
                    text = text[os.write(2, text) :]
            if was_urgent:
                self._is_written.set()


@lru_cache(maxsize=1)
def _stamp(millisecond: int) -> str:
    second, rest = divmod(millisecond, 1000)
    return f"{time.strftime('%FT%T', time.gmtime(second))}.{rest:03}Z"


def _as_json(lines: list[_Line]) -> bytes:
    records = [
        {
            "time": _stamp(int(moment * 1000)),
            "level": level,
            "message": message,
            **fields,
        }
        for moment, level, message, fields in lines
    ]
    # Inside a string that quote would be escaped, so this finds only the seams.
    return dumps(records)[1:-1].replace(b'},{"time":', b'}\n{"time":') + b"\n"


def _as_text(lines: list[_Line]) -> bytes:
    return b"".join(_text_of(*each) + b"\n" for each in lines)


def _text_of(moment: float, level: str, message: str, fields: dict[str, Any]) -> bytes:
    trace = fields.pop("exception", "")
    line = " ".join(
        [
            _stamp(int(moment * 1000)),
            level,
            message,
            *(f"{k}={v}" for k, v in fields.items()),
        ]
    )
    lines = (line, *(f"  {each}" for each in trace.splitlines()))
    shown = (
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in e) for e in lines
    )
    return "\n".join(shown).encode()


def to_standard_error(form: str, level: str) -> None:
    """For a process that is ours. An app that is mounted leaves logging to its host."""
    as_json = form == "json" or (form == "auto" and not sys.stderr.isatty())
    _Output.current = _Output(as_json=as_json, takes_notes=level == "info")
    logging.basicConfig(handlers=[_Output.current], force=True)
    log.setLevel(level.upper())
    # It would report each attempt to reconnect, and we report the outage.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
