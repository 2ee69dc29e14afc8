"""Encrypts a store's MCP credentials anew, so that older keys are no longer needed."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from uhpkit._harnesses import stored_form
from uhpkit._settings import Settings
from uhpkit._store import encryption, harnesses, opening
from uhpkit._store.database import Database, StoreError
from uhpkit._store.encryption import DecryptionFailed, Keyring
from uhpkit._store.folder import DataFolder
from uhpkit._util.json import dumps
from uhpkit_api.errors import ArgumentError

_IDS_PER_PAGE = 500


class Rotation(NamedTuple):
    """What a rotation did."""

    rewritten: int
    """How many harnesses were stored anew."""
    discarded: list[str]
    """The ids of those that no key decrypted, and that now have an empty configuration."""
    clear_jobs: int = 0
    """How many jobs of an earlier release hold a configuration until their tasks end."""


async def rotate(settings: Settings, *, decrypt: bool, discard: bool) -> Rotation:
    """Encrypt with the first key, or with `decrypt` store everything in clear.

    With `discard`, a harness that no key decrypts is emptied instead of being an error.
    """
    if not (settings.encryption_keys or decrypt):
        raise ArgumentError("set encryption_keys, with the new key first")
    rotator = _Rotator(Keyring(settings.encryption_keys), decrypt, discard)
    if settings.database:
        async with opening.postgres(settings.database) as postgres:
            return await rotator.rotate_cluster(postgres)
    folder = DataFolder(settings.data_dir)
    if folder.cluster_id():
        raise StoreError(
            f"{folder.root} belongs to a PostgreSQL store; pass --database"
        )
    folder.require_store()
    with folder.locked():
        async with folder.database() as database:
            rotation = await rotator.rotate_harnesses(database)
            await database.write(encryption.forget_other_keys, rotator.key_id)
        _rebuild(folder.database_file)
    return rotation


class _Rotator:
    """Rewrites one row in each step, so it may be interrupted and run again."""

    def __init__(self, keyring: Keyring, decrypt: bool, discard: bool) -> None:
        self._old = keyring
        self._new = Keyring() if decrypt else keyring
        self._discards = discard
        self.key_id = next(iter(self._new.ids), None)

    def _recoded(self, stored: bytes) -> bytes:
        config = stored_form.decode(stored, self._old)
        is_done = encryption.key_id_of(stored) == self.key_id
        if is_done or not stored_form.may_hold_credentials(config):
            return stored
        return self._new.encrypt(self._old.decrypt(stored))

    async def rotate_harnesses(self, database: Database) -> Rotation:
        if not self._discards:
            await database.write(encryption.require_keys, self._old.ids)
        elif self.key_id:
            await database.write(encryption.note_key, self.key_id)

        async def recode(
            harness_id: str, change: Callable[[str, bytes], bytes]
        ) -> bool:
            return await database.write_large(harnesses.recode, harness_id, change)

        rewritten, discarded, last = 0, [], ""
        while ids := await database.read(harnesses.ids_after, last, _IDS_PER_PAGE):
            for each in ids:
                try:
                    rewritten += await recode(each, lambda _, old: self._recoded(old))
                except DecryptionFailed:
                    if not self._discards:
                        raise _undecryptable(each) from None
                    await recode(each, lambda base, _: dumps({"base": base}))
                    discarded.append(each)
            last = ids[-1]
        return Rotation(rewritten, discarded)

    async def rotate_cluster(self, database: Database) -> Rotation:
        from uhpkit._cluster import revisions

        # Harnesses go first, as a change to one retires the configuration that it had.
        rotation = await self.rotate_harnesses(database)
        await database.write(revisions.forget_unused, 0)
        for key in await database.read(revisions.retired):
            try:
                await database.write_large(revisions.recode, key, self._recoded)
            except DecryptionFailed:  # Its jobs fail for that reason, and then it goes.
                if not self._discards:
                    raise _undecryptable(key[0]) from None
        await database.write(encryption.forget_other_keys, self.key_id)
        clear_jobs = await database.read(revisions.count_jobs_with_configs)
        return rotation._replace(clear_jobs=clear_jobs)


def _undecryptable(harness_id: str) -> StoreError:
    return StoreError(
        f"no key in encryption_keys decrypts the harness {harness_id}. Add its key and "
        "run this again, or pass --discard-unreadable if that is lost"
    )


def _rebuild(file: Path) -> None:
    """Write the database afresh and empty its log, as pages keep parts of old rows."""
    problem = "another program is reading it"
    try:
        with closing(sqlite3.connect(file, isolation_level=None)) as connection:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("VACUUM")
            checkpoint = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            is_blocked = checkpoint.fetchone()[0]
            if not is_blocked:
                return
    except sqlite3.Error as error:
        problem = str(error)
    raise StoreError(
        f"the rows are rewritten, but {file} may still hold old copies: {problem}. "
        "Run this again"
    )
