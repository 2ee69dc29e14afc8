"""The notices that a response keeps, for callers who read no stream."""

from uhpkit_api.typed_dicts import ResponseNotice

_MAX_NOTICES = 32
_MAX_CODE_LENGTH = 100
_MAX_MESSAGE_LENGTH = 1000


class NoticeList:
    """A task's notices, bounded because every copy of the response repeats them.

    The newest is always kept, as the server's word on skipped artifacts comes last.
    """

    def __init__(self) -> None:
        self._kept: list[ResponseNotice] = []
        self._left_out = 0

    def add(self, code: str, message: str) -> None:
        if len(self._kept) == _MAX_NOTICES:
            self._kept.pop()
            self._left_out += 1
        if len(message) > _MAX_MESSAGE_LENGTH:
            message = message[: _MAX_MESSAGE_LENGTH - 1] + "…"
        code = code[:_MAX_CODE_LENGTH]
        self._kept.append(ResponseNotice(code=code, message=message))

    def shown(self) -> list[ResponseNotice]:
        """Return the notices for the response's metadata, with a count of any left out."""
        notices = list(self._kept)
        if self._left_out:
            message = f"Notices that only the stream has: {self._left_out}."
            gap = ResponseNotice(code="uhpkit_notices_left_out", message=message)
            notices.insert(-1, gap)
        return notices
