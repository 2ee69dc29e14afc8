"""What the tests of the console's managing screens do in a browser, again and again."""

from playwright.sync_api import expect

HOSTILE = "X <img src=x onerror=alert(1)><script>alert(2)</script> \"'&amp; " + "W" * 90
"""Markup that would fail a test if it were parsed, and a word too long for a phone."""
PHONE = {"viewport": {"width": 375, "height": 700}}


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def section(page, title):
    return page.get_by_role("region", name=title, exact=True)


def submit_dialog(page, action, fields=None):
    """Fill in the open dialog by its labels, and wait until it has closed."""
    dialog = page.get_by_role("dialog")
    for label, value in (fields or {}).items():
        dialog.get_by_label(label, exact=True).fill(value)
    button(dialog, action).click()
    expect(dialog).to_have_count(0)


def pick(page, label, path):
    """Press a button that asks for files or a folder, and choose them."""
    with page.expect_file_chooser() as chooser:
        button(page, label).click()
    chooser.value.set_files(path)


def downloaded(page, label):
    with page.expect_download() as download:
        button(page, label).click()
    return download.value.path().read_bytes()


def write_folder(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
    return folder


def expect_harmless(page):
    """The hostile text is shown as it is, and the page still fits its window."""
    main = page.get_by_role("main")
    expect(main).to_contain_text(HOSTILE[:60])
    expect(main.locator(".busy:visible")).to_have_count(0)
    assert main.locator("img, script").count() == 0
    assert main.evaluate("(main) => main.scrollWidth - main.clientWidth") == 0


def offered(page):
    """The names of the screen's buttons."""
    return (
        page.get_by_role("main")
        .get_by_role("button")
        .evaluate_all("(all) => all.map((each) => each.ariaLabel ?? each.textContent)")
    )
