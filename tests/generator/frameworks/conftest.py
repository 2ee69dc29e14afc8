"""Serves a test module's `app`, and generates a package from the document that it serves."""

import httpx2
import pytest

from tests.support.either_client import either_client
from tests.support.generating import generate
from tests.support.serving import serving


@pytest.fixture(scope="module")
def url(request):
    with serving(request.module.app) as url:
        yield url


@pytest.fixture(scope="module")
def package(request, url, tmp_path_factory):
    document = httpx2.get(url + request.module.DOCUMENT_PATH).json()
    return generate(tmp_path_factory.mktemp("pottery"), document)


@pytest.fixture(scope="module", params=["blocking", "asyncio"])
def connect(request, package, url):
    """Makes a client with some credentials."""
    return lambda *key, **options: either_client(
        request.param, package, url, *key, **options
    )


@pytest.fixture(scope="module")
def take(connect):
    with connect() as take:
        yield take
