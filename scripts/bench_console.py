"""Measures how smooth the console stays, beside a plain page that appends the same text.

It needs Chromium, on the PATH or named by `TEST_CHROMIUM`.
"""

import argparse
import asyncio
import json
import os
import random
import shutil
import statistics
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from measure import report_target
from playwright.sync_api import Browser, Page, sync_playwright

import uhpkit
from uhpkit.testing import Server

DELTAS = 20_000
TURNS = 200
WORDS = (
    "the",
    "agent",
    "reads",
    "each",
    "file",
    "and",
    "then",
    "writes",
    "a",
    "short",
    "report",
    "of",
    "it",
)
MAX_TASK_MILLISECONDS = 50
MAX_USUAL_GAP_MILLISECONDS = 34

RECORD = """() => {
  const seen = (window.seen = { tasks: [], gaps: [] });
  new PerformanceObserver((list) => seen.tasks.push(...list.getEntries().map((it) => it.duration)))
    .observe({ type: "longtask" });
  let last;
  requestAnimationFrame(function frame(now) {
    if (last) seen.gaps.push(now - last);
    last = now;
    requestAnimationFrame(frame);
  });
}"""

# Scrolls as a fast wheel does, until it is at the top and nothing is left to load.
SCROLL_TO_TOP = """async () => {
  const scroller = document.querySelector(".scroller") ?? document.scrollingElement;
  while (scroller.scrollTop > 0 || document.querySelector(".earlier:not([hidden])")) {
    scroller.scrollTop -= 300;
    await new Promise(requestAnimationFrame);
  }
}"""

PLAIN_PAGE = '<!doctype html><div id="text" style="white-space: pre-wrap; width: 46rem; font: 15px/1.6 sans-serif">'

PLAIN_STREAM = """async ([token, input]) => {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const body = JSON.stringify({ input, stream: true });
  const reply = await fetch("/v1/responses", { method: "POST", headers, body });
  const node = text.appendChild(new Text());
  let rest = "";
  for await (const piece of reply.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + piece).split("\\n");
    rest = lines.pop();
    const events = lines.filter((it) => it.startsWith("data:")).map((it) => JSON.parse(it.slice(5)));
    node.appendData(events.map((it) => it.delta ?? "").join(""));
    scrollTo(0, document.body.scrollHeight);
  }
}"""

PLAIN_SESSION = """async ([token, id]) => {
  const reply = await fetch(`/v1/sessions/${id}/turns`, { headers: { Authorization: `Bearer ${token}` } });
  for (const turn of (await reply.json()).turns) text.append(turn.user, "\\n\\n", turn.assistant, "\\n\\n");
  scrollTo(0, document.body.scrollHeight);
}"""


class Smoothness(NamedTuple):
    """What a page's main thread did. A long task is one of over 50 ms."""

    cpu_ms: float
    longest_task_cpu_ms: float
    """Unlike the times below, this does not grow when other programs take the cores."""
    long_tasks: float
    longest_task_ms: float
    gap_p95_ms: float
    longest_gap_ms: float


def deltas(count: int, *, has_paragraphs: bool) -> Iterator[str]:
    """Yield the same words each time, as Markdown or as one endless line."""
    choose = random.Random(0).choice
    for number in range(1, count + 1):
        word = choose(WORDS)
        if not has_paragraphs:
            yield f"{word} "
        elif number % 60 == 0:
            yield f"{word}.\n\n" + ("## " if number % 600 == 0 else "")
        else:
            yield f"**{word}** " if number % 25 == 0 else f"{word} "


async def agent(task: uhpkit.Task) -> AsyncIterator[uhpkit.Update]:
    """Answer an ordinary turn, or stream as the prompt says: paced, burst or line."""
    if task.prompt.startswith("turn"):
        yield uhpkit.Reasoning("I will look first.")
        yield uhpkit.ToolCall("shell", {"command": "ls"})
        yield uhpkit.ToolResult("report.txt\n" * 20)
        yield uhpkit.Text("".join(deltas(150, has_paragraphs=True)))
        return
    for number, text in enumerate(deltas(DELTAS, has_paragraphs=task.prompt != "line")):
        yield uhpkit.Text(text)
        if task.prompt != "burst" and number % 20 == 0:
            await asyncio.sleep(0.005)


@contextmanager
def opened(browser: Browser) -> Iterator[Page]:
    """Give a page with storage of its own."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()


def task_cpu_times(trace: bytes) -> list[float]:
    """Return the milliseconds of CPU that each task of a page's main thread took."""
    events = json.loads(trace)["traceEvents"]
    main_threads = {
        (event["pid"], event["tid"])
        for event in events
        if event["name"] == "thread_name" and event["args"]["name"] == "CrRendererMain"
    }
    return [
        event.get("tdur", 0) / 1000
        for event in events
        if event["name"] == "ThreadControllerImpl::RunTask"
        and (event["pid"], event["tid"]) in main_threads
    ]


def record(page: Page, work: Callable[[], object]) -> Smoothness:
    """Do some work in a page, and return how smooth it was until a moment afterwards."""
    browser = page.context.browser
    assert browser
    browser.start_tracing(page=page, categories=["toplevel"])
    page.evaluate(RECORD)
    work()
    page.wait_for_timeout(1000)  # The last Markdown arrives after the task has ended.
    seen = page.evaluate("seen")
    cpu_times = task_cpu_times(browser.stop_tracing())
    return Smoothness(
        sum(cpu_times),
        max(cpu_times),
        len(seen["tasks"]),
        max(seen["tasks"], default=0),
        statistics.quantiles(seen["gaps"], n=20)[-1],
        max(seen["gaps"]),
    )


def sign_in(page: Page, server: Server) -> None:
    page.goto(f"{server.url}/console/")
    page.get_by_label("Token").fill(server.api_key)
    page.keyboard.press("Enter")
    page.wait_for_selector(".composer")


def open_plain(page: Page, server: Server) -> None:
    reply = {"body": PLAIN_PAGE, "content_type": "text/html"}
    page.route("**/plain", lambda route: route.fulfill(**reply), times=1)
    page.goto(f"{server.url}/plain")


def console_stream(page: Page, server: Server, prompt: str) -> Smoothness:
    def send() -> None:
        page.keyboard.press("Enter")
        page.wait_for_function(
            "() => document.querySelector('[data-status]')", polling=200
        )

    sign_in(page, server)
    page.get_by_role("textbox").fill(prompt)
    return record(page, send)


def plain_stream(page: Page, server: Server, prompt: str) -> Smoothness:
    open_plain(page, server)
    return record(page, partial(page.evaluate, PLAIN_STREAM, [server.api_key, prompt]))


def console_session(page: Page, server: Server, session_id: str) -> Smoothness:
    def read() -> None:
        page.evaluate("id => location.hash = `#/conversations/${id}`", session_id)
        page.wait_for_selector(".turn")
        page.evaluate(SCROLL_TO_TOP)

    sign_in(page, server)
    smoothness = record(page, read)
    if page.locator(".markdown").count() != TURNS:
        sys.exit("The console did not show every turn.")
    return smoothness


def plain_session(page: Page, server: Server, session_id: str) -> Smoothness:
    def read() -> None:
        page.evaluate(PLAIN_SESSION, [server.api_key, session_id])
        page.evaluate(SCROLL_TO_TOP)

    open_plain(page, server)
    return record(page, read)


def long_session(server: Server) -> str:
    """Make a session of many turns, and return its id."""
    response = server.client.run("turn 0")
    for number in range(1, TURNS):
        response = server.client.run(f"turn {number}", previous_response_id=response.id)
    return server.client.list_sessions().sessions[0].id


def compare(browser: Browser, server: Server, runs: int) -> bool:
    """Print each case's medians, and return whether the console met its targets."""
    streams = (console_stream, plain_stream)
    cases = {
        "paced": (streams, "paced"),
        "burst": (streams, "burst"),
        "one line": (streams, "line"),
        f"{TURNS} turns": ((console_session, plain_session), long_session(server)),
    }
    met = []
    for name, (pages, argument) in cases.items():
        results: list[list[Smoothness]] = [[], []]
        for _ in range(runs):
            for run, found in zip(pages, results, strict=True):
                with opened(browser) as page:
                    found.append(run(page, server, argument))
        ours, plain = (
            Smoothness(
                *(round(statistics.median(it)) for it in zip(*each, strict=True))
            )
            for each in results
        )
        print(f"{name}\n  console: {ours}\n  plain:   {plain}", flush=True)
        met += [
            report_target(
                "  longest task, CPU", ours.longest_task_cpu_ms, MAX_TASK_MILLISECONDS
            ),
            report_target(
                "  frame gap, p95", ours.gap_p95_ms, MAX_USUAL_GAP_MILLISECONDS
            ),
        ]
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    program = shutil.which(os.environ.get("TEST_CHROMIUM", "chromium"))
    if not program:
        sys.exit("Chromium is not installed.")
    # The browser reaches nothing but this server.
    isolated = [
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with Server(agent, sandbox=False) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=isolated)
        is_met = compare(browser, server, runs)
        browser.close()
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
