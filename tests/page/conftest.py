import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


# Not for the session: Playwright keeps an event loop running, which would break asyncio.run.
@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (path := next(found, None)):
        pytest.skip("the browser tests need chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    """A tab, whose test fails on an uncaught error or a breach of the security policy."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    tab, errors = context.new_page(), []
    tab.on("pageerror", lambda error: errors.append(error.stack))
    tab.on("console", lambda line: "Failed to load" in line.text or errors.append(line.text))
    yield tab
    context.close()
    assert not errors
