import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


# Not for the session: Playwright keeps an event loop running, which would break asyncio.run.
@pytest.fixture(scope="module")
def tab():
    """One tab for a whole file, since a new one costs as much as a short test."""
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (path := next(found, None)):
        pytest.skip("the browser tests need chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        yield browser.new_page(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page(tab):
    """A blank tab, whose test fails on an uncaught error or a breach of the security policy."""
    errors, size = [], tab.viewport_size
    listeners = {
        "pageerror": lambda error: errors.append(error.stack),
        "console": lambda line: "Failed to load" in line.text or errors.append(line.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.evaluate("origin === 'null' || sessionStorage.clear()")
    tab.goto("about:blank")
    tab.unroute_all(behavior="ignoreErrors")
    tab.emulate_media(media="null", color_scheme="light")
    tab.set_viewport_size(size)
    assert not errors
