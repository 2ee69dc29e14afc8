"""`create_app(authenticate=...)`."""

import asyncio

import pytest

from tests.support.identities import ask, who
from tests.support.processes import KEY
from tests.support.wire import Wire, refusal, text_of
from uhpkit_api.errors import PermissionDeniedError


def test_it_decides_only_what_nothing_else_knows(start, issuer, token, tokens):
    asked = []

    async def authenticate(token):
        asked.append(token)
        return None if token == "bad" else "ann"

    wire = start(authenticate=authenticate, **issuer.settings)
    with Wire(wire.base_url, "good") as ann:
        assert text_of(ann.run("hi")) == "hi"
    foreign = issuer.sign(iss="https://other.invalid")
    assert [who(wire, each) for each in ("bad", foreign)] == [401, "ann"]
    known = [who(wire, each) for each in (KEY, token, issuer.sign())]
    assert known == ["default", "guest", "oidc:ann"]
    tokens("revoke", token)
    assert who(wire, token) == who(wire, issuer.sign(exp=1)) == 401
    assert asked == ["good", "bad", foreign]


def test_its_principals_have_limits_of_their_own(start):
    async def authenticate(token):
        return token

    wire = start(authenticate=authenticate, max_requests_per_minute=1)
    assert [who(wire, each) for each in ("a", "b", "a")] == ["a", "b", 429]


def test_a_name_that_could_pose_as_another_is_refused(start):
    names = ["chrn_1", "", "ann ", "a\nb", "a\0", "\ud800", "x" * 291]

    async def authenticate(token):
        return names[int(token)]

    wire = start(authenticate=authenticate)
    assert {who(wire, number) for number in range(len(names))} == {401}


@pytest.mark.parametrize("fault", ["raises", "hangs", "returns no name"])
def test_a_failure_lets_no_one_in(start, caplog, fault):
    async def authenticate(token):
        if fault == "raises":
            raise KeyError(token)
        if fault == "hangs":
            await asyncio.Event().wait()
        return True

    wire = start(authenticate=authenticate, max_authentication_seconds=0.1)
    answer = ask(wire, "s3cr3t", "GET", "/v1/harnesses")
    assert refusal(answer) == (503, "uhpkit_authentication_unavailable")
    assert "The authenticate function failed" in caplog.text
    assert "s3cr3t" not in caplog.text + answer.text  # AUTH-3
    assert who(wire, KEY) == "default"


def test_it_may_choose_its_own_refusal(start):
    async def authenticate(token):
        raise PermissionDeniedError("Ask for access first.")

    answer = ask(start(authenticate=authenticate), "t", "GET", "/v1/harnesses")
    assert refusal(answer) == (403, "insufficient_scope")
