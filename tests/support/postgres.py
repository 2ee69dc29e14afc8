"""A PostgreSQL server of a test's own, from Debian's package."""

import itertools
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.support.serving import wait_for

_WAIT_FOR_STANDBYS = (
    "ALTER SYSTEM SET synchronous_standby_names = '*'",
    "SELECT pg_reload_conf()",
)
_SYNCHRONOUS_STANDBYS = "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"


def program(name):
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = installed[-1] if installed else shutil.which(name)
    assert found, "these tests need PostgreSQL: apt install postgresql"
    return found


def lasting_port():
    """One that no outgoing connection will take while its server is restarting."""
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class PostgresServer:
    def __init__(self, *settings):
        self.port, self._numbers = lasting_port(), itertools.count()
        self._settings = (
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            *settings,
        )
        self._folder = Path(tempfile.mkdtemp())
        # It refuses to run as root.
        self._options = {"cwd": self._folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            shutil.chown(self._folder, "nobody")
            self._options["user"] = "nobody"

    def __enter__(self):
        options = ("--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync")
        # A language's collation, as most real databases have.
        options += ("--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en")
        subprocess.run(
            [program("initdb"), *options, "data"], check=True, **self._options
        )
        self.start()
        return self

    def __exit__(self, *exception):
        self.crash()
        shutil.rmtree(self._folder)

    @contextmanager
    def standby(self):
        """A second server, without which this one acknowledges no commit."""
        standby = PostgresServer(*self._settings)
        subprocess.run(
            [
                program("pg_basebackup"),
                *("--dbname", self.url("postgres"), "--pgdata=data"),
                *("--write-recovery-conf", "--checkpoint=fast", "--no-sync"),
            ],
            check=True,
            **standby._options,
        )
        standby.start()
        try:
            for statement in _WAIT_FOR_STANDBYS:
                query(self.url("postgres"), statement)
            wait_for(lambda: query(self.url("postgres"), _SYNCHRONOUS_STANDBYS))
            yield standby
        finally:
            standby.__exit__()

    @property
    def log(self):
        return (self._folder / "log").read_text()

    def url(self, name):
        return f"postgresql://test:hunter2hunter2@127.0.0.1:{self.port}/{name}"

    def start(self):
        settings = (f"--{each}" for each in (f"port={self.port}", *self._settings))
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [program("postgres"), "-D", "data", *settings],
                stderr=log,
                **self._options,
            )
        wait_for(self._answers, 60)

    def _answers(self):
        assert self._process.poll() is None, self.log
        with suppress(psycopg.OperationalError):
            return query(self.url("postgres"), "SELECT 1")
        return None

    def crash(self):
        """Stop at once, with no checkpoint."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    @contextmanager
    def crashed(self):
        self.crash()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        backends = query(self.url("postgres"), "SELECT pid FROM pg_stat_activity")
        pids = [self._process.pid, *(pid for (pid,) in backends)]

        def send(number):
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, number)

        send(signal.SIGSTOP)
        try:
            yield
        finally:
            send(signal.SIGCONT)

    def new_database(self):
        name = f"store{next(self._numbers)}"
        query(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)


def query(url, statement, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None


def all_rows(url):
    """Every value in a database, as bytes in which to look for what should be gone."""
    tables = query(
        url,
        "SELECT schemaname || '.' || tablename FROM pg_tables"
        " WHERE schemaname NOT IN ('pg_catalog', 'information_schema')",
    )
    rows = (row for (table,) in tables for row in query(url, f"SELECT * FROM {table}"))
    values = (value for row in rows for value in row)
    return b"\n".join(v if isinstance(v, bytes) else str(v).encode() for v in values)
