"""Each managing screen while it waits for the server, and when that fails."""

import pytest
from playwright.sync_api import expect

from tests.support.console_screens import button


@pytest.mark.parametrize(
    ("route", "request_path", "loaded"),
    [
        ("usage", "uhpkit/v1/usage?*", "No usage in these days"),
        ("harnesses", "v1/harnesses", "New harness"),
        ("environments", "v1/environments", "No environments yet"),
        ("memories", "v1/memories", "No memories yet"),
    ],
)
def test_a_screen_is_busy_fails_and_is_tried_again(
    start, visit, problems, route, request_path, loaded
):
    problems.allow("net::ERR_")
    page = visit(start(sandbox=True), "nowhere")
    held = []
    page.route(f"**/{request_path}", lambda request: held.append(request), times=1)
    with page.expect_request(f"**/{request_path}"):
        page.goto(f"#/{route}")
    expect(page.get_by_text("Loading…").first).to_be_visible()
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    button(page, "Try again").click()
    expect(page.get_by_text(loaded)).to_be_visible()
