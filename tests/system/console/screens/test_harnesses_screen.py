"""The console's screen for harnesses."""

import base64
import json

import pytest
from playwright.sync_api import expect

from tests.support import published
from tests.support.console_screens import (
    HOSTILE,
    PHONE,
    button,
    expect_harmless,
    link,
    offered,
    pick,
    section,
    submit_dialog,
    write_folder,
)
from tests.support.scripted import script
from tests.support.wire import text_of
from uhpkit_api import plugins

TICKETS = {
    "name": "tickets",
    "url": "https://tickets.invalid/mcp",
    "auth": "stored-token",
    "headers": {"X-Key": "stored-key"},
}
SKILL = "---\nname: sell\ndescription: Sells things.\n---\nSell."


@pytest.fixture
def protocol_version():
    return "2026-10-19"


def plugin_files(**manifest):
    manifest = {"$schema": plugins.MANIFEST_SCHEMA, "name": "crm", **manifest}
    return {"plugin.json": json.dumps(manifest), "skills/sell/SKILL.md": SKILL}


def bundle(files):
    return [{"path": path, "content": text} for path, text in files.items()]


def create(wire, **fields):
    body = {"base": "agent", "name": "Sales", **fields}
    return wire.ok("POST", "/v1/harnesses", json=body)["id"]


def read(wire, harness):
    return wire.ok("GET", f"/v1/harnesses/{harness}")


def change(wire, harness, **fields):
    wire.ok("PUT", f"/v1/harnesses/{harness}", json=read(wire, harness) | fields)


def credentials(wire, harness):
    """The headers that a task is given for each MCP server."""
    response = wire.run(script(["describe"]), metadata={"harness_id": harness})
    servers = json.loads(text_of(response))["mcp_servers"]
    return {each["name"]: each["headers"] for each in servers}


def test_one_is_created_by_keyboard_and_deleted(wire, visit):
    page = visit(wire, "harnesses")
    link(page, "New harness").press("Enter")
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type("Sales")
    page.get_by_label("System prompt").fill("Be brief.")
    page.get_by_label("Step limit").fill("7")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sales")
    harness = page.url.rpartition("/")[2]
    stored = read(wire, harness)
    assert (stored["systemPrompt"], stored["maxStep"]) == ("Be brief.", 7)

    button(page, "Delete").press("Enter")
    page.keyboard.press("Enter")  # The focus starts on Cancel.
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert read(wire, harness) == stored
    button(page, "Delete").click()
    submit_dialog(page, "Delete harness")
    expect(link(page, "New harness")).to_be_visible()
    assert wire.get(f"/v1/harnesses/{harness}").status_code == 404


def test_a_conversation_is_started_with_one(wire, visit):
    harness = create(wire)
    page = visit(wire, f"harnesses/{harness}")
    link(page, "Start a conversation").click()
    expect(page.get_by_label("Harness", exact=True)).to_have_value(harness)


def test_an_edit_keeps_all_that_it_does_not_touch(wire, visit):
    harness = create(
        wire,
        system_prompt="Two\r\nlines",
        disabled_tools=["a,b"],
        mcp_servers=[TICKETS],
        skills=[{"name": "built-in", "enabled": False}],
        plugins=[{"files": bundle(plugin_files())}],
    )
    given = credentials(wire, harness)
    page = visit(wire, f"harnesses/{harness}/edit")
    page.get_by_label("Name").fill("Support")
    change(wire, harness, maxStep=3)
    before = read(wire, harness)
    button(page, "Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Support")
    assert read(wire, harness) == before | {"name": "Support"}
    assert credentials(wire, harness) == given
    assert given["tickets"]["Authorization"] == "Bearer stored-token"


def test_a_change_just_before_the_write_is_not_lost(wire, visit, problems):
    problems.allow("status of 412")
    harness = create(wire)
    page = visit(wire, f"harnesses/{harness}/edit")
    page.get_by_label("Name").fill("Support")

    def race(route):
        if route.request.method == "PUT" and read(wire, harness).get("maxStep") != 3:
            change(wire, harness, maxStep=3)
        route.continue_()

    page.route(f"**/v1/harnesses/{harness}", race)
    button(page, "Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Support")
    assert read(wire, harness)["maxStep"] == 3


def test_two_edits_of_one_setting_need_a_second_save(wire, visit):
    harness = create(wire)
    page = visit(wire, f"harnesses/{harness}/edit")
    page.get_by_label("System prompt").fill("Mine")
    change(wire, harness, systemPrompt="Theirs")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("meanwhile: System prompt")
    assert read(wire, harness)["systemPrompt"] == "Theirs"
    button(page, "Save").click()
    expect(section(page, "System prompt")).to_contain_text("Mine")


def test_an_mcp_servers_credentials_are_kept_replaced_or_removed(wire, visit):
    harness = create(wire, mcp_servers=[TICKETS])
    page = visit(wire, f"harnesses/{harness}")
    button(page, "Edit tickets").click()
    submit_dialog(page, "Save", {"Headers": "X-Key: <hidden>\nX-Team: a:b"})
    expect(section(page, "MCP servers")).to_be_focused()
    button(page, "Add a server").click()
    submit_dialog(page, "Add server", {"Name": "twin", "URL": TICKETS["url"]})
    kept = {"X-Key": "stored-key", "X-Team": "a:b"}
    assert credentials(wire, harness) == {
        "tickets": kept | {"Authorization": "Bearer stored-token"},
        "twin": {},
    }

    button(page, "Edit twin").click()
    submit_dialog(page, "Save", {"Bearer token": "new"})
    button(page, "Edit tickets").click()
    page.get_by_label("Remove the stored token").check()
    submit_dialog(page, "Save")
    replaced = {"Authorization": "Bearer new"}
    assert credentials(wire, harness) == {"tickets": kept, "twin": replaced}

    button(page, "Turn off twin").click()
    expect(button(page, "Turn on twin")).to_be_visible()
    button(page, "Remove tickets").click()
    submit_dialog(page, "Remove")
    assert credentials(wire, harness) == {}


def test_skills_are_written_added_and_edited(wire, visit, tmp_path):
    harness = create(wire)
    page = visit(wire, f"harnesses/{harness}")
    button(page, "Write a skill").click()
    written = {"Name": "greet", "Description": "Says: hi", "Instructions": "Wave."}
    submit_dialog(page, "Add skill", written)
    folder = write_folder(tmp_path / "sell", {"SKILL.md": SKILL, "prices.txt": "9"})
    pick(page, "Add from a folder", folder)
    button(page, "Edit sell").click()
    submit_dialog(page, "Save", {"SKILL.md": SKILL + " Twice."})
    greeting = '---\nname: "greet"\ndescription: "Says: hi"\n---\n\nWave.\n'
    assert {s["name"]: s["files"] for s in read(wire, harness)["skills"]} == {
        "greet": bundle({"SKILL.md": greeting}),
        "sell": bundle({"SKILL.md": SKILL + " Twice.", "prices.txt": "9"}),
    }


def test_a_plugin_is_installed_from_a_folder_and_removed(wire, visit, tmp_path):
    harness = create(wire)
    logo = bytes(range(256)) * 100
    private = {
        ".env": "KEY=1",
        "env/pyvenv.cfg": "",
        "env/lib/a.py": "",
        ".git/HEAD": "",
    }
    files = plugin_files() | {"skills/odd/SKILL.md": "No name", "logo.png": logo}
    folder = write_folder(tmp_path / "checkout", files | private)
    page = visit(wire, f"harnesses/{harness}")
    shown = section(page, "Plugins")

    pick(page, "Install from a folder", folder / "skills")
    expect(shown.get_by_role("alert")).to_contain_text("skills has no plugin.json")
    pick(page, "Install from a folder", folder)
    expect(page.get_by_text("Left out as private: .env, env.")).to_be_visible()
    expect(shown).to_contain_text("sell — Sells things.")
    expect(shown).to_contain_text("skills/odd is not loaded.")
    (plugin,) = read(wire, harness)["plugins"]
    stored = {each["path"]: each for each in plugin["files"]}
    assert stored.keys() == files.keys()
    assert base64.b64decode(stored["logo.png"]["content_b64"]) == logo

    write_folder(folder, plugin_files(version="2.0.0"))
    pick(page, "Install from a folder", folder)
    submit_dialog(page, "Replace")
    expect(shown).to_contain_text("2.0.0")
    button(page, "Remove crm").click()
    submit_dialog(page, "Remove")
    expect(shown).to_contain_text("No plugins")
    assert read(wire, harness)["plugins"] == []


def test_a_refusal_is_shown_and_what_was_typed_stays(wire, visit, problems):
    problems.allow("status of 4")
    page = visit(wire, f"harnesses/{create(wire)}")
    button(page, "Add a server").click()
    page.get_by_label("Name").fill("tickets")
    page.get_by_label("URL").fill("https://me:secret@tickets.invalid/")
    button(page, "Add server").click()
    expect(page.get_by_role("alert")).to_contain_text("must not hold a credential")
    expect(page.get_by_label("Name")).to_have_value("tickets")


def test_a_published_harness_is_read_only(start, visit, tmp_path, monkeypatch):
    monkeypatch.setenv("TICKETS_BEARER", published.SECRETS["auth"])
    wire = start(published.agent, config=published.write_settings(tmp_path / "ops"))
    page = visit(wire, "harnesses")
    page.get_by_role("link", name="company Published").click()
    expect(page.get_by_text("published by the server's operator")).to_be_visible()
    expect(section(page, "Plugins")).to_contain_text("crm")
    assert offered(page) == []
    expect(link(page, "Edit")).to_have_count(0)
    expect(link(page, "Start a conversation")).to_be_visible()


def test_hostile_text_on_a_phone_with_a_read_only_token(wire, visit, new_token):
    harness = create(
        wire,
        name=HOSTILE,
        system_prompt=HOSTILE,
        disabled_tools=[HOSTILE],
        mcp_servers=[TICKETS | {"name": HOSTILE}],
        skills=[{"name": HOSTILE.replace("/", ""), "content": HOSTILE}],
        plugins=[{"files": bundle(plugin_files(description=HOSTILE))}],
    )
    page = visit(wire, "harnesses", new_token("default", "--read-only"), **PHONE)
    expect_harmless(page)
    expect(link(page, "New harness")).to_have_count(0)
    page.get_by_role("link", name=HOSTILE).click()
    expect(section(page, "Plugins")).to_contain_text(HOSTILE)
    expect_harmless(page)
    assert offered(page) == []
    expect(link(page, "Start a conversation")).to_have_count(0)
    page.goto(f"#/harnesses/{harness}/edit")
    expect(page.get_by_text("This is read-only")).to_be_visible()
