"""The console's screen for memories."""

import pytest
from playwright.sync_api import expect

from tests.support.console_screens import (
    HOSTILE,
    PHONE,
    button,
    downloaded,
    expect_harmless,
    link,
    offered,
    section,
    submit_dialog,
)


def create(wire, name="Team", **fields):
    return wire.ok("POST", "/v1/memories", json={"name": name, **fields})["id"]


def remember(wire, memory, content, **fields):
    body = {"content": content, **fields}
    return wire.ok("POST", f"/v1/memories/{memory}/records", json=body)["id"]


def grant(wire, memory, *privileges):
    body = {"principal": "member:guest", "privileges": privileges}
    wire.ok("POST", f"/v1/memories/{memory}/grants", json=body)


def file_part(wire, name, data):
    upload = wire.ok("POST", "/v1/files", files={"file": (name, data)})
    return {"type": "file", "file": {"id": upload["id"]}}


def heading(page):
    return page.get_by_role("heading", level=1)


def test_a_tree_is_made_walked_and_deleted(wire, visit):
    page = visit(wire, "memories")
    expect(page.get_by_text("No memories yet")).to_be_visible()
    button(page, "New memory").press("Enter")
    page.keyboard.type("Team\n")
    button(page, "New memory inside").click()
    submit_dialog(page, "Create memory", {"Name": "Design"})
    expect(heading(page)).to_have_text("Design")
    button(page, "Edit").click()
    submit_dialog(page, "Save", {"Name": "Art"})
    expect(link(page, "Art")).to_have_attribute("aria-current", "page")

    page.goto("#/memories")
    page.reload()
    button(page, "Memories in Team").press("Enter")
    page.get_by_role("link", name="Art").click()
    button(page, "Delete").click()
    submit_dialog(page, "Delete memory")
    (team,) = wire.ok("GET", "/v1/memories")["data"]
    assert (team["name"], team["children"]["count"]) == ("Team", 0)


def test_records_are_paged_and_searched(wire, visit):
    team = create(wire)
    for number in range(52):
        remember(wire, team, f"Note {number}")
    remember(wire, create(wire, "Ops", parent_id=team), "We deploy on Thursdays.")
    page = visit(wire, f"memories/{team}")
    records = page.get_by_role("list", name="Records").get_by_role("listitem")
    expect(records).to_have_count(50)
    button(page, "Show more").click()
    expect(records).to_have_count(52)
    expect(link(page, "Note 50")).to_be_focused()
    expect(button(page, "Show more")).to_have_count(0)

    page.get_by_role("searchbox").fill("when do we deploy")
    page.keyboard.press("Enter")
    expect(page.get_by_text("query:not_supported")).to_be_visible()
    link(page, "We deploy on Thursdays.").click()
    expect(section(page, "History")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("list", name="Results")).to_contain_text("in Ops")


def test_a_record_is_added_forgotten_and_erased(wire, visit, tmp_path):
    team = create(wire)
    (tmp_path / "plan.html").write_text(HOSTILE)
    page = visit(wire, f"memories/{team}")
    button(page, "Add a record").click()
    page.get_by_label("Files").set_input_files(tmp_path / "plan.html")
    page.get_by_label("Standing").check()
    with page.expect_response("**/v1/files") as upload:
        submit_dialog(page, "Add record", {"Title": "Plan", "Text": "Ship it."})
    assert downloaded(page, "Download plan.html") == HOSTILE.encode()
    assert wire.delete(f"/v1/files/{upload.value.json()['id']}").status_code == 404
    (record,) = wire.ok("GET", f"/v1/memories/{team}/prime")["records"]
    address = f"/v1/memories/{team}/records/{record['id']}"

    button(page, "Forget").click()
    submit_dialog(page, "Forget record")
    expect(heading(page)).to_contain_text("Forgotten")
    page.goto(f"#/memories/{team}")
    expect(page.get_by_text("No records yet")).to_be_visible()
    page.get_by_label("Include forgotten").check()
    link(page, "Plan").click()
    button(page, "Erase").click()
    assert wire.ok("GET", address)["status"] == "forgotten"
    submit_dialog(page, "Erase record")
    expect(page.get_by_text("Erased 1 record.")).to_be_visible()
    assert wire.get(address).status_code == 404


def test_a_record_has_its_history_and_the_references_that_can_be_read(
    wire, visit, token
):
    team, other, hidden = create(wire), create(wire, "Other"), create(wire, "Hidden")
    references = [
        {"rel": "mentions", "memory_id": each, "record_id": remember(wire, each, text)}
        for each, text in ((other, "Ada"), (hidden, "A secret"))
    ]
    first = [file_part(wire, "draft.txt", b"first draft")]
    record = remember(wire, team, first, references=references)
    wire.ok("PATCH", f"/v1/memories/{team}/records/{record}", json={"content": "Final"})
    grant(wire, team, "read")
    grant(wire, other, "read")
    page = visit(wire, f"memories/{team}/records/{record}", token)
    expect(section(page, "References")).to_contain_text("that you cannot read")
    assert offered(page) == []
    section(page, "History").get_by_text("Version 1").click()
    assert downloaded(page, "Download draft.txt") == b"first draft"
    link(page, "Ada").click()
    expect(page.locator(".back")).to_have_text("Other")


def test_it_is_shared_and_given_to_an_agent_as_its_default(wire, visit):
    team = create(wire)
    (harness,) = wire.ok("GET", "/v1/harnesses")["harnesses"]
    settings = f"/v1/harnesses/{harness['id']}/memories"
    page = visit(wire, f"memories/{team}/access")
    button(page, "Share").click()
    submit_dialog(page, "Grant access", {"Principal": "oidc:ada"})
    button(page, "Give to an agent").click()
    page.get_by_label("Make it the default").check()
    submit_dialog(page, "Give access")
    expect(section(page, "Agents")).to_contain_text("Its default")
    assert wire.ok("GET", settings)["default_memory_id"] == team

    def granted():
        grants = wire.ok("GET", f"/v1/memories/{team}/grants")["data"]
        return {each["principal"]: each["privileges"] for each in grants}

    assert granted()["member:oidc:ada"] == ["read"]
    assert granted()[f"member:{harness['id']}"] == ["read", "write"]
    button(page, "Revoke oidc:ada").click()
    submit_dialog(page, "Revoke grant")
    assert "member:oidc:ada" not in granted()

    link(page, harness["name"]).click()
    button(page, "Clear default: Team").click()
    expect(button(page, "Make default: Team")).to_be_visible()
    assert wire.ok("GET", settings).get("default_memory_id") is None
    link(page, "Team").click()
    link(page, "Access").click()
    button(page, f"Make default for {harness['name']}").click()
    expect(section(page, "Agents")).to_contain_text("Its default")


def test_it_is_given_to_a_published_harnesss_agent(start, visit, tmp_path):
    (tmp_path / "uhpkit.toml").write_text('[harnesses.company]\nbase = "agent"')
    wire = start(config=tmp_path / "uhpkit.toml")
    team = create(wire)
    page = visit(wire, f"memories/{team}/access")
    button(page, "Give to an agent").click()
    page.get_by_label("Harness", exact=True).select_option(label="company")
    submit_dialog(page, "Give access")
    expect(link(section(page, "Agents"), "company")).to_be_visible()
    (given,) = wire.ok("GET", "/v1/harnesses/company/memories")["data"]
    assert (given["id"], given["default"]) == (team, False)


@pytest.mark.parametrize(
    ("privileges", "expected"),
    [
        (["read"], ["Search"]),
        (["write"], ["Add a record", "Edit"]),
        (["read", "create", "delete"], ["New memory inside", "Delete", "Search"]),
    ],
)
def test_only_what_the_privileges_allow_is_offered(
    wire, visit, token, problems, privileges, expected
):
    problems.allow("status of 403")
    team = create(wire)
    inner = create(wire, "Inner", parent_id=team)
    grant(wire, team, *privileges)
    page = visit(wire, f"memories/{inner}", token, **PHONE)
    expect(heading(page)).to_have_text("Inner")
    assert offered(page) == expected


def test_hostile_text_on_a_phone_with_a_read_only_token(wire, visit, new_token):
    team = create(wire, HOSTILE, description=HOSTILE)
    content = [{"type": "text", "text": HOSTILE}, file_part(wire, "W" * 99, b"x")]
    remember(wire, team, content, title=HOSTILE, attributes={HOSTILE: HOSTILE})
    shared = {"principal": f"member:{HOSTILE.replace(' ', '')}", "privileges": ["read"]}
    wire.ok("POST", f"/v1/memories/{team}/grants", json=shared)
    page = visit(wire, "memories", new_token("default", "--read-only"), **PHONE)
    expect_harmless(page)
    assert offered(page) == []
    page.get_by_role("link", name=HOSTILE).click()
    page.get_by_role("searchbox").fill("onerror")
    page.keyboard.press("Enter")
    results = page.get_by_role("list", name="Results")
    expect(results).to_contain_text(HOSTILE)
    expect_harmless(page)
    assert offered(page) == ["Search"]
    results.get_by_role("link").click()
    expect(section(page, "History")).to_be_visible()
    expect_harmless(page)
    assert offered(page) == [f"Download {'W' * 99}"]
    page.goto(f"#/memories/{team}/access")
    expect(section(page, "People and others")).to_contain_text("<script>")
    expect_harmless(page)
    assert offered(page) == []
