"""JWTs from an OpenID Connect issuer."""

import base64
import hmac
import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

import uhpkit
from tests.support.identities import ask, who
from tests.support.issuer import AUDIENCE, private_key, public_jwk, running_issuer
from tests.support.processes import KEY
from tests.support.servers import on_each_deployment
from tests.support.serving import wait_for
from tests.support.wire import Wire, refusal, text_of

ANN = "oidc:ann"


def unsigned(header, claims):
    parts = (json.dumps(each).encode() for each in (header, claims))
    return ".".join(map(encoded, parts))


def encoded(content):
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()


@on_each_deployment
def test_a_jwt_is_a_principal_with_objects_of_its_own(start, issuer):
    wire = start(**issuer.settings)
    with Wire(wire.base_url, issuer.sign()) as ann:
        response = ann.run("hi")
    assert text_of(response) == "hi"
    path = f"/v1/responses/{response['id']}"
    renewed = issuer.sign(aud=["other", AUDIENCE], iat=int(time.time()) + 5)
    assert ask(wire, renewed, "GET", path).status_code == 200
    assert ask(wire, issuer.sign(sub="../bob"), "GET", path).status_code == 404
    assert ask(wire, KEY, "GET", path).status_code == 404
    me = ask(wire, issuer.sign(operator=True), "GET", "/uhpkit/v1/me").json()
    assert me == {"principal": ANN, "read_only": False, "operator": False}
    assert issuer.key_fetches == 1


def test_expired_foreign_and_unsigned_jwts_are_refused(start, issuer, caplog):
    caplog.set_level(logging.INFO, "uhpkit")
    wire, now = start(**issuer.settings), int(time.time())
    public = private_key("first").public_key()
    pem = public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    as_hmac = unsigned({"alg": "HS256", "kid": "first"}, issuer.claims())
    head, _, signature = issuer.sign().split(".")
    with running_issuer() as other:
        bad = {
            "expired": issuer.sign(exp=now - 1),
            "endless": issuer.sign(exp=None),
            "odd expiry": issuer.sign(exp=[now + 60]),
            "early": issuer.sign(nbf=now + 600),
            "other issuer": other.sign(),
            "no issuer": issuer.sign(iss=None),
            "other audience": issuer.sign(aud=f"{AUDIENCE}2"),
            "no audience": issuer.sign(aud=None),
            "other key": issuer.sign(key=private_key("stranger")),
            "unsigned": unsigned({"alg": "none"}, issuer.claims()) + ".",
            "no signature": issuer.sign().rpartition(".")[0] + ".",
            "odd algorithm": unsigned({"alg": ["RS256"]}, issuer.claims()) + ".",
            "odd key id": unsigned({"alg": "RS256", "kid": {}}, issuer.claims()) + ".",
            "no claims": unsigned({"alg": "RS256"}, []) + ".",
            "hmac": f"{as_hmac}.{encoded(hmac.digest(pem, as_hmac.encode(), 'sha256'))}",
            "changed": f"{head}.{issuer.sign(sub='bob').split('.')[1]}.{signature}",
            "deep": f"{head}.{encoded(b'[' * 5000)}.{signature}",
            "garbage": "a.b.c",
        }
        assert {name: who(wire, bad[name]) for name in bad} == dict.fromkeys(bad, 401)
        assert other.asked == []
    assert who(wire, issuer.sign()) == ANN
    assert "ExpiredSignatureError" in caplog.text
    assert not any(token in caplog.text for token in bad.values())  # AUTH-3


def test_each_algorithm_works_unless_it_is_left_out(start, issuer, tmp_path):
    names = ["RS256", "RS512", "PS256", "ES256", "ES384", "ES512", "EdDSA"]
    keys = {name: private_key("key", name) for name in names}
    issuer.key_set = {"keys": [public_jwk(n, key, n) for n, key in keys.items()]}
    signed = [issuer.sign(n, key=key, algorithm=n) for n, key in keys.items()]
    wire = start(**issuer.settings)
    assert [who(wire, each) for each in signed] == [ANN] * len(names)
    wire = start(**issuer.settings, oidc_algorithms="EdDSA", data_dir=tmp_path / "b")
    assert [who(wire, each) for each in signed] == [401] * (len(names) - 1) + [ANN]


@pytest.mark.filterwarnings("ignore:The RSA key is 1024 bits")
def test_keys_that_are_not_for_signatures_are_left_out(start, issuer):
    key, short = private_key("second"), private_key("short", bits=1024)
    leaked = jwt.get_algorithm_by_name("RS256").to_jwk(key, as_dict=True)
    issuer.key_set["keys"] += [
        public_jwk("encrypting", key, use="enc"),
        public_jwk("wrapping", key, key_ops=["wrapKey"]),
        public_jwk("other algorithm", key, alg="RS512"),
        public_jwk("short", short),
        leaked | {"kid": "leaked", "key_ops": ["verify"]},
        {"kid": "secret", "kty": "oct", "k": encoded(b"x" * 32)},
        {"kid": "broken", "kty": "RSA", "n": 5, "e": None},
        "no key",
    ]
    wire = start(**issuer.settings)
    names = ["encrypting", "wrapping", "other algorithm", "leaked", "broken"]
    signed = [issuer.sign(name, key=key) for name in names]
    signed.append(issuer.sign("short", key=short))
    signed.append(issuer.sign("secret", key=b"x" * 32, algorithm="HS256"))
    with ThreadPoolExecutor(len(signed)) as pool:
        assert set(pool.map(lambda token: who(wire, token), signed)) == {401}
    assert who(wire, issuer.sign()) == ANN


@pytest.mark.parametrize("has_key_ids", [True, False])
def test_a_new_key_works_at_once_and_ends_the_old_one(start, issuer, has_key_ids):
    wire = start(**issuer.settings)
    old, new = (
        issuer.sign(name if has_key_ids else None, key=private_key(name))
        for name in ("first", "second")
    )
    assert who(wire, old) == ANN
    issuer.publish("second")
    assert who(wire, new) == ANN
    assert who(wire, old) == 401


def test_unknown_key_ids_share_their_fetches(start, issuer):
    wire = start(**issuer.settings)
    assert who(wire, issuer.sign()) == ANN
    signed = [issuer.sign(f"key {n}", key=private_key("stranger")) for n in range(30)]
    started = time.monotonic()
    with ThreadPoolExecutor(len(signed)) as pool:
        assert set(pool.map(lambda token: who(wire, token), signed)) == {401}
    assert 2 <= issuer.key_fetches <= 2 + (time.monotonic() - started) / 2


def test_a_withdrawn_key_stops_working(start, issuer):
    wire = start(**issuer.settings, oidc_keys_seconds=0.2)
    assert who(wire, issuer.sign()) == ANN
    issuer.publish()
    wait_for(lambda: who(wire, issuer.sign()) == 401)


def test_an_issuer_that_is_down_lets_no_one_in(start, issuer, token):
    issuer.status = 500
    wire = start(**issuer.settings, oidc_keys_seconds=0.2)
    answer = ask(wire, issuer.sign(), "GET", "/v1/harnesses")
    assert refusal(answer) == (503, "uhpkit_authentication_unavailable")
    assert answer.headers["retry-after"] == "2"
    assert [who(wire, each) for each in (token, KEY, "x")] == ["guest", "default", 401]
    issuer.status = 200
    wait_for(lambda: who(wire, issuer.sign()) == ANN)
    issuer.status = 500
    wait_for(lambda: who(wire, issuer.sign()) == 503)


def test_held_keys_outlast_a_short_outage(start, issuer):
    wire = start(**issuer.settings)
    assert who(wire, issuer.sign()) == ANN
    issuer.status = 500
    assert who(wire, issuer.sign("second")) == 503
    assert who(wire, issuer.sign()) == ANN


def test_a_silent_issuer_holds_up_only_its_own_callers(start, issuer, token):
    issuer.may_answer.clear()
    wire = start(**issuer.settings, max_authentication_seconds=3)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(who, wire, issuer.sign())
        wait_for(lambda: issuer.asked)
        assert who(wire, token) == "guest"
        assert not waiting.done()
        assert waiting.result() == 503


@pytest.mark.parametrize(
    ("discovery", "key_set", "logged"),
    [
        ({"issuer": "https://other.invalid"}, {}, "calls itself"),
        ({"jwks_uri": None}, {}, "jwks_uri"),
        ({}, {"keys": "none"}, "no list"),
        ({}, {"padding": "x" * 2**20}, "more than"),
    ],
)
def test_an_issuer_that_answers_wrongly_is_down(
    start, issuer, caplog, discovery, key_set, logged
):
    issuer.discovery |= discovery
    issuer.key_set |= key_set
    assert who(start(**issuer.settings), issuer.sign()) == 503
    assert logged in caplog.text


def test_a_claim_cannot_pose_as_another_principal(start, issuer):
    wire = start(**issuer.settings)
    for name in ("default", "guest", "chrn_1", "x" * 255):
        assert who(wire, issuer.sign(sub=name)) == f"oidc:{name}"
    for name in (None, "", " ann", "a\nb", "a\0", "\ud800", "a\u202eb", "x" * 300, 7):
        assert who(wire, issuer.sign(sub=name)) == 401, name


def test_the_claim_and_its_prefix_can_be_chosen(start, issuer):
    wire = start(
        **issuer.settings, oidc_principal_claim="email", oidc_principal_prefix=""
    )
    assert who(wire, issuer.sign(email="a@b.c", email_verified=True)) == "a@b.c"
    assert who(wire, issuer.sign(email="a@b.c", email_verified=False)) == 401
    for name in (None, "default", "chrn_1", ["a@b.c"]):
        assert who(wire, issuer.sign(email=name)) == 401, name


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"oidc_audience": None}, "oidc_audience"),
        ({"oidc_issuer": None}, "oidc_issuer"),
        ({"oidc_issuer": "http://issuer.invalid"}, "https"),
        ({"oidc_algorithms": "none"}, "oidc_algorithms"),
        ({"oidc_algorithms": "RS256,HS256"}, "oidc_algorithms"),
        ({"oidc_algorithms": []}, "oidc_algorithms"),
    ],
)
def test_unsafe_settings_are_refused(issuer, data_dir, change, named):
    with pytest.raises(uhpkit.UHPError, match=named):
        uhpkit.create_app(data_dir=data_dir, **issuer.settings | change)
