"""Discovery, and choosing a protocol version."""

from tests.support.wire import Wire, refusal


def test_discovery_is_public_and_claims_what_works(wire):  # VER-3 VER-4 VER-5
    with Wire(wire.base_url) as anonymous:
        found = anonymous.ok("GET", "/v1/uhp")
    assert found == wire.ok("GET", "/v1/uhp")
    assert found["conformance_class"] == "full"
    needed = "streaming sessions cancellation files_input files_output session_listing"
    for name in (
        *needed.split(),
        "harness_management",
        "session_sharing",
        "idempotency",
        "memories",
    ):
        assert found["capabilities"][name] is True
    assert found["capabilities"]["plugins"] is True
    assert found["capabilities"]["environments"] is False


def test_each_listed_version_is_served_and_no_other(wire):  # VER-1 VER-2
    found = wire.ok("GET", "/v1/uhp")
    assert wire.get("/v1/absent").headers["uhp-version"] == found["default_version"]
    for version in found["versions"]:
        wire.headers["uhp-version"] = version
        for answer in (
            wire.get("/v1/uhp"),
            wire.get("/v1/harnesses"),
            wire.submit("x"),
        ):
            assert (answer.status_code, answer.headers["uhp-version"]) == (200, version)
    wire.headers["uhp-version"] = "1999-01-01"
    for answer in (wire.get("/v1/uhp"), wire.submit("x")):
        assert refusal(answer) == (400, "unsupported_protocol_version")
        assert answer.json()["error"]["detail"]["supported"] == found["versions"]
