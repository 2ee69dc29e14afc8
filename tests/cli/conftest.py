"""A server for each module, at which the commands and a client are aimed."""

import pytest

from tests.support.clients import connected, scripted_server
from tests.support.commands import aim_at


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with scripted_server(tmp_path_factory.mktemp("data")) as url:
        yield url


@pytest.fixture
def client(url, monkeypatch):
    aim_at(url, monkeypatch)
    with connected("blocking", url) as client:
        yield client
