import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from web.visiting import ELSEWHERE, ON_NETWORK, TABLET, Box

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """Chromium, to which both of the tests' made-up names mean this machine."""
    path = shutil.which("chromium")
    assert path, "chromium is missing; tools/test installs it"
    rules = f"--host-resolver-rules=MAP {ON_NETWORK} 127.0.0.1,MAP {ELSEWHERE} 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[rules, "--no-proxy-server"])


@pytest.fixture
def visit(browser):
    """Opens a URL in a browser of its own. No page may throw, or ask another site for anything."""
    contexts, faults = [], []

    def open_page(url, viewport=TABLET, **options):
        contexts.append(browser.new_context(viewport=viewport, **options))
        page = contexts[-1].new_page()
        site = (url.split("/")[2].split(":")[0], "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        page.on("request", lambda r: any(part in r.url for part in site) or faults.append(r.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        print(*(page.inner_text("body") for page in context.pages), sep="\n")
        context.close()
    assert not faults


@pytest.fixture
def box(home):
    """A daemon that takes its words from `box.say`."""
    with Box(home) as running:
        yield running
