"""An OpenID Connect issuer's public keys: found by discovery, and kept for a while."""

import asyncio
import json
import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import httpx2
import jwt

from uhpkit._http.authentication.unavailable import AuthenticationUnavailable
from uhpkit._settings import Settings
from uhpkit._util import threads, urls
from uhpkit._util.background import BackgroundTasks

log = logging.getLogger("uhpkit")

# Anyone can send a token with an unknown key id, so fetches are this far apart.
_PAUSE_SECONDS = 2
_MAX_DOCUMENT_BYTES = 1024 * 1024
_MAX_KEYS = 100
_CURVES = {"ES256": "P-256", "ES384": "P-384", "ES512": "P-521"}


class _BadAnswer(Exception):
    """The issuer answered, but not as one should. The message is for the log."""


class IssuerKeys:
    """Holds an issuer's keys. All the requests that need newer ones share one fetch."""

    def __init__(
        self, issuer: str, settings: Settings, background: BackgroundTasks
    ) -> None:
        self._issuer = issuer
        self._settings = settings
        self._background = background
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = -math.inf
        self._next_fetch_at = -math.inf
        self._is_failing = False
        self._fetch: asyncio.Task[None] | None = None

    def held(self) -> Sequence[jwt.PyJWK]:
        """Return the keys that are still trusted. Halfway to their end, they are renewed."""
        age = time.monotonic() - self._fetched_at
        if age >= self._settings.oidc_keys_seconds:
            return ()
        if age >= self._settings.oidc_keys_seconds / 2:
            self._start_fetch()
        return self._keys

    async def newest(self) -> Sequence[jwt.PyJWK]:
        """Wait for the next fetch and return its keys, or raise if the issuer is down."""
        if self._is_failing and time.monotonic() < self._next_fetch_at:
            raise AuthenticationUnavailable
        # Unlike `await`, this leaves the fetch running if one request is cancelled.
        fetch = self._start_fetch()
        await asyncio.wait([fetch])
        if fetch.cancelled() or self._is_failing:
            raise AuthenticationUnavailable
        return self._keys

    def _start_fetch(self) -> asyncio.Task[None]:
        if not self._fetch or self._fetch.done():
            self._fetch = self._background.spawn(self._renew())
        return self._fetch

    async def _renew(self) -> None:
        await asyncio.sleep(max(self._next_fetch_at - time.monotonic(), 0))
        threads.work_for("")  # Not for whoever happened to ask first.
        try:
            async with asyncio.timeout(self._settings.max_authentication_seconds):
                self._keys = await self._download()
        except Exception as error:  # noqa: BLE001 (Whatever it was, no keys came.)
            if not self._is_failing:
                reason = error if isinstance(error, _BadAnswer) else repr(error)
                log.error("The keys of %s cannot be fetched: %s", self._issuer, reason)
            self._is_failing = True
        else:
            if self._is_failing:
                log.warning("The keys of %s can be fetched again", self._issuer)
            self._is_failing = False
            self._fetched_at = time.monotonic()
        self._next_fetch_at = time.monotonic() + _PAUSE_SECONDS

    async def _download(self) -> list[jwt.PyJWK]:
        is_local = urls.is_loopback(self._issuer)
        # Making a client reads the certificates from disk. Plain HTTP must meet no proxy.
        is_plain = self._issuer.lower().startswith("http:")
        client = await threads.run_step(
            partial(httpx2.AsyncClient, timeout=None, trust_env=not is_plain)
        )
        async with client:
            well_known = f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"
            discovery = await _get_object(client, well_known)
            named = discovery.get("issuer")
            if named != self._issuer:
                raise _BadAnswer(f"it calls itself {str(named)[:200]!r}")
            url = str(discovery.get("jwks_uri"))
            if not urls.is_secure(url) or (urls.is_loopback(url) and not is_local):
                raise _BadAnswer("its jwks_uri is missing, or is no https URL")
            key_set = await _get_object(client, url)
        algorithms = self._settings.oidc_algorithms
        return await threads.run_step(_signing_keys, key_set.get("keys"), algorithms)


async def _get_object(client: httpx2.AsyncClient, url: str) -> dict[str, Any]:
    body = bytearray()
    async with client.stream("GET", url) as reply:
        if reply.status_code != 200:
            raise _BadAnswer(f"{url} answered with status {reply.status_code}")
        async for chunk in reply.aiter_bytes():
            body += chunk
            if len(body) > _MAX_DOCUMENT_BYTES:
                raise _BadAnswer(f"{url} gave more than {_MAX_DOCUMENT_BYTES} bytes")
    with suppress(ValueError, RecursionError):
        document = await threads.compute(len(body), json.loads, body)
        if isinstance(document, dict):
            return document
    raise _BadAnswer(f"{url} gave no JSON object")


def _signing_keys(entries: object, algorithms: Sequence[str]) -> list[jwt.PyJWK]:
    """Return each usable key, once for every algorithm that it may be used with."""
    if not isinstance(entries, list) or len(entries) > _MAX_KEYS:
        raise _BadAnswer(f"its key set is no list of at most {_MAX_KEYS} keys")
    keys = [
        key
        for entry in entries
        if isinstance(entry, dict) and _is_for_verifying(entry)
        for key in _bound_to_algorithms(entry, algorithms)
    ]
    if not keys:
        # Not a failure: an issuer that withdraws its keys must stop their use.
        log.warning("The issuer has no signing key for any of oidc_algorithms")
    return keys


def _is_for_verifying(entry: dict[str, Any]) -> bool:
    operations = entry.get("key_ops", ["verify"])
    may_verify = isinstance(operations, list) and "verify" in operations
    # With `d`, the private key is published too, and anyone could sign.
    return may_verify and entry.get("use", "sig") == "sig" and "d" not in entry


def _bound_to_algorithms(
    entry: dict[str, Any], algorithms: Sequence[str]
) -> Iterator[jwt.PyJWK]:
    for algorithm in algorithms:
        is_allowed = entry.get("alg", algorithm) == algorithm
        if is_allowed and _CURVES.get(algorithm) in (None, entry.get("crv")):
            # The library refuses a key of another type, and one that is malformed.
            with suppress(jwt.PyJWTError, ValueError, TypeError, KeyError):
                yield jwt.PyJWK(entry, algorithm)
