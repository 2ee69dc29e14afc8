"""PgBouncer in transaction mode, from Debian's package, before a test's own PostgreSQL."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.support.postgres import lasting_port, query
from tests.support.serving import wait_for

# So few connections, used in turn, that no client keeps one.
_SETTINGS = """
[databases]
* = host=127.0.0.1 port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""


@contextmanager
def pooled(postgres, url):
    """The URL of the same database, through the pooler."""
    program = shutil.which("pgbouncer", path=f"{os.defpath}:/usr/sbin")
    assert program, "these tests need PgBouncer: apt install pgbouncer"
    port = lasting_port()
    through = url.replace(f":{postgres.port}/", f":{port}/")

    def answers():
        with suppress(psycopg.OperationalError):
            return query(through, "SELECT 1")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        settings = _SETTINGS.format(server_port=postgres.port, port=port)
        (folder / "pgbouncer.ini").write_text(settings)
        (folder / "users.txt").write_text('"test" ""\n')
        process = subprocess.Popen(
            [program, "--quiet", "pgbouncer.ini"],
            cwd=folder,
            user="nobody" if os.geteuid() == 0 else None,  # It refuses to run as root.
        )
        try:
            wait_for(answers)
            yield through
        finally:
            process.kill()
            process.wait()
