"""Our own server, as a target for the checks and for injected faults."""

from contextlib import contextmanager
from dataclasses import dataclass

import uhpkit
from tests.check.faults.injection import FaultInjector
from tests.support import generating
from tests.support.processes import KEY
from tests.support.serving import serving
from uhpkit import check


@dataclass
class Target:
    url: str
    app: FaultInjector
    second_key: str

    def check(self, *only, fault=None, **options):
        self.app.set_fault(fault)
        options.setdefault("second_api_key", self.second_key)
        return check.run(self.url, KEY, only=only, **options)

    def expect_failure(self, name, evidence, fault):
        [result] = self.check(name, fault=fault, timeout=60).results
        assert result.outcome == "fail", result
        assert evidence in result.evidence, result
        assert not result.evidence.startswith("in "), "it never got to its own rule"


@contextmanager
def served(folder, *harnesses, environments=False, **settings):
    """Serve our app. Environments need the sandbox, so only system tests enable them."""
    token = generating.uhpkit("token", "create", "guest", "--data-dir", folder).stdout
    app = uhpkit.create_app(
        *harnesses,
        data_dir=folder,
        api_key=KEY,
        drain_seconds=0,
        environments=environments,
        **settings,
    )
    with serving(injector := FaultInjector(app)) as url:
        yield Target(url, injector, token.strip())
