from contextlib import ExitStack, nullcontext

import pytest

import uhpkit
from tests.support import scripted
from tests.support.generating import uhpkit as cli
from tests.support.processes import KEY
from tests.support.serving import serving
from tests.support.wire import Wire


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def token(data_dir):
    """The token of a second principal."""
    return cli("token", "create", "guest", "--data-dir", data_dir).stdout.strip()


def starter(stack, data_dir, beside=lambda harnesses, settings: nullcontext()):
    def start(*harnesses, **given):
        settings = {"data_dir": data_dir, "api_key": KEY, "drain_seconds": 0}
        settings |= {"allow_hosts": "*.invalid", "sandbox": False} | given
        harnesses = harnesses or [scripted.agent]
        app = uhpkit.create_app(*harnesses, **settings)
        stack.enter_context(beside(harnesses, settings))
        return stack.enter_context(Wire(stack.enter_context(serving(app)), KEY))

    return start


@pytest.fixture
def start(data_dir):
    """Starts a server on a socket, with any harnesses and settings."""
    with ExitStack() as stack:
        yield starter(stack, data_dir)


@pytest.fixture
def wire(start):
    return start()
