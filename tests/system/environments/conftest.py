import pytest

import uhpkit
from tests.support.generating import uhpkit as command
from tests.support.projects import Project
from tests.support.servers import data_dir, start
from tests.support.wire import Wire

__all__ = ["data_dir", "start"]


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
def guest(wire, data_dir):
    token = command("token", "create", "guest", "--data-dir", data_dir).stdout.strip()
    with Wire(wire.base_url, token) as other:
        yield other
