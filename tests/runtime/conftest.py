from contextlib import ExitStack

import pytest

import uhpkit
from tests.support import scripted
from tests.support.processes import KEY
from tests.support.serving import serving
from tests.support.wire import Wire


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def start(data_dir):
    """Starts a server on a socket, with any harnesses and settings."""
    with ExitStack() as stack:

        def start(*harnesses, **settings):
            defaults = {"data_dir": data_dir, "api_key": KEY, "drain_seconds": 0}
            defaults |= {"allow_hosts": "*.invalid", "sandbox": False}
            app = uhpkit.create_app(
                *harnesses or [scripted.agent], **defaults | settings
            )
            return stack.enter_context(Wire(stack.enter_context(serving(app)), KEY))

        yield start


@pytest.fixture
def wire(start):
    return start()
