"""Fixtures over each module's `DOCUMENT`: its package, its server and its client."""

import pytest

from tests.support.generating import generate
from tests.support.recording import recording


@pytest.fixture(scope="module")
def package(request, tmp_path_factory):
    return generate(tmp_path_factory.mktemp("requests"), request.module.DOCUMENT)


@pytest.fixture(scope="module")
def served(package):
    with recording(package) as url_and_requests:
        yield url_and_requests


@pytest.fixture(scope="module")
def client(package, served):
    with package.client.Client(served[0]) as client:
        yield client


@pytest.fixture
def url(served):
    return served[0]


@pytest.fixture
def received(served):
    served[1].clear()
    return served[1]
