"""Calls from a browser."""

import httpx2
import pytest

ORIGIN = "https://app.example"


@pytest.mark.parametrize(
    ("listed", "allowed"),
    [("", None), ("https://b.example", None), (ORIGIN, ORIGIN), ("*", "*")],
)
def test_only_listed_origins_may_call_from_a_browser(start, listed, allowed):
    wire = start(cors_origins=listed)
    asking = {"origin": ORIGIN, "access-control-request-method": "POST"}
    asking["access-control-request-headers"] = "authorization, uhp-version"
    preflight = httpx2.options(wire.base_url.join("/v1/responses"), headers=asking)
    refused = wire.get("/v1/sessions/absent", headers={"origin": ORIGIN})
    for answer in (preflight, refused):
        assert answer.headers.get("access-control-allow-origin") == allowed
    if allowed:
        assert "authorization" in preflight.headers["access-control-allow-headers"]
        assert "UHP-Version" in refused.headers["access-control-expose-headers"]
