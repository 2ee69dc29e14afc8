"""Renders agents' Markdown for the console."""

from collections.abc import AsyncIterator

from uhpkit._http import json_lists
from uhpkit._util import threads
from uhpkit_api.server import Call
from uhpkit_management import models


async def render_markdown(
    call: Call, *, body: models.MarkdownRequest
) -> json_lists.Reply:
    """Return the sanitised HTML of each text, in order."""

    async def pages() -> AsyncIterator[bytes]:
        for text in body.texts:
            yield await threads.run_computation(_encoded_html, text)

    return await json_lists.of_pages(models.RenderedMarkdown(html=[]), "html", pages())


def _encoded_html(text: str) -> bytes:
    # Imported on first use, and on this thread, so that a server starts without it.
    from uhpkit._http.pages import markdown

    return json_lists.encode([markdown.to_html(text)])
