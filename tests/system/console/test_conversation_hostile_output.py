"""Whatever an agent writes stays text, and its files are never opened."""

import pytest
from playwright.sync_api import expect

import uhpkit
from tests.system.console.chat import Chat

MARKUP = "\"'><img src=x onerror=pwn()><script>pwn()</script><iframe srcdoc=x></iframe>"
MARKDOWN = f"""{MARKUP}

[a](javascript:pwn()) [b](data:text/html,x) [c](../v1/sessions) [d](#/usage)
![leak](https://images.invalid/x.png) <style>body {{ display: none }}</style>

<form id=app><input name=token></form><svg onload=pwn()></svg>

[fine](https://docs.invalid/page)
"""
PAGE = "<script>pwn()</script>"
ACTIVE = "img, script, iframe, style, form[id], input[name], [onload], [onerror]"


async def hostile(task):
    yield uhpkit.Reasoning(MARKUP)
    yield uhpkit.ToolCall(MARKUP, {MARKUP: MARKUP})
    yield uhpkit.ToolResult(MARKUP)
    yield uhpkit.ToolCall("deep", "[" * 20_000 + "]" * 20_000)
    yield uhpkit.Notice(MARKUP)
    yield uhpkit.Text(MARKDOWN)
    if task.history:
        yield uhpkit.Ask(MARKUP, kind="choice", options={MARKUP: MARKUP, "b": "B"})
    for name in ("page.html", "<img src=x onerror=pwn()>.svg"):
        (task.workspace / name).write_text(PAGE)
    raise uhpkit.TaskFailed(MARKUP)


@pytest.fixture
def chat(page, start):
    page.add_init_script("pwn = () => console.error('An agent ran a script.')")
    return Chat(page, start(hostile).base_url)


def test_markup_stays_text_wherever_it_appears(page, chat):
    chat.say(MARKUP, "failed")
    chat.say("and ask", "incomplete")
    for _ in ("live", "reloaded"):
        expect(page.locator(".markdown")).to_have_count(2)
        for summary in page.locator("summary").all():
            summary.click()
        for place in ("h1", ".bubble", ".step-name >> nth=1", ".notice", ".problem"):
            expect(page.locator(place).first).to_contain_text(MARKUP)
        for place in (".reasoning", ".markdown", ".question > p", ".option"):
            expect(page.locator(place).first).to_contain_text(MARKUP)
        expect(page.get_by_label("Result").first).to_have_text(MARKUP)
        expect(page.get_by_role("main").locator(ACTIVE)).to_have_count(0)
        links = chat.text.locator("a[href]")
        assert links.evaluate_all("all => all.map(it => [it.href, it.target])") == [
            ["https://images.invalid/x.png", "_blank"],
            ["https://docs.invalid/page", "_blank"],
        ]
        page.reload()


def test_an_artifact_is_saved_under_a_type_that_no_browser_renders(page, chat):
    chat.say("go", "failed")
    page.evaluate("""() => {
      const create = URL.createObjectURL;
      URL.createObjectURL = (blob) => (window.savedType = blob.type, create(blob));
    }""")
    buttons = page.get_by_label("New files").get_by_role("button")
    expect(buttons).to_have_count(2)
    for button in buttons.all():
        with page.expect_download() as saved:
            button.click()
        assert saved.value.path().read_text() == PAGE
        assert page.evaluate("savedType") == "application/octet-stream"
    assert len(page.context.pages) == len(page.frames) == 1


def test_a_file_cannot_disguise_its_type(page, chat):
    name = "report\N{RIGHT-TO-LEFT OVERRIDE}fdp.exe"
    file = {"name": name, "mimeType": "text/plain", "buffer": b"x"}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_label("Files to send")).to_contain_text("report\ufffdfdp.exe")
