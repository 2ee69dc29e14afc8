"""Conditional requests and byte ranges (RFC 9110, sections 13 and 14)."""

import re
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Self

from .decoding import Incoming
from .failures import APIError, InvalidRequestError

# The digits are bounded, since Python refuses to convert thousands of them.
_RANGE = re.compile(r"([0-9]{1,40})-([0-9]{0,40})|-([0-9]{1,40})")


@dataclass(frozen=True, slots=True)
class Conditions:
    """The headers that make a request depend on the present state of its target."""

    if_match: str | None = None
    if_none_match: str | None = None
    if_modified_since: str | None = None
    if_unmodified_since: str | None = None
    if_range: str | None = None
    ranges: str | None = None

    @classmethod
    def of(cls, request: Incoming) -> Self:
        def header(name: str) -> str | None:
            lines = request.every(name)
            return ", ".join(lines) if lines else None

        return cls(
            if_match=header("if-match"),
            if_none_match=header("if-none-match"),
            if_modified_since=header("if-modified-since"),
            if_unmodified_since=header("if-unmodified-since"),
            if_range=header("if-range"),
            ranges=header("range") if request.method == "GET" else None,
        )

    def check_write(self, etag: str | None) -> None:
        """Refuse a change to a target with this ETag. None means that it is absent."""
        if etag is None:
            if self.if_match is not None:
                raise _failed("If-Match")
            return
        self.check_read(etag, None)
        if self.is_current(etag, None):
            raise _failed("If-None-Match")

    def check_read(self, etag: str | None, modified_at: int | None) -> None:
        """Refuse a read that was meant for another state of its target."""
        if self.if_match is not None:
            tags = _tags(self.if_match)
            if "*" not in tags and not (_is_strong(etag) and etag in tags):
                raise _failed("If-Match")
            return
        since = _seconds(self.if_unmodified_since)
        if since is not None and modified_at is not None and modified_at > since:
            raise _failed("If-Unmodified-Since")

    def is_current(self, etag: str | None, modified_at: int | None) -> bool:
        """Whether the caller says that it has this state already."""
        if self.if_none_match is not None:
            tags = {each.removeprefix("W/") for each in _tags(self.if_none_match)}
            return "*" in tags or (etag is not None and etag.removeprefix("W/") in tags)
        since = _seconds(self.if_modified_since)
        return since is not None and modified_at is not None and modified_at <= since

    def wanted_bytes(
        self, size: int, etag: str | None, modified_at: int | None
    ) -> range | None:
        """The part to send, which is empty if it lies past the end. None means all."""
        if self.ranges is None:
            return None
        if self.if_range is not None:
            is_same_tag = _is_strong(etag) and self.if_range == etag
            since = _seconds(self.if_range)
            if not (is_same_tag or (since is not None and since == modified_at)):
                return None
        return _part(self.ranges, size)


def _failed(header: str) -> APIError:
    return InvalidRequestError(
        f"The condition in {header} does not hold; read the object again.",
        code="precondition_failed",
        status=412,
        param=header,
    )


def _tags(header: str) -> list[str]:
    # A tag may hold a comma.
    return re.findall(r'(?:W/)?"[^"]*"|[^\s,]+', header)


def _is_strong(etag: str | None) -> bool:
    return etag is not None and not etag.startswith("W/")


def _seconds(header: str | None) -> int | None:
    """The time in a header. One that is no date is to be ignored."""
    try:
        date = parsedate_tz(header)
        return mktime_tz(date) if date else None
    except (ValueError, OverflowError):
        return None


def _part(header: str, size: int) -> range | None:
    """A server may ignore Range, as we do if it is malformed or asks for several parts."""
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
