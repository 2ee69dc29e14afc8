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
from typing import Any, NamedTuple

from uhpkit._util.json import dumps, encodable

log = logging.getLogger("uhpkit")
_audit_log = logging.getLogger("uhpkit.audit")
_audit_log.setLevel(logging.INFO)

_context: ContextVar[dict[str, Any]] = ContextVar("ids")
_mask: ContextVar[Callable[[str], str] | None] = ContextVar("mask", default=None)
_FLUSH_SECONDS = 0.1
_MAX_WAITING_ENTRIES = 50_000


class _LogEntry(NamedTuple):
    time: float
    level: str
    message: str
    fields: dict[str, Any]


def new_context(**ids: str) -> None:
    """Set the ids of a new piece of work. The asyncio tasks that it makes share them."""
    _context.set(ids)


def add_context(**ids: str) -> None:
    """Add ids to those of the current work."""
    _context.get({}).update(ids)


def mask_from_now_on(mask: Callable[[str], str]) -> None:
    """Have our handler mask what the current asyncio task logs, and the tasks that it makes."""
    _mask.set(mask)


def request_id() -> str:
    """Return the id of the request that the current work is for, or empty text."""
    return str(_context.get({}).get("request_id", ""))


def info(event: str, **fields: object) -> None:
    """Log a routine event, with its fields and the ids of the current work."""
    fields = _context.get({}) | fields
    if _StderrHandler.for_events:
        entry = _LogEntry(time.time(), "info", event, fields)
        _StderrHandler.for_events.entries.append(entry)
    elif log.isEnabledFor(logging.INFO):
        log.info("%s %s", event, dumps(fields).decode())


def audit(event: str, **fields: object) -> None:
    """Log a use of an operator's rights, whatever the level of the other lines."""
    fields = _context.get({}) | fields
    if _StderrHandler.installed:
        entry = _LogEntry(time.time(), "info", event, fields)
        _StderrHandler.installed.entries.append(entry)
    else:
        _audit_log.info("%s %s", event, dumps(fields).decode())


class MaskedException(Exception):
    """Stands in for an exception in a log record. Its text is the masked traceback."""


def masked_exception(error: BaseException, mask: Callable[[str], str]) -> BaseException:
    """Return the exception to log: itself, or a stand-in if its traceback needs masking.

    AUTH-3: a host's handlers get our records too, so a handler of ours cannot do this.
    """
    trace = "".join(traceback.format_exception(error)).rstrip()
    masked = mask(trace)
    return error if masked == trace else MaskedException(encodable(masked))


class _StderrHandler(logging.Handler):
    """Writes to standard error from a thread, so that a slow reader stalls no request.

    It takes routine entries directly, and writes in batches. With logging's records and
    `QueueHandler`, a trivial task's two lines cost 51 µs of CPU; here they cost 13.
    """

    installed: "_StderrHandler | None" = None
    """The process's handler, if logging is ours to arrange."""
    for_events: "_StderrHandler | None" = None
    """The process's handler, if it is installed at a level that shows routine events."""

    def __init__(self, render: Callable[[_LogEntry], bytes]) -> None:
        super().__init__()
        self.entries: deque[_LogEntry] = deque(maxlen=_MAX_WAITING_ENTRIES)
        self._render = render
        self._flush_wanted = threading.Event()
        self._flushed = threading.Event()
        threading.Thread(target=self._keep_writing, name="logs", daemon=True).start()
        atexit.register(self.flush)

    def emit(self, record: logging.LogRecord) -> None:
        mask = _mask.get()
        try:
            message = record.getMessage()
        except (TypeError, ValueError):
            if not mask:
                self.handleError(record)
                return
            # `handleError` would print the arguments unmasked.
            message = f"{record.msg!r} does not fit its arguments {record.args!r}"
        message = encodable(mask(message) if mask else message)
        fields = dict(_context.get({}))
        if record.exc_info and isinstance(record.exc_info[1], MaskedException):
            fields["exception"] = str(record.exc_info[1])
        elif record.exc_info and record.exc_info[0]:
            trace = logging.Formatter().formatException(record.exc_info)
            fields["exception"] = encodable(mask(trace) if mask else trace)
        level = record.levelname.lower()
        self.entries.append(_LogEntry(record.created, level, message, fields))
        if record.levelno >= logging.WARNING:
            self.flush()

    def flush(self) -> None:
        # If it is set still, the thread is stuck, and waiting is no use.
        if not self._flush_wanted.is_set():
            self._flushed.clear()
            self._flush_wanted.set()
            self._flushed.wait(_FLUSH_SECONDS)

    def _keep_writing(self) -> None:
        while True:
            was_wanted = self._flush_wanted.wait(_FLUSH_SECONDS)
            self._flush_wanted.clear()
            entries = [self.entries.popleft() for _ in range(len(self.entries))]
            text = b"".join(self._render(each) + b"\n" for each in entries)
            with suppress(OSError):
                while text:
                    written = os.write(2, text)
                    text = text[written:]
            if was_wanted:
                self._flushed.set()


@lru_cache(maxsize=1)
def _whole_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))


def _timestamp(entry: _LogEntry) -> str:
    second, millisecond = divmod(int(entry.time * 1000), 1000)
    return f"{_whole_second(second)}.{millisecond:03}Z"


def _as_json(entry: _LogEntry) -> bytes:
    first = {"time": _timestamp(entry), "level": entry.level, "message": entry.message}
    return dumps(first | entry.fields)


def _as_text(entry: _LogEntry) -> bytes:
    trace = entry.fields.pop("exception", "")
    fields = (f"{name}={value}" for name, value in entry.fields.items())
    lines = [" ".join([_timestamp(entry), entry.level, entry.message, *fields])]
    lines += [f"  {each}" for each in trace.splitlines()]
    return "\n".join(map(_escape_controls, lines)).encode()


def _escape_controls(line: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def is_json(log_format: str) -> bool:
    """Say whether standard error gets JSON lines under a `log_format`."""
    return log_format == "json" or (log_format == "auto" and not sys.stderr.isatty())


def to_standard_error(log_format: str, level: str) -> None:
    """Send all logging to standard error, in a process that is ours.

    An app that is mounted leaves logging to its host.
    """
    handler = _StderrHandler(_as_json if is_json(log_format) else _as_text)
    _StderrHandler.installed = handler
    _StderrHandler.for_events = handler if level == "info" else None
    logging.basicConfig(handlers=[handler], force=True)
    log.setLevel(level.upper())
    # It would report each attempt to reconnect, and we report the outage.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
