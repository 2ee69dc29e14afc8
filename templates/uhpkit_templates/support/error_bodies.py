"""Makes a typed error of a refusal, whether or not its body is UHP's envelope."""

import html
import math
import re
import time
from contextlib import suppress
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx2
from pydantic_core import from_json

from .api import ApiDescription, Operation
from .failures import BY_TYPE, APIError, for_status
from .reply_forms import essence, with_media_type, with_status

MAX_ERROR_BYTES = 1024 * 1024

_SUMMARY_LENGTH = 300
# Where problem details, FastAPI, OAuth 2 and JSON:API explain themselves, best first.
_MESSAGE_KEYS = ("detail", "message", "error_description", "msg", "title")
_NESTING_KEYS = ("error", "errors")
_HTML_TITLE = re.compile(r"<title>([^<]*)", re.IGNORECASE)


def decode_error(
    api: ApiDescription,
    operation: Operation[Any],
    response: httpx2.Response,
    content: bytes,
) -> APIError:
    """The typed error for an answer: by its code, else its type, else its status.

    `content` is as much of its body as was read.
    """
    content_type = response.headers.get("content-type", "")
    body = plain_body(content, content_type)
    envelope = body.get("error") if isinstance(body, dict) else None
    fields = envelope if isinstance(envelope, dict) else {}
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    error_class = (
        api.errors.get(texts.get("code", ""))
        or BY_TYPE.get(texts.get("type", ""))
        or for_status(response.status_code)
    )
    error = error_class(
        texts.get("message") or _message(response, body),
        code=texts.get("code") or f"http_{response.status_code}",
        status=response.status_code,
        param=texts.get("param"),
        detail=fields["detail"] if isinstance(fields.get("detail"), dict) else None,
        body=body,
    )
    error.type = texts.get("type", error.type)
    error.headers = response.headers
    declared = with_status(operation.errors, response.status_code)
    for reply in (with_media_type(declared, content_type) or declared)[:1]:
        with suppress(
            ValueError
        ):  # A body that breaks its schema must not hide the error.
            error.model = reply.codec.parse(content)
    with suppress(KeyError, ValueError, OverflowError):
        seconds = _seconds_until(response.headers["retry-after"])
        error.retry_after = max(seconds, 0) if math.isfinite(seconds) else None
    return error


def plain_body(content: bytes, content_type: str) -> Any:
    """A body as parsed JSON, else as text, else as bytes. An empty one is None."""
    if not content:
        return None
    with suppress(ValueError):
        return from_json(content, allow_inf_nan=False)
    media_type = essence(content_type) or "text/plain"
    if not (media_type.startswith("text/") or media_type.endswith(("json", "xml"))):
        return content
    header = Message()
    header["content-type"] = content_type
    try:
        return content.decode(header.get_content_charset("utf-8"), "replace")
    except (LookupError, ValueError):
        return content.decode(errors="replace")


def _message(response: httpx2.Response, body: object) -> str:
    """One short, printable line about a refusal."""
    if isinstance(body, str) and body.lstrip().startswith("<"):
        title = _HTML_TITLE.search(body)
        body = html.unescape(title[1]) if title else None
    words = " ".join(_explanation(body).split())
    summary = "".join(filter(str.isprintable, words[:_SUMMARY_LENGTH]))
    if len(words) > _SUMMARY_LENGTH:
        summary += "..."
    opening = f"The server answered {response.reason_phrase!r}"
    if summary in ("", response.reason_phrase):
        return f"{opening}."
    return f"{opening}: {summary}"


def _explanation(value: object) -> str:
    """The words for people in an error's body, if it has them in a usual place."""
    if isinstance(value, list):
        return "; ".join(filter(None, map(_explanation, value)))
    if not isinstance(value, dict):
        return value if isinstance(value, str) else ""
    found = (_explanation(value.get(key)) for key in _MESSAGE_KEYS + _NESTING_KEYS)
    text = next(filter(None, found), "")
    if text and isinstance(value.get("loc"), list):  # FastAPI's path to the fault.
        return f"{'.'.join(map(str, value['loc']))}: {text}"
    return text


def _seconds_until(moment: str) -> float:
    date = parsedate_tz(moment)
    return mktime_tz(date) - time.time() if date else float(moment)
