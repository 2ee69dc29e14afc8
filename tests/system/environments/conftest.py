import pytest

import uhpkit
from tests.support.projects import Project
from tests.support.wire import Wire


@pytest.fixture
def serve(start):
    """Starts a server whose prompts are shell scripts."""
    return lambda **settings: start(
        uhpkit.command_harness("sh"), **{"sandbox": True} | settings
    )


@pytest.fixture
def wire(serve):
    return serve()


@pytest.fixture
def project(wire):
    return Project(wire)


@pytest.fixture
def guest(wire, token):
    with Wire(wire.base_url, token) as other:
        yield other
