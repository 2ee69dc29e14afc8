"""Text that travels in a cookie, in a part, or in a header that is no parameter."""

import httpx2
import pytest

from tests.support.generating import openapi
from tests.support.recording import DONE

TEXT = {"type": "string"}
CONES = TEXT | {
    "contentMediaType": "application/json",
    "contentSchema": {"type": "array", "items": {"type": "integer"}},
}
PARTS = {
    "cones": CONES,
    "spare": {"anyOf": [CONES, {"type": "null"}]},
    "short": CONES | {"maxLength": 5},
}
IGNORED = ("Authorization", "Accept", "content-type")
FIRE = {
    "operationId": "fire",
    "parameters": [
        {"name": "sid", "in": "cookie", "schema": TEXT},
        *({"name": name, "in": "header", "schema": TEXT} for name in IGNORED),
    ],
    "requestBody": {
        "content": {
            "multipart/form-data": {"schema": {"type": "object", "properties": PARTS}}
        }
    },
}
DOCUMENT = openapi(paths={"/f": {"post": FIRE | DONE}})


def test_a_cookie_is_not_percent_encoded(package, client, received):
    client.fire(sid="s%3Aabc")
    assert received[0].headers["cookie"] == "sid=s%3Aabc"
    assert received[0].arguments["sid"] == "s%3Aabc"
    with pytest.raises(package.errors.ArgumentError, match="Latin-1"):
        client.fire(sid="窯")


def test_a_part_with_a_content_schema_is_json(client, url, received):
    client.fire(cones=[6, 10], spare=[])
    assert b"application/json\r\n\r\n[6,10]" in received[0].body
    assert received[0].arguments["cones"] == [6, 10]
    assert received[0].arguments["spare"] == []
    assert httpx2.post(f"{url}/f", files={"cones": (None, '["a"]')}).status_code == 400


def test_a_json_part_with_limits_of_its_own_is_text(package, client, received):
    client.fire(short="[6]")
    assert received[0].arguments["short"] == "[6]"
    assert package.warnings.count("contentSchema is not checked") == 1


@pytest.mark.parametrize("name", IGNORED)
def test_an_ignored_header_gets_a_warning(package, name):
    assert f"ignore a header parameter named {name!r}" in package.warnings


def test_an_ignored_authorization_can_still_be_sent(package, url, received):
    with package.client.Client(url, "x") as client:
        client.fire()
    with httpx2.Client(headers={"Authorization": "Token x"}) as http:
        package.client.Client(url, http_client=http).fire()
    sent = [each.headers["authorization"] for each in received]
    assert sent == ["Bearer x", "Token x"]
