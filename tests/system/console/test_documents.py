"""The pages that the server renders, and callers' files, in a real browser."""

import pytest
from playwright.sync_api import Error, expect

import uhpkit
from tests.support.memories import Memory, file_part
from tests.support.pages import HOSTILE, share, visitor
from tests.support.processes import KEY
from tests.support.scripted import script
from tests.support.wire import cited

ACTIVE = "body :is(script, style, img, svg, iframe, form, input, base, meta, [style])"
PHONE = {"width": 360, "height": 700}
FILES = {
    "a.html": ("text/html", "<script>localStorage.ran = 1</script>"),
    "a.svg": (
        "image/svg+xml",
        '<svg xmlns="http://www.w3.org/2000/svg" onload="localStorage.ran = 1"/>',
    ),
}


def fits_its_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


async def hostile(task):
    yield uhpkit.ToolCall(HOSTILE[2], {}, call_id="a")
    yield uhpkit.ToolResult("", call_id="a")
    (task.workspace / HOSTILE[2]).write_text(task.prompt)
    yield uhpkit.Text(task.prompt)


# The text must be harmless by itself, and not only because the policy stops it.
@pytest.mark.parametrize("bypass_csp", [False, True])
def test_hostile_text_is_only_shown_on_a_share_page(start, new_page, bypass_csp):
    wire = start(hostile)
    texts = [HOSTILE[1], *HOSTILE, "wide" * 500, f"```\n{'wide' * 500}\n```"]
    previous = None
    for text in texts:
        response = wire.run(text, previous_response_id=previous)
        previous = response["id"]
    page = new_page(bypass_csp=bypass_csp, viewport=PHONE)
    url = f"{wire.base_url}{share(wire, response)}"
    page.goto(url)
    assert page.title() == HOSTILE[1]
    prompts = page.locator(".prompt .written").all_text_contents()
    assert prompts == [each.replace("\0", "") for each in texts]
    assert set(page.locator(".chips code").all_text_contents()) == {HOSTILE[2]}
    assert page.locator(ACTIVE).count() == 0
    links = page.evaluate("[...document.links].map((link) => link.protocol)")
    assert set(links) == {"https:"}
    page.locator("footer").scroll_into_view_if_needed()
    assert fits_its_window(page)
    assert (page.url, page.evaluate("window.ran")) == (url, None)


def test_a_share_page_needs_no_script_and_says_when_it_is_gone(
    wire, new_page, problems
):
    response = wire.run("**High** tide")
    page = new_page(java_script_enabled=False, color_scheme="dark")
    page.goto(f"{wire.base_url}{share(wire, response)}")
    expect(page.locator(".answer strong")).to_have_text("High")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    wire.ok("DELETE", f"/v1/sessions/{response['metadata']['session_id']}/share")
    problems.allow("status of 404")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("This link shows nothing")


def test_the_reference_leads_from_a_chapter_to_a_field(wire, new_page):
    page = new_page(viewport=PHONE)
    page.goto(f"{wire.base_url}/docs")
    assert fits_its_window(page)
    page.locator("nav").get_by_text("Tasks").click()
    page.locator('.routes a[href="#createResponse"]').click()
    page.locator(":target").get_by_text("CreateResponseRequest").click()
    row = page.locator(":target tr", has_text="previous_response_id")
    expect(row).to_contain_text("string or null")
    expect(page.locator(":target h3")).to_be_in_viewport()


def paths_of_a_file(wire, name):
    """Put a file in every place that serves one, and return the paths that give it back."""
    media_type, text = FILES[name]
    artifact = cited(wire.run(script(["write", name, text])))[name]
    in_container = (
        f"/v1/containers/{artifact['container_id']}/files/{artifact['file_id']}"
    )
    upload = file_part(wire, text.encode(), name, media_type)
    memory = Memory.create(wire, name)
    renamed = {"type": "file", "file": upload["file"] | {"name": "."}}
    record = memory.remember([upload, renamed])
    in_record = f"/v1/memories/{memory.id}/records/{record['id']}/content"
    environment = wire.ok("POST", "/v1/environments", json={"name": name})
    source = f"/v1/environments/{environment['id']}/files/{name}"
    wire.ok("PUT", source, content=text.encode())
    return [
        f"{in_container}/content",
        f"/openai{in_container}/content",
        f"/openai/v1/files/{upload['file']['id']}/content",
        f"{in_record}/0",
        f"{in_record}/1",
        source,
    ]


@pytest.mark.parametrize("name", FILES)
def test_no_callers_file_is_rendered_on_our_origin(start, new_page, name):
    wire = start(sandbox=True)
    # As a proxy that signs its users in would. Without a token, a browser gets only a 401.
    token = {"authorization": f"Bearer {KEY}"}
    page = new_page(extra_http_headers=token)
    home = f"{wire.base_url}/docs"
    page.goto(home)
    with visitor(wire.base_url) as client:
        for path in paths_of_a_file(wire, name):
            assert client.get(path).status_code == 401
            for more in ({}, {"range": "bytes=1-"}):
                headers = client.get(path, headers=token | more).headers
                assert headers["content-disposition"].startswith("attachment"), path
                assert headers["x-content-type-options"] == "nosniff"
                assert headers["content-security-policy"].startswith("sandbox;")
            with (
                page.expect_download() as download,
                pytest.raises(Error, match="Download is starting"),
            ):
                page.goto(f"{wire.base_url}{path}")
            assert download.value.path().read_text() == FILES[name][1]
    assert (page.url, page.evaluate("localStorage.length")) == (home, 0)
