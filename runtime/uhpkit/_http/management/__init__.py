"""`/uhpkit/v1`: our own routes, for operators and for the server's pages."""

from collections.abc import Mapping
from typing import Any

from uhpkit._http.context import AppContext
from uhpkit._http.management import identity, markdown, operations
from uhpkit._http.management.tasks import OperatorTasks
from uhpkit._http.management.usage import UsageService
from uhpkit_api._support.api import Operation
from uhpkit_api._support.serving import Handler


def handlers(context: AppContext) -> Mapping[Operation[Any], Handler]:
    """The operations under `/uhpkit/v1`, each with the function that answers it."""
    tasks = OperatorTasks(context)
    for_pages = {operations.RENDER_MARKDOWN: markdown.render_markdown}
    return {
        operations.GET_IDENTITY: identity.get_identity,
        operations.LIST_TASKS: tasks.list_tasks,
        operations.CANCEL_TASK: tasks.cancel_task,
        operations.GET_USAGE: UsageService(context).get_usage,
        **(for_pages if context.settings.pages else {}),
    }
