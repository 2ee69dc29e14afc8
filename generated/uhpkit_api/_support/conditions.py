# uhpkit generated this conditions.py. Do not edit it.
"""Conditional requests and byte ranges (RFC 9110, sections 13 and 14)."""

import re
from email.utils import mktime_tz, parsedate_tz

from starlette.requests import Request

from .failures import APIError, InvalidRequestError

# The digits are bounded, since Python refuses to convert thousands of them.
_RANGE = re.compile(r"([0-9]{1,40})-([0-9]{0,40})|-([0-9]{1,40})")


class Conditions:
    """Judges a request's conditional headers against the present state of its target."""

    def __init__(
        self, request: Request, etag: str | None, modified_at: int | None = None
    ) -> None:
        self._request = request
        self._etag = etag
        self._strong_etag = None if etag is None or etag.startswith("W/") else etag
        self._modified_at = modified_at

    def _header(self, name: str) -> str | None:
        lines = self._request.headers.getlist(name)
        return ", ".join(lines) if lines else None

    def check_write(self) -> None:
        """Refuse a change whose conditions fail. A target with no ETag is absent."""
        if self._etag is None:
            if self._header("if-match") is not None:
                raise _failed("If-Match")
            return
        self.check_read()
        if self.is_current():
            raise _failed("If-None-Match")

    def check_read(self) -> None:
        """Refuse a read that was meant for another state of its target."""
        if_match = self._header("if-match")
        if if_match is not None:
            if _tags(if_match).isdisjoint(["*", self._strong_etag]):
                raise _failed("If-Match")
        elif self._was_modified_since("if-unmodified-since"):
            raise _failed("If-Unmodified-Since")

    def is_current(self) -> bool:
        """Whether the caller says that it has this state already."""
        if_none_match = self._header("if-none-match")
        if if_none_match is None:
            return self._was_modified_since("if-modified-since") is False
        tags = {each.removeprefix("W/") for each in _tags(if_none_match)}
        etag = self._etag
        return "*" in tags or (etag is not None and etag.removeprefix("W/") in tags)

    def _was_modified_since(self, header: str) -> bool | None:
        """Compare with the time in a header, or give None if either time is unknown."""
        since = _seconds(self._header(header))
        if since is None or self._modified_at is None:
            return None
        return self._modified_at > since

    def wanted_bytes(self, size: int) -> range | None:
        """The part to send, which is empty if it lies past the end. None means all."""
        ranges = self._header("range")
        if ranges is None or self._request.method != "GET":
            return None
        if_range = self._header("if-range")
        if if_range is not None and if_range != self._strong_etag:
            since = _seconds(if_range)
            if since is None or since != self._modified_at:
                return None
        return _parse_range(ranges, size)


def _failed(header: str) -> APIError:
    return InvalidRequestError(
        f"The condition in {header} does not hold; read the object again.",
        code="precondition_failed",
        status=412,
        param=header,
    )


def _tags(header: str) -> set[str]:
    # A tag may hold a comma.
    return set(re.findall(r'(?:W/)?"[^"]*"|[^\s,]+', header))


def _seconds(header: str | None) -> int | None:
    """The time in a header. One that is no date is to be ignored."""
    try:
        date = parsedate_tz(header)
        return mktime_tz(date) if date else None
    except (ValueError, OverflowError):
        return None


def _parse_range(header: str, size: int) -> range | None:
    """The bytes that a Range header asks for.

    A server may ignore Range, as we do if it is malformed or asks for several parts.
    """
    unit, _, listed = header.partition("=")
    specs = [each.strip() for each in listed.split(",") if each.strip()]
    if unit.lower() != "bytes" or not specs:
        return None
    parts = []
    for spec in specs:
        match = _RANGE.fullmatch(spec)
        if not match:
            return None
        first, last, suffix = match.groups()
        if suffix:
            if int(suffix) and not size:
                return None  # It can be met, yet no Content-Range can say "nothing".
            part = range(max(size - int(suffix), 0), size)
        elif last and int(last) < int(first):
            return None
        else:
            part = range(int(first), min(int(last) + 1, size) if last else size)
        if part:
            parts.append(part)
    if len(parts) > 1:
        return None
    return parts[0] if parts else range(0)
