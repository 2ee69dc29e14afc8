"""Turns a program's request to its model into one that has the real key."""

import re
from urllib.parse import unquote, urlsplit

import h11

from uhpkit._proxy.access import ModelEndpoint, placeholder
from uhpkit._proxy.dialing import basic_login
from uhpkit._proxy.policy import Refusal
from uhpkit._proxy.relaying import Headers

_KEY_HEADERS = (b"authorization", b"x-api-key", b"x-goog-api-key", b"api-key")
# Not TRACE, whose answer is the request with its key.
_METHODS = (b"GET", b"HEAD", b"POST", b"PUT", b"PATCH", b"DELETE")
# What one server or another takes for a step up, even after decoding a second time.
_CLIMBING = re.compile(r"\.\.|\\|%(2e|2f|5c|25)", re.IGNORECASE)


def check(model: ModelEndpoint, request: h11.Request, target: str) -> None:
    """Refuse a request that is not for the model's API, as others may share its host."""
    base = urlsplit(model.url).path.rstrip("/")
    path = target.partition("?")[0]
    is_inside = f"{path}/".startswith(f"{base}/") and not _CLIMBING.search(
        unquote(path)
    )
    if not is_inside or request.method not in _METHODS:
        raise Refusal("that request is not for the model's endpoint")


def with_keys(model: ModelEndpoint, headers: Headers) -> Headers:
    """Return headers with the real key for each placeholder, and with no other key.

    With a key of its own, a program could leave data in another account.
    """
    values = {
        f"{scheme}{placeholder(name)}".encode(): f"{scheme}{key.strip()}".encode()
        for name, key in model.keys.items()
        for scheme in ("", "Bearer ")
    }
    # An answer that is compressed could not be searched for the key.
    sent = [(b"accept-encoding", b"identity")]
    for name, value in headers:
        if name not in (*_KEY_HEADERS, b"accept-encoding"):
            sent.append((name, value))
        elif name in _KEY_HEADERS and (value in values or not values):
            sent.append((name, values.get(value, value)))
    has_login = any(name == b"authorization" for name, _ in sent)
    return sent if has_login else [*sent, *basic_login(model.url, b"authorization")]
