"""A web server on loopback that stands for another host, or for an upstream proxy."""

import hashlib
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Host(ThreadingHTTPServer):
    """Keeps each request's line and headers. `certificate` makes it speak TLS."""

    request_queue_size = 256

    def __init__(self, address="127.0.0.1", certificate=None):
        super().__init__((address, 0), _Handler)
        self.authority = f"{address}:{self.server_port}"
        self.url = f"http{'s' if certificate else ''}://{self.authority}"
        self.requests = []
        self.may_go_on = threading.Event()
        self.bytes_sent = 0
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.may_go_on.set()
        self.shutdown()
        self.server_close()


def make_certificate(folder, address):
    """A file with a key and its self-signed certificate."""
    file = folder / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    names = ["-subj", "/CN=test", "-addext", f"subjectAltName=IP:{address}"]
    files = ["-keyout", "-", "-out", "-"]
    made = subprocess.run(
        [*command.split(), *names, *files], capture_output=True, check=True
    )
    file.write_bytes(made.stdout)
    return file


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.requestline, self.headers))
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        last = self.path.rpartition("/")[2]
        self.send_response(401 if last == "refuse" else 200)
        self.end_headers()
        if last == "refuse":
            self.wfile.write(f"Wrong key: {self.headers['authorization']}".encode())
        elif last == "stream":
            self.wfile.write(b"first\n")
            self.wfile.write(b"second\n" if self.server.may_go_on.wait(20) else b"late")
        elif last == "release":
            self.server.may_go_on.set()
        elif last == "endless":
            self.connection.settimeout(1)
            with suppress(OSError):
                while self.server.bytes_sent < 2**30:
                    self.server.bytes_sent += self.wfile.write(bytes(65536))
        else:
            self.wfile.write(
                hashlib.sha256(body).hexdigest().encode() if body else b"hi"
            )

    do_POST = do_TRACE = do_CONNECT = do_GET

    def log_message(self, *arguments):
        pass
