"""Reads the errors with which an agent answers."""

from acp import RequestError

SEE_LOG = "the server's log has the cause."
# ACP's own codes for a missing key and a spent quota. Gemini CLI uses HTTP's.
_WORDS_FOR_CODES = {"-32000": "authentication_error", "-32003": "quota exceeded"}
_SIGNS_OF_A_CUT = (
    "Incomplete response returned, reason: max_output_tokens",  # Codex
    "'errorKind': 'max_output_tokens'",  # Claude
)


def words_of(error: RequestError) -> str:
    """All that an error says, as text to search."""
    code = _WORDS_FOR_CODES.get(str(error.code), error.code)
    return f"{code} {error} {error.data or ''}"


def is_cut_reply(words: str) -> bool:
    """Whether the error is only that a reply reached its token limit."""
    return any(sign in words for sign in _SIGNS_OF_A_CUT)
