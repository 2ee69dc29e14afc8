"""Joins Environments to tasks: chooses a task's version, mounts it, and lets it go."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from uhpkit._environments import mounts, removal
from uhpkit._environments.config import EnvironmentConfig
from uhpkit._environments.mounts import Mount
from uhpkit._environments.store import environments
from uhpkit._harness_api.task import TaskFailed
from uhpkit._tasks.hooks import (
    LaunchAdditions,
    LaunchingTask,
    RequestAdditions,
    TaskRequest,
)
from uhpkit._tasks.resources import Resources
from uhpkit_api import errors

_PARAM = "metadata.environment"


class EnvironmentHooks:
    """The `TaskHooks` of Environments."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    async def resolve(self, request: TaskRequest, additions: RequestAdditions) -> None:
        """Choose the task's environment, or else its harness's or its session's (ENV-12)."""
        session = request.session
        previous = session.environment_id if session else None
        wanted = _requested(request, additions)
        if wanted is None:
            wanted = request.config.environment or previous
        mount = await self._mount(request, wanted) if wanted else None
        additions.hook_data["mount"] = mount
        if mount:
            additions.response_metadata["environment"] = mount.environment_id
            additions.response_metadata["environment_version"] = mount.version  # ENV-14
        if mount or previous:
            step = partial(
                environments.attach,
                principal=request.ref.principal,
                session_id=request.ref.session_id,
                environment_id=mount.environment_id if mount else None,
                version=mount.version if mount else None,
            )
            additions.admission_steps.append(step)

    async def _mount(self, request: TaskRequest, environment_id: str) -> Mount:
        if not mounts.are_possible(self._resources.settings):
            raise errors.EnvironmentUnavailableError(
                "The task needs an environment, and this server no longer mounts them."
            )
        row = await self._resources.database.read(
            environments.get, request.ref.principal, environment_id, _PARAM
        )
        version = row.active
        if request.session and request.session.environment_id == row.id:  # ENV-9
            version = request.session.environment_version
        if not version:
            raise errors.EnvironmentNotReadyError(
                "The environment has no finished build.", param=_PARAM
            )
        entry = EnvironmentConfig.model_validate_json(row.config).entry
        return Mount(row.id, version, row.slug, entry)

    async def prepare(self, task: LaunchingTask, additions: LaunchAdditions) -> None:
        """Mount the chosen version in the task's sandbox, and tell the agent of it."""
        if not task.hook_data["mount"]:
            return
        # The replica that accepted the task may be set up otherwise than this worker.
        if not self._resources.sandbox.is_usable:
            problem = "The worker has no sandbox to mount the environment in."
            raise TaskFailed(problem, code="environment_unavailable")
        mount = Mount(*task.hook_data["mount"])
        source = self._resources.folder.version(mount.environment_id, mount.version)
        additions.sandbox_changes.append(partial(mount.added_to, source=source))
        additions.instructions.append(mount.instructions())
        additions.task_arguments["environment"] = mounts.mount_point(mount.slug)

    async def finished(self, hook_data: Mapping[str, Any]) -> None:
        """Remove the task's version, if its environment was deleted meanwhile."""
        if hook_data["mount"]:
            mount = Mount(*hook_data["mount"])
            await removal.continue_deletion(self._resources, mount.environment_id)

    async def sweep(self) -> None:
        """Go on with the deletions that had to wait."""
        phases = await self._resources.database.read(environments.phases)
        for environment_id, phase in phases.items():
            if phase == "deleting":
                await removal.continue_deletion(self._resources, environment_id)

    async def remove_orphans(self, before: float) -> None:
        """Remove the files that no row names, if they are older than `before`."""
        await removal.remove_orphans(self._resources, before)


def _requested(request: TaskRequest, additions: RequestAdditions) -> str | None:
    """Return the environment that the request itself names, if it may name one."""
    additions.reserved_metadata.add("environment_version")
    named = request.body.metadata.environment if request.body.metadata else None
    is_offered = request.capabilities.get("environments", False)
    # Under a version that has none, only an environment's id reads as asking for one.
    if named and ("environments" in request.capabilities or named.startswith("henv_")):
        additions.reserved_metadata.add("environment")
        if not is_offered:
            additions.ignored_fields.append(_PARAM)
    return named if is_offered else None
