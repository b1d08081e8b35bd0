"""A real browser for the pages. A console error or a request fails the test."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_file(browser):
    """open_file(path, width=1200, dark=False) gives a Playwright page, with its frames drawn."""
    pages, faults = [], []

    def open_file(path, width=1200, dark=False):
        page = browser.new_page(
            viewport={"width": width, "height": 900},
            color_scheme="dark" if dark else "light",
            offline=True,
        )
        pages.append(page)
        own = (path.as_uri(), "blob:", "data:")
        page.set_default_timeout(15_000)
        page.on("request", lambda r: r.url.startswith(own) or faults.append(f"request: {r.url}"))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(path.as_uri())
        for frame in page.frames:
            frame.wait_for_selector("main[aria-busy]", state="detached")
        return page

    yield open_file
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def show(open_file, tmp_path):
    """show(result, width=1200, dark=False) saves a result's page and opens it."""

    def show(result, **options):
        result.save_html(tmp_path / "page.html")
        return open_file(tmp_path / "page.html", **options)

    return show
