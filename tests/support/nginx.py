"""nginx with the configuration in deploy/, and a name server on loopback for it."""

import os
import shutil
import socket
import socketserver
import struct
import subprocess
import threading
from contextlib import contextmanager, suppress

import httpx2

from tests.support import ROOT
from tests.support.postgres import lasting_port
from tests.support.serving import wait_for

_MAIN = """
daemon off;
master_process off;
pid nginx.pid;
error_log error.log notice;
events {{}}
http {{
    access_log access.log;
    {temporary}
    {site}
}}
"""


class _Answer(socketserver.BaseRequestHandler):
    """Gives the server's addresses for any name (RFC 1035, section 4.1)."""

    def handle(self):
        query, connection = self.request
        addresses = list(self.server.addresses)
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(addresses), 0, 0)
        # The name in the question, type A, class IN, an hour to live, and four bytes.
        record = struct.pack("!HHHIH", 0xC00C, 1, 1, 3600, 4)
        records = b"".join(record + socket.inet_aton(each) for each in addresses)
        connection.sendto(header + query[12:] + records, self.client_address)


@contextmanager
def _name_server(addresses):
    with socketserver.UDPServer(("127.0.0.1", 0), _Answer) as server:
        server.addresses = addresses
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def _configuration(replacements):
    site = (ROOT / "deploy" / "nginx.conf").read_text()
    for old, new in replacements.items():
        assert old in site
        site = site.replace(old, new)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{each}_temp_path {each};" for each in kinds)
    return _MAIN.format(temporary=temporary, site=site)


def is_ready(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/readyz", verify=False, trust_env=False).is_success
    return False


@contextmanager
def nginx(folder, addresses, replica_port):
    """Gives its URL. `addresses` is a list of the replicas', which a test may change."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "these tests need nginx: apt install nginx-light"
    port = lasting_port()
    with _name_server(addresses) as name_port:
        replacements = {
            "listen 8080": f"listen 127.0.0.1:{port}",
            "resolver 127.0.0.11": f"resolver 127.0.0.1:{name_port}",
            "replica:8000": f"replica:{replica_port}",
            "/var/log/nginx/": "",
        }
        (folder / "nginx.conf").write_text(_configuration(replacements))
        command = [program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
        with subprocess.Popen(command) as process:
            try:
                url = f"http://127.0.0.1:{port}"
                wait_for(lambda: is_ready(url), 30)
                yield url
            finally:
                process.kill()
