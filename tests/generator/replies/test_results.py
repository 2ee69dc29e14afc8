"""What a client's methods return for each status and media type."""

import typing

import httpx2
import pytest

from tests.support.tools import assert_clean

JSON = "application/json"
POT = b'{"glaze": "ash"}'


def test_a_call_returns_the_bytes_of_a_status_that_has_only_bytes(kiln, canned, take):
    canned.answer(200, "application/pdf", b"%PDF")
    assert take("report") == take("report_download") == b"%PDF"
    canned.answer(202, JSON, POT)
    assert take("report") == kiln.models.Pot(glaze="ash")
    hints = typing.get_type_hints(kiln.client.Client.report)
    assert hints["return"] == kiln.models.Pot | bytes


@pytest.mark.parametrize(
    ("method", "accept"),
    [
        ("table", JSON),
        ("table_download", "text/csv, application/xml"),
        ("report", "application/pdf, application/json"),
        ("log", "*/*"),
        ("log_stream", "text/event-stream"),
        ("lines", "application/jsonl, application/x-ndjson, application/json-seq"),
    ],
)
def test_each_method_accepts_what_it_can_read(kiln, canned, take, method, accept):
    canned.answer(500)
    with pytest.raises(kiln.errors.ServerError):
        take(method)
    assert canned.headers["accept"] == accept


@pytest.mark.parametrize(
    ("method", "status", "media_type", "body", "expected"),
    [
        ("table", 200, "text/plain", POT, "Pot"),
        ("table", 200, None, POT, "Pot"),
        ("table", 203, JSON, POT, "Pot"),
        ("table_download", 200, "application/xml", b"<a/>", "bytes"),
        ("table_download", 200, "application/octet-stream", b"a", "bytes"),
        ("versions", 200, "application/vnd.kiln+json;v=1", b"{}", "VersionsReply"),
        ("versions", 200, 'application/vnd.kiln+json; V="2"', b"{}", "VersionsVndKilnJsonV2Reply"),
        ("ranges", 200, JSON, POT, "Pot"),
        ("ranges", 207, JSON, b"3", "int"),
        ("ranges", 204, None, b"", "NoneType"),
        ("fallback", 201, JSON, POT, "Pot"),
        ("peek", 200, JSON, b"", "NoneType"),
        ("maybe", 200, "image/png", b"PNG", "bytes"),
        ("maybe", 201, "image/png", b"PNG", "bytes"),
        ("maybe", 204, None, b"", "NoneType"),
        ("maybe_download", 204, None, b"", "bytes"),
        ("bytes", 200, "image/png", b"PNG", "NoneType"),
        ("bytes_download", 200, "image/png", b"PNG", "bytes"),
    ],
)  # fmt: skip
def test_the_status_and_the_media_type_choose_the_result(
    canned, take, method, status, media_type, body, expected
):
    canned.answer(status, media_type, body)
    assert type(take(method)).__name__ == expected


@pytest.mark.parametrize(
    ("method", "status", "media_type", "body", "held", "words"),
    [
        ("table", 200, "text/csv", b"1", 1, "method that downloads"),
        ("table", 200, "text/html", b"<p>", "<p>", "not JSON"),
        ("table_download", 200, JSON, POT, {"glaze": "ash"}, "returns a value"),
        ("report_download", 202, JSON, POT, {"glaze": "ash"}, "HTTP 202"),
        ("ranges", 200, JSON, b"3", 3, "breaks its schema"),
        ("pot", 204, None, b"", None, "not JSON"),
        ("log", 200, "text/event-stream", b"data: a\n\n", None, "method that streams"),
        ("log_stream", 200, "text/html", b"<p>", "<p>", "text/html"),
    ],
)  # fmt: skip
def test_a_reply_that_a_method_cannot_return_is_in_its_error(
    kiln, canned, take, method, status, media_type, body, held, words
):
    canned.answer(status, media_type, body)
    with pytest.raises(kiln.errors.ProtocolError, match=words) as caught:
        take(method)
    assert (caught.value.status, caught.value.body) == (status, held)
    assert caught.value.model == (kiln.models.Pot(glaze="ash") if body == POT else None)


def test_a_redirect_is_returned_only_where_it_is_the_success(kiln, canned, take):
    canned.answer(302, location="/pot")
    assert take("moved") == kiln.client.Redirect("/pot")
    canned.answer(302, location="/pot")
    with pytest.raises(kiln.errors.APIError) as caught:
        take("pot")
    assert caught.value.headers["Location"] == "/pot"


def test_a_redirect_is_returned_by_a_client_that_follows_others(kiln, canned):
    canned.answer(303, location="/pot")
    with httpx2.Client(follow_redirects=True) as http:
        assert (
            kiln.client.Client(canned.url, http_client=http).moved().location == "/pot"
        )


def test_a_schema_that_is_not_checked_gets_a_warning(kiln):
    (warning,) = [line for line in kiln.warnings.splitlines() if "warning:" in line]
    assert "kiln.yaml:19" in warning
    assert "application/xml" in warning


def test_the_output_is_clean(kiln):
    assert_clean(kiln.folder)
