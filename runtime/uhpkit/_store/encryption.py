"""Encrypts the stored configurations that can hold MCP credentials.

An encrypted one is `_MARK`, its key's id, a nonce, and the output of AES-256-GCM. A clear
one is JSON, which never starts as the mark does.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from uhpkit._store.database import Sql, StoreError
from uhpkit_api import errors

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_MARK = b"\x00aesgcm1"
_ID_BYTES = 8
_KEY_BYTES = 32
_NONCE_BYTES = 12
_HEADER_BYTES = len(_MARK) + _ID_BYTES


class DecryptionFailed(errors.ServerError):
    """No key of this process decrypts a stored configuration."""

    code = "uhpkit_decryption_failed"
    status = 503

    def __init__(self) -> None:
        super().__init__(
            "The harness's configuration is encrypted, and no key in the server's "
            "setting encryption_keys decrypts it."
        )


class Keyring:
    """A process's keys. The first encrypts, and all decrypt. With none, text stays clear."""

    def __init__(self, keys: Sequence[str] = ()) -> None:
        self._ciphers = dict(map(_derive, keys))

    @property
    def ids(self) -> list[str]:
        """A name for each key, which gives nothing of it away."""
        return [each.hex() for each in self._ciphers]

    def encrypt(self, clear: bytes) -> bytes:
        """Return the form in which a configuration is stored."""
        if not self._ciphers:
            return clear
        key_id, cipher = next(iter(self._ciphers.items()))
        header, nonce = _MARK + key_id, os.urandom(_NONCE_BYTES)
        return header + nonce + cipher.encrypt(nonce, clear, header)

    def decrypt(self, stored: bytes) -> bytes:
        """Return a stored configuration's JSON, whether or not it was encrypted."""
        if not stored.startswith(_MARK):
            return stored
        header, start = stored[:_HEADER_BYTES], _HEADER_BYTES + _NONCE_BYTES
        cipher = self._ciphers.get(header.removeprefix(_MARK))
        if not cipher:
            raise DecryptionFailed
        from cryptography.exceptions import InvalidTag

        try:
            return cipher.decrypt(stored[_HEADER_BYTES:start], stored[start:], header)
        except (InvalidTag, ValueError):
            raise DecryptionFailed from None


def _derive(key: str) -> tuple[bytes, "AESGCM"]:
    """Return the id and the cipher of a key, which may be any long random text."""
    try:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.kdf.hkdf import HKDF
    except ImportError:
        raise errors.ArgumentError(
            'encryption_keys needs an extra: in uhpkit, pip install ".[encryption]"'
        ) from None
    function = HKDF(SHA256(), _ID_BYTES + _KEY_BYTES, None, b"uhpkit harnesses")
    derived = function.derive(key.encode(errors="surrogateescape"))
    return derived[:_ID_BYTES], AESGCM(derived[_ID_BYTES:])


def key_id_of(stored: bytes) -> str | None:
    """Return the id of the key that encrypted a configuration, or None for a clear one."""
    is_encrypted = stored.startswith(_MARK)
    return stored[len(_MARK) : _HEADER_BYTES].hex() if is_encrypted else None


def require_keys(sql: Sql, ids: Sequence[str]) -> None:
    """Refuse keys that lack one of the store's, and record the first as being in use."""
    sql.lock("encryption keys")
    used = {row[0] for row in sql.execute("SELECT id FROM encryption_keys").fetchall()}
    if used.difference(ids):
        problem = "lacks one of its keys" if ids else "is not set"
        raise StoreError(
            f"the store's MCP credentials are encrypted, and the setting encryption_keys "
            f"{problem}. Nothing was changed. Keep an old key in the list until "
            "'uhpkit store rotate-key' has run"
        )
    if ids:
        note_key(sql, ids[0])


def note_key(sql: Sql, key_id: str) -> None:
    """Record that a key may have encrypted something."""
    sql.execute(
        "INSERT INTO encryption_keys VALUES (?) ON CONFLICT DO NOTHING", (key_id,)
    )


def has_keys(sql: Sql) -> bool:
    """Say whether anything in the store may be encrypted."""
    return bool(sql.execute("SELECT 1 FROM encryption_keys LIMIT 1").fetchone())


def forget_other_keys(sql: Sql, key_id: str | None) -> None:
    """Record that no other key is needed any more."""
    sql.lock("encryption keys")
    sql.execute("DELETE FROM encryption_keys WHERE id != ?", (key_id or "",))
