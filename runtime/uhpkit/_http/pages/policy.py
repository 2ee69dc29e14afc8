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

CONSOLE = _COMMON | {
    "content-security-policy": f"{_NOTHING}; script-src 'self'; style-src 'self'; "
    "img-src 'self' data: blob:; connect-src 'self'"
}
"""For the console, which runs our scripts and calls our API."""
