"""A harness as the server works with it."""

from typing import NamedTuple

from uhpkit._harness_api.base import Base
from uhpkit._store.harnesses import HarnessRow
from uhpkit_api import models


class ConfiguredHarness(NamedTuple):
    """A harness with its configuration and its base."""

    row: HarnessRow
    config: models.HarnessCreate
    """All of a principal's own harness, and what anyone may read of a published one."""
    base: Base | None
    """None when the server no longer offers the harness's base."""
    size: int
    """The bytes of its stored configuration."""
    private_config: models.HarnessCreate | None = None
    """All of a published harness."""

    @property
    def task_config(self) -> models.HarnessCreate:
        """The configuration that its tasks run with, which no reply may hold."""
        return self.private_config or self.config
