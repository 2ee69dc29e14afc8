"""The ways in which real agents pass on a provider's refusal, played by the stand-in."""

import json

import pytest

from tests.support.acp import as_every_preset, chunk
from tests.support.wire import text_of

PRIVATE = "org-private-4711"
CONTEXT, RATE, QUOTA = (
    "uhpkit_context_length_exceeded",
    "rate_limited",
    "quota_exhausted",
)
KEY = "provider_error"
BROKEN = {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with as_every_preset(tmp_path_factory.mktemp("acp")) as run:
        yield run


def codex(text, *more):
    return (
        "codex",
        ("update", "session_info_update", BROKEN),
        chunk(f"{text} {PRIVATE}"),
        *more,
    )


def claude(text, kind, base="claude"):
    text = f"{text} {PRIVATE}"
    said = chunk(text, "0e4f1c52-7b1a-4c3e-9d55-2f8a6b7c9d10")
    return base, said, ("fail", -32603, f"Internal error: {text}", {"errorKind": kind})


def error(code, text, data=None):
    return "acp", ("fail", code, f"{text} {PRIVATE}", data)


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        (codex("Codex ran out of room in the model's context window."), CONTEXT),
        (codex("exceeded retry limit, last status: 429 Too Many Requests"), RATE),
        (
            codex(
                "No.",
                ("fail", -32603, PRIVATE, {"codexErrorInfo": "usageLimitExceeded"}),
            ),
            QUOTA,
        ),
        (error(-32000, "Authentication required"), KEY),
        (claude("Prompt is too long", None), CONTEXT),
        (claude("Request rejected", "rate_limit"), RATE),
        (claude("Out of funds", "billing_error"), QUOTA),
        (claude("Your key was turned down", "authentication_failed"), KEY),
        (claude("Failed to authenticate. API Error: 401", None, base="acp"), KEY),
        (error(-32603, "Too large", {"errorName": "ContextOverflowError"}), CONTEXT),
        (error(-32603, "Rate limit reached"), RATE),
        (error(-32603, "You exceeded your current quota"), QUOTA),
        (error(-32603, "Incorrect API key provided"), KEY),
        (error(400, "The input token count (9) exceeds the maximum"), CONTEXT),
        (
            error(429, "You exceeded your current quota. Suggested retry after 60s."),
            RATE,
        ),
        (error(429, "You have exhausted your daily quota on this model."), QUOTA),
        (error(400, "API key not valid"), KEY),
        (error(-32003, "No."), QUOTA),
        (error(-32603, "Request req-429-401 failed at /srv/429"), "harness_error"),
    ],
)
def test_a_refusal_has_its_own_code_and_none_of_its_words(run, caplog, steps, code):
    response = run(*steps)
    assert (response["error"]["code"], text_of(response)) == (code, "")
    assert response["error"]["detail"] == (
        {"reason": "key_refused"} if code == KEY else None
    )
    assert PRIVATE not in json.dumps(response) and PRIVATE in caplog.text  # ERR-2


@pytest.mark.parametrize(
    "steps",
    [
        codex("Incomplete response returned, reason: max_output_tokens"),
        claude("API Error: The response exceeded the maximum.", "max_output_tokens"),
    ],
)
def test_a_reply_that_is_cut_at_its_token_limit_is_incomplete(run, steps):
    base, *failure = steps
    response = run(base, chunk("Half a", "msg_1"), *failure)
    assert response["incomplete_details"] == {"reason": "max_output_tokens"}
    assert text_of(response) == "Half a"
