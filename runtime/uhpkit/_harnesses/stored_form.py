"""Turns a harness's configuration into the bytes that are stored, and back. Both block."""

from uhpkit._store.encryption import Keyring
from uhpkit._util import long_json
from uhpkit_api import models


def may_hold_credentials(config: models.HarnessCreate) -> bool:
    """Say whether to encrypt it. A URL, or any file of a plugin, may hold a credential."""
    return bool(config.mcp_servers or config.plugins)


def encode(config: models.HarnessCreate, keyring: Keyring) -> bytes:
    """Return a configuration's JSON, encrypted whole if it may hold credentials."""
    clear = long_json.dumps(config)
    return keyring.encrypt(clear) if may_hold_credentials(config) else clear


def decode(stored: bytes, keyring: Keyring) -> models.HarnessCreate:
    """Return a stored configuration, or raise `DecryptionFailed`."""
    return models.HarnessCreate.model_validate(long_json.loads(keyring.decrypt(stored)))
