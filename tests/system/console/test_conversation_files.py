"""Attaching files to a message, and saving those that a task makes."""

import json
import zipfile

from playwright.sync_api import expect

from tests.support.scripted import script
from tests.system.console.chat import Chat, session_of, turns

GIVE_FILE = """(element, [type, name]) => {
  const data = new DataTransfer();
  data.items.add(new File([type], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
  element.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""


def pick(chat, name, content):
    with chat.page.expect_file_chooser() as chooser:
        chat.button("Attach files").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def test_files_are_picked_dropped_pasted_and_removed(page, wire):
    chat = Chat(page, wire.base_url)
    pick(chat, "picked.txt", b"pick")
    pick(chat, "unwanted.txt", b"no")
    chat.box.evaluate(GIVE_FILE, ["drop", "dropped.txt"])
    chat.box.evaluate(GIVE_FILE, ["paste", "pasted.txt"])
    chat.button("Remove unwanted.txt").click()
    chat.say(script(["describe"]))

    given = {"picked.txt": "pick", "dropped.txt": "drop", "pasted.txt": "paste"}
    seen = json.loads(turns(wire, chat.session_id)[0]["assistant"])
    assert seen["workspace"] == given
    expect(page.get_by_label("Files to send")).to_be_hidden()
    page.reload()
    attached = page.get_by_label("Attached files").get_by_role("listitem")
    expect(attached).to_have_text(list(given))


def test_a_refused_file_is_named_and_the_message_is_kept(page, start, problems):
    problems.allow("status of 413")
    chat = Chat(page, start(max_upload_bytes=10).base_url)
    chat.box.fill("read this")
    pick(chat, "large.txt", b"x" * 11)
    expect(page.get_by_role("alert")).to_contain_text("large.txt was not attached.")
    expect(page.get_by_label("Files to send")).to_be_hidden()
    expect(chat.box).to_have_value("read this")


def test_artifacts_are_saved_singly_or_together(page, wire):
    response = wire.run(script(["write", "a.txt", "A"], ["write", "sub/b.txt", "B"]))
    chat = Chat(page, wire.base_url, session_of(response))
    with page.expect_download() as saved:
        chat.button("Download sub/b.txt").click()
    assert saved.value.suggested_filename == "b.txt"
    assert saved.value.path().read_text() == "B"

    chat.button("Files").click()
    expect(page.get_by_role("row")).to_contain_text(["Name", "a.txt", "sub/b.txt"])
    with page.expect_download() as saved:
        chat.button("Download all").click()
    with zipfile.ZipFile(saved.value.path()) as archive:
        assert archive.namelist() == ["a.txt", "sub/b.txt"]
