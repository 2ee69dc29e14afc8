"""`/openai/v1`: the same tasks, sessions and files, as OpenAI's clients expect them."""

from collections.abc import Mapping
from typing import Any

from uhpkit._http.context import AppContext
from uhpkit._http.openai import operations
from uhpkit._http.openai.files import OpenAIFiles
from uhpkit._http.openai.tasks import OpenAITasks
from uhpkit._http.services.files import FilesService
from uhpkit_api._support.api import Operation
from uhpkit_api._support.serving import Handler


def handlers(context: AppContext) -> Mapping[Operation[Any], Handler]:
    """The operations under `/openai/v1`, each with the method that answers it."""
    tasks = OpenAITasks(context)
    files = OpenAIFiles(context)
    return {
        operations.CREATE_RESPONSE: tasks.create_response,
        operations.GET_RESPONSE: tasks.get_response,
        operations.CANCEL_RESPONSE: tasks.cancel_response,
        operations.DELETE_RESPONSE: tasks.delete_response,
        operations.LIST_INPUT_ITEMS: tasks.list_input_items,
        operations.LIST_MODELS: tasks.list_models,
        operations.GET_MODEL: tasks.get_model,
        operations.CHAT_COMPLETIONS: tasks.refuse_chat_completions,
        operations.UPLOAD_FILE: files.upload_file,
        operations.GET_FILE: files.get_file,
        operations.DELETE_FILE: files.delete_file,
        operations.GET_FILE_CONTENT: files.get_file_content,
        operations.LIST_CONTAINER_FILES: files.list_container_files,
        operations.GET_CONTAINER_FILE: files.get_container_file,
        operations.DOWNLOAD_FILE: FilesService(context).download_file,
    }
