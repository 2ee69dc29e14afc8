"""A small hand-written server on a generated package, and a tour of it."""

import asyncio

import pytest

from tests.support.serving import serving

RESPONSE = {
    "id": "resp_1",
    "object": "response",
    "created_at": 1,
    "status": "completed",
    "model": "m",
    "output": [],
    "error": None,
}


async def authenticate(token):
    return "ada" if token == "key" else None


def stub_app(package, **options):
    models, server = package.models, package.server
    stored = {}

    class Tasks(server.UnimplementedTasks):
        async def create_response(self, call, *, body):
            response = models.Response.model_validate(
                RESPONSE | {"who": call.principal}
            )

            async def events():
                yield models.OutputTextDeltaEvent(sequence_number=0, delta=body.input)
                yield server.RecordedEvents([b'{"type":"new","sequence_number":1}'], 1)
                yield models.ResponseCompletedEvent(
                    sequence_number=2, response=response
                )

            return events() if body.stream else response

    class Files(server.UnimplementedFiles):
        async def upload_file(self, call, *, file, purpose="user_data"):
            stored[file.filename] = file.file.read()
            return models.File(id=file.filename, filename=purpose)

        async def download_file(self, call, *, container_id, file_id):
            if file_id not in stored:
                raise package.errors.FileNotFoundError("No such file.")
            return server.Download(iter([stored[file_id]] * 2), "text/plain", file_id)

    services = server.Services(tasks=Tasks(), files=Files())
    return server.create_app(services, authenticate=authenticate, **options)


def exercise(package, version):
    """JSON, events, an upload and a download, through both clients."""
    request = package.models.CreateResponseRequest(input="héllo\n")
    name, content = "ré/su mé.txt", bytes(range(256)) * 5000

    def check(discovery, response, events, uploaded, download, downloaded):
        assert discovery.default_version == version
        assert response.model_dump() == RESPONSE | {"who": "ada"}
        assert [type(each).__name__ for each in events] == [
            "OutputTextDeltaEvent",
            "UnknownEvent",
            "ResponseCompletedEvent",
        ]
        assert events[0].delta == "héllo\n" and events[2].response == response
        assert (uploaded.id, uploaded.filename) == (name, "user_data")
        assert (download.filename, download.media_type) == (name, "text/plain")
        assert downloaded == content * 2

    def blocking(url):
        with package.client.Client(url, "key") as client:
            results = [client.get_discovery(), client.create_response(request)]
            with client.create_response_stream(request) as events:
                results.append(list(events))
            results.append(
                client.upload_file(file=package.client.Upload(content, name))
            )
            with client.download_file("c", name) as download:
                check(*results, download, download.read())
            with pytest.raises(package.errors.FileNotFoundError):
                client.download_file("c", "other").__enter__()

    async def asynchronous(url):
        async with package.client.AsyncClient(url, "key") as client:
            results = [
                await client.get_discovery(),
                await client.create_response(request),
            ]
            async with client.create_response_stream(request) as events:
                results.append([each async for each in events])
            upload = package.client.Upload(content, name)
            results.append(await client.upload_file(file=upload))
            async with client.download_file("c", name) as download:
                check(*results, download, await download.read())
            with pytest.raises(package.errors.FileNotFoundError):
                await client.download_file("c", "other").__aenter__()

    with serving(stub_app(package)) as url:
        blocking(url)
        asyncio.run(asynchronous(url))
