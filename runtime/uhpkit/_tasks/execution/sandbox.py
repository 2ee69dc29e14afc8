"""Where the programs of a server's task run."""

from collections.abc import Callable
from pathlib import Path

from uhpkit._sandbox.sandboxes import ProcessScope
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._store.tasks import TaskRef
from uhpkit._tasks import workspace
from uhpkit._tasks.resources import Resources


class SessionSandbox:
    """The `TaskSandbox` that shows a task its session's folders, and no one else's."""

    def __init__(self, resources: Resources, ref: TaskRef) -> None:
        self.is_used = False
        """Whether the task has asked for a folder, and so may have written files."""
        self.changes: list[Callable[[SandboxSpec], SandboxSpec]] = []
        self._resources = resources
        self._session_id = ref.session_id
        limits = resources.settings.limits_of(ref.principal)
        self._processes = ProcessScope(resources.sandbox.within(limits))

    def session_folder(self) -> Path:
        self.is_used = True
        return self._resources.folder.sessions / self._session_id

    def workspace(self) -> Path:
        return self.session_folder() / workspace.WORKSPACE

    def home(self) -> Path:
        return self.session_folder() / workspace.HOME

    def processes(self) -> ProcessScope:
        return self._processes

    def spec(self) -> SandboxSpec:
        session = self.session_folder()
        spec = self._processes.sandbox.spec(
            self.workspace(),
            self.home(),
            writable=[session / workspace.PLUGIN_DATA],
            readable=[session / workspace.SKILLS, session / workspace.PLUGINS],
        )
        for change in self.changes:
            spec = change(spec)
        return spec

    def close(self) -> None:
        """Kill the task's programs, and let it start no more."""
        self._processes.close()
