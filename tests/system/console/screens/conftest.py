from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.identities import token_command
from tests.support.processes import KEY

expect.set_options(timeout=20_000)


@pytest.fixture
def new_token(data_dir):
    """Runs `uhpkit token create` on a thread, as Playwright has this one's event loop."""

    def new_token(*words):
        with ThreadPoolExecutor(1) as thread:
            made = thread.submit(token_command, data_dir, None, "create", *words)
        return made.result().stdout.strip()

    return new_token


@pytest.fixture
def token(new_token):
    return new_token("guest")


@pytest.fixture
def visit(new_page):
    """Opens a route of a server's console in a new page, and signs in."""

    def visit(wire, route, token=KEY, **options):
        page = new_page(base_url=str(wire.base_url.join("/console/")), **options)
        page.goto(f"#/{route}")
        page.get_by_label("Token", exact=True).fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("navigation", name="Screens")).to_be_visible()
        return page

    return visit
