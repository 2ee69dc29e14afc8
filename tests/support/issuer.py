"""An OpenID Connect issuer on loopback, whose keys and answers a test can change."""

import json
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

AUDIENCE = "agents"
_CURVES = {"ES256": ec.SECP256R1, "ES384": ec.SECP384R1, "ES512": ec.SECP521R1}


@cache
def private_key(name, algorithm="RS256", bits=2048):
    """The same key for the same name."""
    if algorithm in _CURVES:
        return ec.generate_private_key(_CURVES[algorithm]())
    if algorithm == "EdDSA":
        return ed25519.Ed25519PrivateKey.generate()
    return rsa.generate_private_key(65537, bits)


def public_jwk(key_id, key, algorithm="RS256", **fields):
    as_jwk = jwt.get_algorithm_by_name(algorithm).to_jwk
    return as_jwk(key.public_key(), as_dict=True) | {"kid": key_id} | fields


class Issuer:
    def __init__(self, url):
        self.url = url
        self.discovery = {"issuer": url, "jwks_uri": f"{url}/keys"}
        self.status = 200
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.asked = []
        self.publish("first")

    @property
    def settings(self):
        return {"oidc_issuer": self.url, "oidc_audience": AUDIENCE}

    @property
    def key_fetches(self):
        return sum(path.endswith("/keys") for path in self.asked)

    def publish(self, *names):
        self.key_set = {"keys": [public_jwk(n, private_key(n)) for n in names]}

    def claims(self, **changes):
        """Good claims with some changes, where None takes a claim away."""
        good = {"iss": self.url, "aud": AUDIENCE, "sub": "ann"}
        claims = good | {"exp": int(time.time()) + 600} | changes
        return {name: value for name, value in claims.items() if value is not None}

    def sign(self, key_id="first", *, key=None, algorithm="RS256", **changes):
        payload = json.dumps(self.claims(**changes)).encode()
        headers = {"kid": key_id} if key_id else None
        return jwt.PyJWS().encode(
            payload, key or private_key(key_id), algorithm, headers
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        issuer.asked.append(self.path)
        issuer.may_answer.wait(30)
        document = {
            "/realm/.well-known/openid-configuration": issuer.discovery,
            "/realm/keys": issuer.key_set,
        }[self.path]
        body = json.dumps(document).encode()
        self.send_response(issuer.status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def running_issuer():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.handle_error = lambda *request: None  # A client that gave up waiting.
        server.issuer = Issuer(f"http://127.0.0.1:{server.server_port}/realm")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.issuer
        finally:
            server.issuer.may_answer.set()
            server.shutdown()
