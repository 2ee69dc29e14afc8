"""Fixtures that drive real Chromium, and fail a test whose page misbehaves.

Start a server with `start` or `wire`, and open `f"{wire.base_url}/console/"` in `page`.
Playwright keeps an event loop on the test's thread, so a test cannot call `asyncio.run`.
"""

import os
import re
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

_REPORT_VIOLATIONS = """
document.addEventListener("securitypolicyviolation", (event) =>
  console.error(`Policy violation: ${event.violatedDirective} ${event.blockedURI}`));
"""


class Problems:
    """The console errors, exceptions, policy violations and outside requests of a test."""

    def __init__(self):
        self.seen = []
        self._allowed = []

    def allow(self, *patterns):
        """Accept those that match, such as "status of 401" or "net::ERR_".

        Chromium logs an error for every request that fails, even if the page handles it.
        """
        self._allowed += patterns

    def unexpected(self):
        return [
            problem
            for problem in self.seen
            if not any(re.search(pattern, problem) for pattern in self._allowed)
        ]

    def watch(self, context):
        context.add_init_script(_REPORT_VIOLATIONS)
        context.on("console", self._on_message)
        context.on("weberror", lambda it: self.seen.append(f"Uncaught: {it.error}"))
        context.on("request", self._on_request)

    def _on_message(self, message):
        if message.type == "error":
            self.seen.append(f"{message.text} ({message.location['url']})")

    def _on_request(self, request):
        url = urlsplit(request.url)
        if url.scheme not in ("blob", "data") and url.hostname != "127.0.0.1":
            self.seen.append(f"Request to another host: {request.url}")


# Not for the session, as later tests need their thread back for their own event loops.
@pytest.fixture(scope="module")
def browser():
    """The Chromium that `TEST_CHROMIUM` names, or the one on the PATH."""
    program = shutil.which(os.environ.get("TEST_CHROMIUM", "chromium"))
    if not program:
        pytest.skip("Chromium is not installed")
    # Whatever a page tries, it reaches nothing but the servers of its test.
    isolated = [
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=isolated)
        yield browser
        browser.close()


@pytest.fixture
def problems():
    """What the test's pages did wrong. Any that the test does not allow fails it."""
    problems = Problems()
    yield problems
    assert problems.unexpected() == []


@pytest.fixture
def new_page(browser, problems, start):
    """Opens a page with storage of its own. It takes the options of `new_context`.

    It asks for `start` so that pages close before their servers stop.
    """
    contexts = []

    def new_page(**options):
        context = browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(20_000)
        problems.watch(context)
        return context.new_page()

    yield new_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()
