"""Serves a generated package, and keeps what each request held on the wire and as arguments."""

from contextlib import contextmanager
from dataclasses import dataclass, field, fields

from tests.support.serving import serving

DONE = {"responses": {"204": {"description": "Done"}}}


@dataclass
class Received:
    target: str
    headers: dict
    body: bytes = b""
    principal: str | None = None
    arguments: dict = field(default_factory=dict)


@contextmanager
def recording(package, **options):
    """Yield a server's URL and its list of requests. Every operation answers 204."""
    received = []

    def readable(value):
        if isinstance(value, package.server.Upload):
            return value.filename, value.media_type, value.file.read()
        return [readable(each) for each in value] if isinstance(value, list) else value

    async def handle(call, **arguments):
        received[-1].principal = call.principal
        received[-1].arguments = {k: readable(v) for k, v in arguments.items()}

    class Service:
        def __getattr__(self, name):
            return handle

    services = {each.name: Service() for each in fields(package.server.Services)}
    app = package.server.create_app(package.server.Services(**services), **options)

    async def recorder(scope, receive, send):
        if scope["type"] != "http":
            return await app(scope, receive, send)
        target = b"?".join(filter(None, (scope["raw_path"], scope["query_string"])))
        headers = {k.decode(): v.decode("latin-1") for k, v in scope["headers"]}
        request = Received(target.decode(), headers)
        received.append(request)

        async def receive_and_keep():
            message = await receive()
            request.body += message.get("body", b"")
            return message

        await app(scope, receive_and_keep, send)

    with serving(recorder) as url:
        yield url, received
