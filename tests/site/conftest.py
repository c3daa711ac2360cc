"""These tests read the built book, `_build` or the folder in UQBOOK_BUILD. Run them with `make test-site`."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import Locator, sync_playwright

from uqbook.sources import book_root

FIREFOX = os.environ.get("UQBOOK_FIREFOX")  # an ordinary Firefox, which then takes the place of Chromium
VIEWS = {
    "desktop": {"viewport": {"width": 1280, "height": 900}, "color_scheme": "light"},
    "phone": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark", "has_touch": True},
}


@pytest.fixture(scope="session")
def built():
    folder = Path(os.environ.get("UQBOOK_BUILD", book_root() / "_build")).resolve()
    if not (folder / "html" / "index.html").is_file():
        pytest.fail(f"There is no built book in {folder}: run `make book` first.", pytrace=False)
    return folder


def pytest_runtest_setup(item):
    if FIREFOX and item.get_closest_marker("chromium"):
        pytest.skip("Playwright cannot emulate this in Firefox.")


@pytest.fixture(scope="session")
def browser():
    names = [os.environ.get("UQBOOK_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, [FIREFOX] if FIREFOX else names)), None)
    if program is None:
        pytest.fail("Install the browser, or give its path in UQBOOK_CHROMIUM or UQBOOK_FIREFOX.", pytrace=False)
    with sync_playwright() as playwright:
        kind, channel = (playwright.firefox, "moz-firefox") if FIREFOX else (playwright.chromium, None)
        yield kind.launch(executable_path=program, channel=channel)


@pytest.fixture
def visit(browser, monkeypatch):
    """Opens a file. The test fails if the page logs an error, misses a file or asks anything of another host."""
    problems, contexts = [], []
    if FIREFOX:  # where Playwright's tap does nothing
        monkeypatch.setattr(Locator, "tap", Locator.click)

    def refuse(route):
        problems.append(f"request to {route.request.url}")
        route.abort()

    def open_page(file, view="desktop", **options):
        contexts.append(browser.new_context(**VIEWS[view], **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.route("http*://**/*", refuse)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        if options.get("java_script_enabled", True):
            page.on("requestfailed", lambda request: problems.append(f"failed: {request.url}"))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
