"""What every part of a server or a worker works with."""

import time
from collections.abc import Callable

from uhpkit._sandbox.sandboxes import Sandbox
from uhpkit._settings import Settings
from uhpkit._store import encryption
from uhpkit._store.database import Database
from uhpkit._store.folder import DataFolder
from uhpkit._telemetry.metrics import Metrics
from uhpkit._util.addresses import AddressPolicy
from uhpkit._util.background import BackgroundTasks

GRACE_SECONDS = 2
"""How long a harness that ignores cancellation may hold up what comes after it."""


class Resources:
    """One process's store, settings, sandbox, metrics and background work."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self.database = database
        self.settings = settings
        self.folder = DataFolder(settings.data_dir)
        self.keyring = encryption.Keyring(settings.encryption_keys)
        self.sandbox = Sandbox(settings)
        self.addresses = AddressPolicy(
            settings.allow_hosts, public=settings.allow_public_hosts
        )
        self.metrics = Metrics(lambda: database.failures)
        self.background = BackgroundTasks()
        self.is_draining = False
        self.on_exception: Callable[[BaseException], None] | None = None
        """Is given each exception that a task logs, so that a test can raise it."""

    async def check_keys(self) -> None:
        """Refuse to start with keys that could not decrypt what the store holds."""
        is_encrypted = await self.database.read(encryption.has_keys)
        if is_encrypted or self.keyring.ids:
            await self.database.write(encryption.require_keys, self.keyring.ids)

    @property
    def expiry_cutoff(self) -> float:
        """A session that has been idle since before this time has expired."""
        lifetime = self.settings.session_seconds
        return time.time() - lifetime if lifetime else 0
