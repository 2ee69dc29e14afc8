"""The headers that tell a browser how little our pages may do."""

_NOTHING = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_COMMON = {
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "no-referrer",
    "cross-origin-opener-policy": "same-origin",
}

DATA = _COMMON | {"content-security-policy": _NOTHING}
"""For what is no page, such as the OpenAPI document."""

CONSOLE = _COMMON | {
    "content-security-policy": f"{_NOTHING}; script-src 'self'; style-src 'self'; "
    "img-src 'self' data: blob:; connect-src 'self'"
}
"""For the console, which runs our scripts and calls our API."""


def for_document(style_hash: str) -> dict[str, str]:
    """Return the headers of a page that has one style element, and runs and loads nothing."""
    allowed = f"style-src '{style_hash}'; img-src data:"
    return _COMMON | {"content-security-policy": f"{_NOTHING}; {allowed}"}
