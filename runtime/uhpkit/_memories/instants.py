"""Times as the protocol writes them, and as they are stored: microseconds since 1970."""

import time
from datetime import UTC, datetime, timedelta

from uhpkit._memories.faults import invalid

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> int:
    """Return the present instant."""
    return time.time_ns() // 1000


def parse(param: str, value: object) -> int | None:
    """Return the instant of an ISO 8601 date or time. One with no zone is in UTC."""
    if value is None:
        return None
    try:
        moment = datetime.fromisoformat(value if isinstance(value, str) else "")
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise invalid(param, "must be a time such as 2026-01-31T09:00:00Z") from None
    return (moment - _EPOCH) // _MICROSECOND


def show(instant: int) -> str:
    """Return an instant in ISO 8601."""
    return (_EPOCH + instant * _MICROSECOND).isoformat().replace("+00:00", "Z")
