"""A package registry on loopback, which serves files and may ask for a login."""

import base64
import http.server
import threading
from contextlib import contextmanager
from functools import partial

from tests.support.archives import zipped


class _Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        login = self.server.login
        expected = login and f"Basic {base64.b64encode(login.encode()).decode()}"
        if login and self.headers.get("authorization") != expected:
            self.send_error(401)
        else:
            super().do_GET()


@contextmanager
def registry(folder, files, login=None, address="127.0.0.1"):
    """Gives the URL. `files` are bytes by path, and `login` is USER:PASSWORD."""
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    handler = partial(_Handler, directory=folder)
    with http.server.ThreadingHTTPServer((address, 0), handler) as server:
        server.login = login
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://{address}:{server.server_port}"
        finally:
            server.shutdown()


def wheel(name, version):
    """The files that publish a package, whose one module prints its name."""
    info = f"{name}-{version}.dist-info"
    members = {
        f"{name}.py": f"print({name!r})",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        f"{info}/RECORD": "",
    }
    archive = zipped({path: text.encode() for path, text in members.items()})
    return {f"{name}/{name}-{version}-py3-none-any.whl": archive}
