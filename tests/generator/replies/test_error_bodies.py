"""What a client's error holds, when the body is not UHP's envelope."""

import itertools
import json

import pytest

JSON = "application/json"


@pytest.fixture
def refusal(kiln, canned, take):
    def refusal(*answer):
        canned.answer(*answer)
        with pytest.raises(kiln.errors.APIError) as caught:
            take("pot")
        return caught.value

    return refusal


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"detail": "Too hot"}, "Too hot"),
        ({"detail": [{"loc": ["query", "n"], "msg": "Bad"}, {"msg": "Worse"}]}, "query.n: Bad; Worse"),
        ({"title": "Hot", "detail": "Too hot", "status": 400}, "Too hot"),
        ({"error": "invalid_grant", "error_description": "Expired"}, "Expired"),
        ({"errors": [{"message": "Too\n\x1bhot"}]}, "Too hot"),
        (["Too hot"], "Too hot"),
    ],
)  # fmt: skip
def test_an_error_holds_its_json_and_quotes_its_message(refusal, body, words):
    error = refusal(400, JSON, json.dumps(body))
    assert error.body == body
    assert error.message == f"The server answered 'Bad Request': {words}"


@pytest.mark.parametrize(
    ("media_type", "sent", "body", "ending"),
    [
        ("text/html", b"<html><title>A &amp; B</title>", "<html><title>A &amp; B</title>", ": A & B"),
        ("text/plain; charset=latin-1", b"\xe9", "é", ": é"),
        ("text/plain; charset=hex", b"no", "no", ": no"),
        ("image/png", b"\x89PNG", b"\x89PNG", "."),
        (None, b"", None, "."),
    ],
)  # fmt: skip
def test_an_error_holds_any_other_body(refusal, media_type, sent, body, ending):
    error = refusal(502, media_type, sent)
    assert (error.body, error.model) == (body, None)
    assert error.message == f"The server answered 'Bad Gateway'{ending}"


def test_a_declared_error_has_a_model(kiln, refusal):
    conflict = refusal(409, JSON, '{"detail": "Busy"}')
    assert conflict.model == kiln.models.PotConflictError(detail="Busy")
    problem = refusal(404, "application/problem+json", '{"title": "Gone"}')
    assert problem.model == kiln.models.ProblemError(title="Gone")
    broken = refusal(409, JSON, '{"detail": 1}')
    assert (broken.status, broken.body, broken.model) == (409, {"detail": 1}, None)


def test_only_the_start_of_an_endless_error_is_read(refusal):
    error = refusal(500, "text/plain", itertools.repeat(b"a" * 100_000))
    assert len(error.body) == 1024 * 1024
    assert len(error.message) < 400
