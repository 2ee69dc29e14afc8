"""Drives the console's conversations as a person does, and a network that can fail."""

import socket
import threading
from contextlib import contextmanager, suppress

from playwright.sync_api import expect

from tests.support.processes import KEY

expect.set_options(timeout=20_000)


class Chat:
    """A page that has the console open."""

    def __init__(self, page, url, session_id="", *, token=KEY):
        self.page = page
        self.box = page.get_by_role("textbox", name="Message", exact=True)
        self.turns = page.locator(".turn")
        self.reply = self.turns.last.locator(".reply")
        self.text = self.turns.last.locator(".rich-text")
        self.sessions = page.get_by_label("Past conversations", exact=True)
        page.goto(f"{str(url).rstrip('/')}/console/#/conversations/{session_id}")
        if token:
            self.sign_in(token)

    def sign_in(self, token):
        self.page.get_by_label("Token").fill(token)
        self.button("Sign in").click()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def send(self, text):
        expect(self.button("Send")).to_be_visible()
        self.box.fill(text)
        self.box.press("Enter")

    def say(self, text, status="completed"):
        """Send a message, and wait for its task to end."""
        expect(self.box).to_be_visible()
        before = self.turns.count()
        self.send(text)
        expect(self.turns).to_have_count(before + 1)
        self.wait_for(status)

    def wait_for(self, status):
        expect(self.turns.last).to_have_attribute("data-status", status)

    @property
    def session_id(self):
        return self.page.evaluate("location.hash").rpartition("/")[2]

    def stored(self):
        """All that the browser keeps for the console, as one text."""
        return self.page.evaluate(
            "JSON.stringify([{...sessionStorage}, {...localStorage}, document.cookie])"
        )


def session_of(response):
    return response["metadata"]["session_id"]


def sessions(wire):
    return wire.ok("GET", "/v1/sessions")["sessions"]


def turns(wire, session_id):
    return wire.ok("GET", f"/v1/sessions/{session_id}/turns")["turns"]


class Network:
    """Passes connections on to a server on loopback, until it is cut."""

    def __init__(self, listener, port):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._port = port
        self._sockets = []
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def cut(self):
        self._port = None
        for each in self._sockets[:]:
            _hang_up(each)

    def connect(self, wire):
        self._port = wire.base_url.port

    def close(self):
        self.cut()
        for each in self._sockets[:]:
            each.close()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                self._sockets.append(client)
                try:
                    self._join(client, self._port)
                except OSError:
                    _hang_up(client)

    def _join(self, client, port):
        if port is None:
            raise ConnectionRefusedError
        server = socket.create_connection(("127.0.0.1", port))
        self._sockets.append(server)
        for ends in ((client, server), (server, client)):
            threading.Thread(target=_copy, args=ends, daemon=True).start()


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    _hang_up(target)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def network_to(wire):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        network = Network(listener, wire.base_url.port)
        try:
            yield network
        finally:
            _hang_up(listener)
            network.close()
