import asyncio
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

import uhpkit
from tests.check.tampering import Tampered
from tests.support import generating
from tests.support.processes import KEY
from tests.support.serving import serving
from uhpkit import check
from uhpkit._check.scenarios import LONG, MEDIUM


async def paced(task):
    """Takes just as long as each check needs, which keeps the tests quick."""
    yield uhpkit.Text("one ")
    await asyncio.sleep({LONG: 2.2, MEDIUM: 0.7}.get(task.prompt, 0))
    yield uhpkit.Text("two")
    (task.workspace / "note.txt").write_text("ok")


@dataclass
class Target:
    url: str
    app: Tampered
    second_key: str

    def check(self, *only, fault=None, **options):
        self.app.set_fault(fault)
        options.setdefault("second_api_key", self.second_key)
        return check.run(self.url, KEY, only=only, **options)


@contextmanager
def _target(folder, *harnesses):
    token = generating.uhpkit("token", "create", "guest", "--data-dir", folder).stdout
    app = uhpkit.create_app(*harnesses, data_dir=folder, api_key=KEY, drain_seconds=0)
    with serving(tampered := Tampered(app)) as url:
        yield Target(url, tampered, token.strip())


@pytest.fixture(scope="module")
def _paced_target(tmp_path_factory):
    with _target(tmp_path_factory.mktemp("data"), paced) as target:
        yield target


@pytest.fixture
def target(_paced_target):
    _paced_target.app.set_fault(None)
    return _paced_target


@pytest.fixture
def echo_target(tmp_path):
    with _target(tmp_path) as target:
        yield target
