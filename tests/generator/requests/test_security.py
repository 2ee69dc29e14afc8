"""Security schemes: where the client puts a credential, and whom the server lets in."""

import logging

import httpx2
import pytest
from starlette.responses import RedirectResponse

from tests.support.generating import generate, openapi, save, uhpkit
from tests.support.recording import DONE, recording
from tests.support.serving import serving

FLOWS = {"password": {"tokenUrl": "/token", "scopes": {"read": "", "write": ""}}}
SCHEMES = {
    "oauth": {"type": "oauth2", "flows": FLOWS},
    "oidc": {"type": "openIdConnect", "openIdConnectUrl": "/openid"},
    "token": {"type": "http", "scheme": "Bearer"},
    "basic": {"type": "http", "scheme": "basic"},
    "header": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
    "cookie": {"type": "apiKey", "in": "cookie", "name": "sid"},
    "digest": {"type": "http", "scheme": "digest"},
}
SECRETS = dict.fromkeys(
    ["oauth", "oidc", "token", "header", "query", "cookie"], "s3+cret"
)
SECRETS["basic"] = ("ann", "é:1")
WIRE = {
    "oauth": {"authorization": "Bearer s3+cret"},
    "oidc": {"authorization": "Bearer s3+cret"},
    "token": {"authorization": "Bearer s3+cret"},
    "basic": {"authorization": "Basic YW5uOsOpOjE="},
    "header": {"x-key": "s3+cret"},
    "query": {"query": "key=s3%2Bcret"},
    "cookie": {"cookie": "sid=s3+cret"},
}


def secured(**alternatives):
    paths = {
        f"/{name}": {"get": {"operationId": name, "security": security, **DONE}}
        for name, security in alternatives.items()
    }
    return openapi(paths=paths, components={"securitySchemes": SCHEMES})


DOCUMENT = secured(
    **{name: [{name: []}] for name in WIRE},
    free=[],
    optional=[{}, {"header": []}],
    either=[{"digest": []}, {"header": []}, {"oauth": []}],
    both=[{"header": [], "query": []}],
    write=[{"oauth": ["write"]}],
)


async def authenticate(secret):
    return "ann" if secret in ("s3+cret", "ann:é:1") else None


def sent(request):
    found = request.headers | {"query": request.target.partition("?")[2]}
    places = ("authorization", "x-key", "cookie", "query")
    return {place: found[place] for place in places if found.get(place)}


@pytest.fixture(scope="module")
def served(package):
    with recording(package, authenticate=authenticate) as url_and_requests:
        yield url_and_requests


@pytest.mark.parametrize(
    ("operation", "wire"),
    [
        *WIRE.items(),
        ("free", {}),
        ("optional", WIRE["header"]),
        ("either", WIRE["header"]),
        ("both", WIRE["header"] | WIRE["query"]),
    ],
)
def test_a_credential_goes_only_where_its_scheme_says(
    package, url, received, operation, wire
):
    with package.client.Client(url, credentials=SECRETS) as client:
        getattr(client, operation)()
    assert sent(received[0]) == wire
    assert received[0].principal == ("ann" if wire else "")


def test_beside_bearer_tokens_api_key_is_only_a_token(package, url, received):
    with package.client.Client(url, "s3+cret") as client:
        client.either()
        client.optional()
        with pytest.raises(package.errors.AuthenticationError, match="parameter key"):
            client.query()
    assert [sent(each) for each in received] == [WIRE["oauth"], {}, {}]


@pytest.mark.parametrize(
    ("scheme", "api_key", "when_free"),
    [
        ("query", "s3+cret", {}),
        ("basic", "ann:é:1", {}),
        ("token", "s3+cret", WIRE["token"]),
    ],
)
def test_api_key_is_for_the_only_scheme(tmp_path, scheme, api_key, when_free):
    package = generate(tmp_path, secured(closed=[{scheme: []}], free=[]))
    with (
        recording(package, authenticate={scheme: authenticate}) as (url, received),
        package.client.Client(url, api_key) as client,
    ):
        client.closed()
        client.free()
    assert [sent(each) for each in received] == [WIRE[scheme], when_free]
    assert [each.principal for each in received] == ["ann", ""]


@pytest.mark.parametrize(
    ("target", "headers", "code", "challenge"),
    [
        ("oauth", {}, "missing_credential", "Bearer"),
        ("oauth", {"Authorization": "Bearer no"}, "invalid_credential", "Bearer"),
        ("oauth", {"X-Key": "s3+cret"}, "missing_credential", "Bearer"),
        ("basic", {"Authorization": "Basic %"}, "invalid_credential", "Basic"),
        ("basic", {"Authorization": "Basic czMrY3JldA=="}, "invalid_credential", "Basic"),
        ("header", {"Authorization": "Bearer s3+cret"}, "missing_credential", "APIKey"),
        ("both", {"X-Key": "s3+cret"}, "missing_credential", "APIKey"),
        ("both?key=no", {"X-Key": "s3+cret"}, "invalid_credential", "APIKey"),
        ("optional", {"X-Key": "no"}, "invalid_credential", "APIKey"),
    ],
)  # fmt: skip
def test_the_server_refuses_what_no_alternative_allows(
    url, target, headers, code, challenge
):
    reply = httpx2.get(f"{url}/{target}", headers=headers)
    assert (reply.status_code, reply.json()["error"]["code"]) == (401, code)
    assert reply.headers["www-authenticate"].split()[0] == challenge
    assert "s3+cret" not in reply.text


def test_scopes_are_enforced_for_a_grant(package):
    async def grant(token):
        return package.server.Grant("ann", token.split())

    with recording(package, authenticate={"oauth": grant}) as (url, received):

        def status(path, token):
            headers = {"Authorization": f"Bearer {token}"}
            return httpx2.get(f"{url}/{path}", headers=headers).status_code

        assert status("write", "read write") == 204
        assert received[0].principal == "ann"
        assert status("write", "read") == 403
        assert status("token", "write") == 401  # That scheme was given no function.


def test_a_secret_is_in_no_log_and_no_error(package, url, caplog):
    with (
        caplog.at_level(logging.INFO, "httpx2"),
        package.client.Client(url, credentials=SECRETS) as client,
    ):
        client.query()
    assert "key=hidden" in caplog.text and "cret" not in caplog.text
    for name, secret in [("header", "s3cret\n"), ("header", "s3creté"), ("cookie", "s3cret;"), ("basic", "s3cret"), ("basic", ("s3cret:", "")), ("nothing", "s3cret")]:  # fmt: skip
        with (
            pytest.raises(package.errors.ArgumentError) as caught,
            package.client.Client(url, credentials={name: secret}) as client,
        ):
            getattr(client, name)()
        assert "s3cret" not in str(caught.value)


def test_a_key_in_a_header_does_not_follow_a_redirect(package, url, received):
    async def redirect(scope, receive, send):
        if scope["type"] == "http":
            await RedirectResponse(f"{url}/header")(scope, receive, send)

    with serving(redirect) as first, httpx2.Client(follow_redirects=True) as http:
        client = package.client.Client(first, credentials=SECRETS, http_client=http)
        with pytest.raises(package.errors.APIError) as caught:
            client.header()
    assert (caught.value.status, received) == (307, [])


def test_a_scheme_that_cannot_be_sent_is_left_out_or_refused(package, tmp_path):
    assert "the security scheme 'digest' is left out" in package.warnings
    file = save(tmp_path, secured(closed=[{"digest": []}]))
    result = uhpkit("generate", "--spec", file, "--out", tmp_path / "out")
    assert result.exit_code == 2 and "'digest'" in result.output


def test_an_operations_own_server_is_never_called(tmp_path):
    document = secured(closed=[{"token": []}])
    with recording(generate(tmp_path, document), authenticate=authenticate) as other:
        document["paths"]["/closed"]["servers"] = [{"url": other[0]}]
        package = generate(tmp_path, document)
        with (
            recording(package, authenticate=authenticate) as (url, received),
            package.client.Client(url, "s3+cret") as client,
        ):
            client.closed()
    assert (len(received), other[1]) == (1, [])
    assert other[0] in package.warnings and other[0] in client.closed.__doc__
