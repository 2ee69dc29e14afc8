"""Fixtures that start servers, and marks that run a test on several kinds of them."""

from contextlib import ExitStack

import pytest

import uhpkit
from tests.support import BUNDLED, scripted
from tests.support.generating import uhpkit as cli
from tests.support.processes import KEY
from tests.support.serving import serving
from tests.support.wire import Wire

# The cluster's half needs PostgreSQL, so it runs only with `-m cluster`.
on_each_deployment = pytest.mark.parametrize(
    "deployment", ["single", pytest.param("cluster", marks=pytest.mark.cluster)]
)
under_each_version = pytest.mark.parametrize(
    "protocol_version", [None, BUNDLED[-1]], ids=["default", "newest"]
)


@pytest.fixture
def deployment():
    """`single` for one server on SQLite, or `cluster` for a replica and a worker."""
    return "single"


@pytest.fixture
def protocol_version():
    """The version that requests ask for, if any."""
    return


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture(scope="session")
def postgres():
    # Imported here, as most tests need no driver.
    from tests.support.postgres import PostgresServer

    with PostgresServer("fsync=off") as server:
        yield server


@pytest.fixture
def database_url(deployment, request):
    """An empty PostgreSQL database for a cluster, and None for a single server."""
    if deployment == "single":
        return None
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def token(data_dir, database_url):
    """The token of a second principal."""
    store = ["--data-dir", data_dir]
    if database_url:
        store += ["--database", database_url]
    return cli("token", "create", "guest", *store).stdout.strip()


def start_server(stack, data_dir, *harnesses, **given):
    """A client of a new server, which lasts as long as the stack."""
    settings = {
        "data_dir": data_dir,
        "api_key": KEY,
        "drain_seconds": 0,
        "allow_hosts": "*.invalid",
        "sandbox": False,
        **given,
    }
    harnesses = harnesses or [scripted.agent]
    app = uhpkit.create_app(*harnesses, **settings)
    if settings.get("database"):
        from tests.support.workers import working

        stack.enter_context(working(harnesses, settings | {"config": None}))
    url = stack.enter_context(serving(app))
    return stack.enter_context(Wire(url, KEY))


@pytest.fixture
def start(data_dir, database_url, protocol_version):
    """Starts a server on a socket, with any harnesses and settings."""

    def start(*harnesses, data_dir=data_dir, **settings):
        settings.setdefault("database", database_url)
        wire = start_server(stack, data_dir, *harnesses, **settings)
        if protocol_version:
            wire.headers["uhp-version"] = protocol_version
        return wire

    with ExitStack() as stack:
        yield start


@pytest.fixture
def wire(start):
    return start()
