"""The sub-protocols that take part in tasks. Servers and workers use the same list."""

from uhpkit._environments.hooks import EnvironmentHooks
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import Resources


def task_hooks(resources: Resources) -> list[TaskHooks]:
    """Return each sub-protocol's hooks, in the order in which they are called."""
    return [EnvironmentHooks(resources)]
