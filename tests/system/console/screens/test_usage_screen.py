"""The console's screen for usage, and an operator's running tasks."""

import re

from playwright.sync_api import expect

from tests.support.console_screens import (
    HOSTILE,
    PHONE,
    button,
    expect_harmless,
    link,
    offered,
    section,
    submit_dialog,
)
from tests.support.scripted import script
from tests.support.wire import Wire


def use(wire, given, made, **fields):
    wire.run(script(["usage", given, made]), **fields)


def rows(page, title):
    found = section(page, title).locator("tbody tr")
    expect(found.first).to_be_visible()
    return [row.locator("td").all_text_contents() for row in found.all()]


def test_the_chart_and_tables_have_ones_own_usage(wire, visit, token):
    body = {"base": "agent", "name": HOSTILE}
    harness = wire.ok("POST", "/v1/harnesses", json=body)["id"]
    use(wire, 1000, 400, metadata={"harness_id": harness})
    use(wire, 2000, 600, metadata={"harness_id": harness})
    with Wire(wire.base_url, token) as guest:
        use(guest, 77, 77)
    page = visit(wire, "usage", **PHONE)
    (by_harness,) = rows(page, "By harness")
    assert by_harness[:5] == [HOSTILE, "2", "3,000", "1,000", "4,000"]
    assert rows(page, "By model")[0][1:5] == by_harness[1:5]
    assert rows(page, "By day")[0][1:] == ["3,000", "1,000"]
    expect_harmless(page)
    expect(
        section(page, "By principal").or_(section(page, "Running now"))
    ).to_have_count(0)

    chart = page.get_by_role("img", name=re.compile("Tokens by day.*most was 4,000"))
    given, made = chart.locator(".bar rect").all()
    heights = [each.get_attribute("height") for each in (given, made)]
    assert heights == ["75.000%", "25.000%"]
    assert made.get_attribute("fill").startswith("url(")
    page.get_by_label("Measure").select_option("Tasks")
    expect(page.get_by_role("img", name="Tasks by day")).to_be_visible()
    assert rows(page, "By day")[0][1:] == ["2"]


def test_a_range_is_chosen_checked_and_kept_in_the_address(wire, visit):
    use(wire, 5, 5)
    page = visit(wire, "usage")
    expect(section(page, "By day")).to_be_visible()
    page.get_by_label("Range").select_option("Other dates")
    page.get_by_label("Last day").fill("2020-01-31")
    expect(page.get_by_role("alert")).to_contain_text("not before it")
    page.get_by_label("First day").fill("2020-01-01")
    expect(page.get_by_text("No usage in these days")).to_be_visible()
    page.reload()
    expect(page.get_by_label("First day")).to_have_value("2020-01-01")
    page.get_by_label("Range").select_option("7")
    expect(section(page, "By day")).to_be_visible()


def test_an_operator_sees_every_principal_and_cancels_a_task(
    wire, visit, token, new_token
):
    use(wire, 10, 1)
    with Wire(wire.base_url, token) as guest:
        use(guest, 200, 2)
    task = wire.run(script(["sleep", 120]), background=True)["id"]

    watcher = visit(wire, "usage", new_token("audit", "--operator", "--read-only"))
    expect(section(watcher, "Running now")).to_contain_text(task)
    assert offered(watcher) == ["Refresh"]

    page = visit(wire, "usage", new_token("ops", "--operator"))
    by_principal = [row[:3] for row in rows(page, "By principal")]
    assert by_principal == [["guest", "1", "200"], ["default", "1", "10"]]
    button(page, f"Cancel task {task}").click()
    submit_dialog(page, "Stop task")
    expect(page.get_by_text("No task is running.")).to_be_visible()
    assert wire.ok("GET", f"/v1/responses/{task}")["status"] == "cancelled"
    link(page, "guest").click()
    expect(page.get_by_text("The tasks of guest")).to_be_visible()
    assert rows(page, "By day")[0][1:] == ["200", "2"]
