"""What SQLite keeps off the event loop, and how it empties its write-ahead log."""

import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from uhpkit._store import principals
from uhpkit._store.database import Essential
from uhpkit._store.sqlite import Sqlite
from uhpkit._store.sqlite.connections import LOG_BYTES
from uhpkit._store.sqlite.writer import Writer

pytestmark = pytest.mark.anyio

LARGE = b"x" * 2**21


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "store.sqlite3"


@pytest.fixture
async def database(file):
    database = Sqlite(file)
    yield database
    await database.close()


def is_on_loop():
    return threading.current_thread() is threading.main_thread()


def put(sql, name, content):
    sql.execute("INSERT INTO parts VALUES (?, '', 0, ?)", (name, content))
    return is_on_loop()


def get(sql, name):
    found = sql.execute("SELECT content FROM parts WHERE response_id = ?", (name,))
    return found.fetchone()[0], is_on_loop()


def names(sql):
    return [name for (name,) in sql.execute("SELECT response_id FROM parts ORDER BY 1")]


@Essential
def delete(sql, name):
    sql.execute("DELETE FROM parts WHERE response_id = ?", (name,))


def log_bytes(file):
    return file.with_name(f"{file.name}-wal").stat().st_size


async def test_only_a_step_with_a_large_value_leaves_the_loop(database):
    writes = [database.write(put, *each) for each in (("a", b"a"), ("b", LARGE))]
    assert await asyncio.gather(*writes) == [True, False]
    assert await database.read(get, "a") == (b"a", True)
    assert await database.read(get, "b") == (LARGE, False)


@pytest.mark.parametrize(
    "error", [MemoryError(), OverflowError(), sqlite3.DatabaseError("malformed")]
)
async def test_a_step_that_fails_costs_its_batch_nothing(database, error):
    def fail(sql):
        if isinstance(error, MemoryError):
            sql.rollback()  # SQLite may do this when it has no memory.
        else:
            put(sql, "lost", b"")
        raise error

    write = database.write
    writes = [write(put, "a", b""), write(fail), write(put, "b", b"")]
    assert await asyncio.gather(*writes, return_exceptions=True) == [True, error, True]
    assert await database.read(names) == ["a", "b"]


async def test_a_row_too_big_for_sqlite_costs_its_batch_nothing(database):
    def overflow(sql):
        sql.execute("INSERT INTO parts VALUES ('b', '', 0, zeroblob(2000000000))")

    writes = [database.write(put, "a", b""), database.write(overflow)]
    _, error = await asyncio.gather(*writes, return_exceptions=True)
    assert isinstance(error, sqlite3.DataError)
    assert await database.read(names) == ["a"]


async def test_reads_go_on_while_another_program_holds_the_write_lock(database, file):
    with closing(sqlite3.connect(file, isolation_level=None)) as outsider:
        outsider.execute("BEGIN IMMEDIATE")
        writing = database.write(put, "a", b"")
        assert await database.read_large(names) == []
        await asyncio.wait([writing], timeout=0.05)
        assert await database.read(names) == []
    assert await writing is False
    assert await database.read(names) == ["a"]


async def test_small_writes_are_committed_between_large_ones(database):
    large = [database.write_large(put, f"large {n}", LARGE) for n in range(5)]
    await large[0]
    await database.write(principals.enrol, "ann")
    assert not large[-1].done()
    await asyncio.gather(*large)


async def test_the_log_is_used_again_however_much_is_written(database, file):
    for number in range(3 * LOG_BYTES // len(LARGE)):
        await database.write(put, str(number), LARGE)
        assert log_bytes(file) < 2 * LOG_BYTES


async def test_many_deletions_share_their_checkpoints(database, file, monkeypatch):
    calls, reset_log = [], Writer.reset_log

    def counted(self, **options):
        calls.append(is_on_loop())
        return reset_log(self, **options)

    async def put_and_delete(name):
        await database.write(put, name, b"")
        await database.write(delete, name)
        await database.checkpoint()

    monkeypatch.setattr(Writer, "reset_log", counted)
    await asyncio.gather(*(put_and_delete(str(n)) for n in range(100)))
    assert 0 < len(calls) < 10
    assert not any(calls)
    assert log_bytes(file) == 0


async def test_a_checkpoint_outwaits_the_servers_own_readers(database, file, caplog):
    has_begun, may_end = threading.Event(), threading.Event()

    def linger(sql):
        names(sql)
        has_begun.set()
        may_end.wait()

    await database.write(put, "a", b"secret")
    reading = asyncio.ensure_future(database.read_large(linger))
    await asyncio.to_thread(has_begun.wait)
    await database.write(delete, "a")
    asyncio.get_running_loop().call_later(0.2, may_end.set)
    await database.checkpoint()
    assert log_bytes(file) == 0
    assert "delayed" not in caplog.text
    await reading
