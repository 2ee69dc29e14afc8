"""The console's screen for environments. Every build here is only a `setup.sh`."""

import zipfile

import pytest
from playwright.sync_api import expect

import uhpkit
from tests.support.console_screens import (
    HOSTILE,
    PHONE,
    button,
    downloaded,
    expect_harmless,
    link,
    offered,
    pick,
    section,
    submit_dialog,
    write_folder,
)
from tests.support.projects import Project


@pytest.fixture
def wire(start):
    return start(uhpkit.command_harness("sh"), sandbox=True)


def files_of(project):
    return {path: data for path, data in project.tree().items() if data is not None}


def test_one_is_created_edited_and_deleted(wire, visit, problems):
    problems.allow("status of 4")
    page = visit(wire, "environments")
    expect(page.get_by_text("No environments yet")).to_be_visible()
    button(page, "New environment").press("Enter")
    page.keyboard.type("-studio\n")
    expect(page.get_by_role("alert")).to_contain_text("must start with a letter")
    submit_dialog(
        page, "Create environment", {"Name": "Studio", "Entry command": "make"}
    )
    expect(page.get_by_text("No files yet")).to_be_visible()

    button(page, "Edit").click()
    page.get_by_text("Packages to install").click()
    submit_dialog(page, "Save", {"pip": "one>=1,<2\n\ntwo"})
    (stored,) = wire.ok("GET", "/v1/environments")["environments"]
    assert (stored["name"], stored["entry"]) == ("Studio", "make")
    assert [each["spec"] for each in stored["declared"]["pip"]] == ["one>=1,<2", "two"]

    button(page, "Delete").click()
    submit_dialog(page, "Delete environment")
    expect(page.get_by_text("No environments yet")).to_be_visible()


def test_files_are_uploaded_found_downloaded_and_deleted(wire, visit, tmp_path):
    project = Project(wire)
    odd = "src/naïve #1?%.bin"
    # Around these lengths, the length of a tar's record for a path gains a digit.
    kept = {f"src/{'n' * size}": b"" for size in range(75, 85)}
    kept |= {odd: bytes(range(256)) * 3, "src/run": b"#!/bin/sh\necho ran"}
    private = {".env": "KEY=1", "node_modules/a/index.js": ""}
    page = visit(wire, f"environments/{project.id}")
    pick(page, "Upload a folder", write_folder(tmp_path / "studio", kept | private))
    expect(
        page.get_by_text("Added 12 files. Left out as private: .env.")
    ).to_be_visible()
    assert files_of(project) == kept

    page.get_by_label("Filter files").fill("NAÏVE")
    expect(section(page, "Files").get_by_role("listitem")).to_have_count(1)
    assert downloaded(page, f"Download {odd}") == kept.pop(odd)
    button(page, f"Delete {odd}").click()
    submit_dialog(page, "Delete file")
    assert files_of(project) == kept

    write_folder(tmp_path, {"setup.sh": "src/run"})
    pick(page, "Upload files", tmp_path / "setup.sh")
    expect(page.get_by_text("Added 1 file.")).to_be_visible()
    button(page, "Build").click()
    expect(page.get_by_role("log")).to_contain_text("ran")
    expect(page.get_by_text("Version 1 is active")).to_be_visible()


def test_an_import_replaces_the_source_or_says_why_not(wire, visit, tmp_path, problems):
    problems.allow("status of 4")
    project = Project(wire, files={"old.txt": "old"})
    with zipfile.ZipFile(tmp_path / "new.zip", "w") as archive:
        archive.writestr("new.txt", "new")
    page = visit(wire, f"environments/{project.id}")
    button(page, "Import…").click()
    page.get_by_label("Replace all").check()
    page.get_by_label("From").select_option("git")
    page.get_by_label("URL").fill(str(wire.base_url))
    button(page, "Import").click()
    expect(page.get_by_role("alert")).to_contain_text("git.url")
    assert files_of(project) == {"old.txt": b"old"}

    page.get_by_label("From").select_option("archive")
    page.get_by_label("Archive", exact=True).set_input_files(tmp_path / "new.zip")
    submit_dialog(page, "Import")
    expect(button(page, "Download new.txt")).to_be_visible()
    assert files_of(project) == {"new.txt": b"new"}


def test_a_log_grows_while_it_builds_and_outlasts_a_lost_connection(
    wire, visit, problems
):
    problems.allow("net::ERR_")
    ticking = "for n in $(seq 600); do printf '\\033[1mtick\\033[0m %s\\n' $n; sleep 0.2; done"
    project = Project(wire, files={"setup.sh": ticking})
    page = visit(wire, f"environments/{project.id}/builds/{project.start()}")
    log = page.get_by_role("log")
    expect(log).to_contain_text("tick 2")
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("Trying again")
    ticks = log.text_content().count("tick")
    page.context.set_offline(False)
    expect(log).to_contain_text(f"tick {ticks + 2}")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert log.text_content().count("tick 1\n") == 1
    expect(button(page, "Build")).to_be_disabled()


def test_the_list_shows_when_a_build_ends(wire, visit):
    project = Project(wire, files={"setup.sh": "sleep 2"})
    page = visit(wire, "environments")
    project.start()
    page.reload()
    expect(page.get_by_role("link", name="Studio Ready")).to_contain_text("Version 1")


def test_a_failed_build_says_why_and_an_older_version_is_activated(wire, visit):
    project = Project(wire, files={"setup.sh": "echo fine"})
    project.build()
    project.build()
    project.put("setup.sh", "echo broken; exit 3")
    page = visit(wire, f"environments/{project.id}")
    button(page, "Build").click()
    expect(page.get_by_role("alert")).to_contain_text("setup.sh")
    expect(page.get_by_role("log")).to_contain_text("broken")
    expect(section(page, "Versions")).to_contain_text("Failed")
    expect(button(page, "Activate version 3")).to_have_count(0)

    button(page, "Activate version 1").click()
    expect(page.get_by_text("Version 1 is active")).to_be_visible()
    assert project.read()["version"] == 1
    link(page, "Version 2").click()
    expect(page.get_by_role("log")).to_contain_text("fine")


def test_hostile_text_on_a_phone_with_a_read_only_token(wire, visit, new_token):
    files = {HOSTILE: HOSTILE, "setup.sh": "cat X*/*"}
    project = Project(wire, HOSTILE, files, description=HOSTILE, entry=HOSTILE)
    project.build()
    project.build()
    page = visit(wire, "environments", new_token("default", "--read-only"), **PHONE)
    expect_harmless(page)
    assert offered(page) == []
    page.get_by_role("link", name=HOSTILE).click()
    expect(page.get_by_role("log")).to_contain_text(HOSTILE)
    expect_harmless(page)
    assert offered(page) == []
    link(page, "Source").press("Enter")
    expect(section(page, "Files")).to_contain_text(HOSTILE)
    expect(link(page, "Source")).to_be_focused()
    expect_harmless(page)
    assert offered(page) == [f"Download {HOSTILE}", "Download setup.sh"]
    link(page, "Details").click()
    expect(page.get_by_text("Mounted at")).to_be_visible()
    expect_harmless(page)
