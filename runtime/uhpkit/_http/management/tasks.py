"""Lets an operator list and cancel anyone's tasks, and see none of their content."""

import time

from uhpkit._http.authentication import callers
from uhpkit._http.context import Service
from uhpkit._http.services.sessions import ending_or_progress
from uhpkit._store import skeletons, task_summaries
from uhpkit._util import threads
from uhpkit_api.server import Call
from uhpkit_management import models

_MAX_LOGGED_ID_LENGTH = 64


class OperatorTasks(Service):
    """Answers `/uhpkit/v1/tasks`."""

    async def list_tasks(
        self,
        call: Call,
        *,
        limit: int,
        principal: str | None = None,
        status: str | None = None,
        cursor: str | None = None,
    ) -> models.TaskList:
        callers.act_as_operator("list_tasks", subject=principal)
        found = await self._database.read_large(
            task_summaries.page, principal, status, cursor, limit + 1
        )
        return models.TaskList(
            tasks=[_shown(each) for each in found[:limit]],
            next_cursor=found[limit - 1].id if len(found) > limit else None,
        )

    async def cancel_task(self, call: Call, *, response_id: str) -> models.TaskSummary:
        logged_id = response_id[:_MAX_LOGGED_ID_LENGTH]
        callers.act_as_operator("cancel_task", response_id=logged_id)
        task = await self._database.read(task_summaries.get, response_id)
        if task.status != "in_progress":
            return _shown(task)
        event_log = await self._components.dispatcher.cancel(task.id)
        if not event_log:
            return _shown(await self._database.read(task_summaries.get, task.id))
        await ending_or_progress(event_log)
        if stored := await self._database.read(task_summaries.find, task.id):
            return _shown(stored)
        # It has ended, and its response was not to be kept.
        body = await event_log.result()
        ending = await threads.compute(len(body), skeletons.decode, body)
        return _shown(
            task._replace(status=ending["status"], completed_at=int(time.time()))
        )


def _shown(task: task_summaries.TaskSummary) -> models.TaskSummary:
    return models.TaskSummary(
        id=task.id,
        principal=task.principal,
        session_id=task.session_id,
        harness_id=task.harness_id,
        status=task.status,
        created_at=task.created_at,
        completed_at=task.completed_at,
    )
