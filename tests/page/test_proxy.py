"""The page and the API's reference behind nginx, under a path prefix and another Host."""

import re
from urllib.parse import urljoin

import httpx
import pytest
from playwright.sync_api import expect

from tests.engines import Nginx
from tests.page import steps
from tests.serving import Server, fit_body


@pytest.fixture(scope="module", params=["taken off", "left on"])
def url(request, server, tmp_path_factory):
    if request.param == "taken off":
        rule = f"proxy_pass {server.url}/; proxy_set_header X-Forwarded-Prefix /ml/tw;"
        with Nginx(f"location /ml/tw/ {{ {rule} }}") as proxy:
            yield f"{proxy.url}/ml/tw/"
        return
    with (
        Server(tmp_path_factory.mktemp("prefixed"), path_prefix="/ml/tw") as behind,
        Nginx(f"location / {{ proxy_pass {behind.url}; }}") as proxy,
    ):
        yield f"{proxy.url}/ml/tw/"


def test_the_page_fits_a_model(page, url, name):
    page.goto(url.rstrip("/"))
    steps.choose_file(page, steps.table())
    steps.fit(page, name)
    assert httpx.get(f"{url}models/{name}").json()["live"] == 1


def test_the_reference_needs_no_other_site_and_its_examples_run(page, url):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{url}docs")
    page.get_by_text("/health", exact=True).click()
    steps.press(page, "Try it out")
    steps.press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text(re.compile('"status": "ok"'))
    assert f"{url}health" in asked
    assert all(address.startswith((url, "data:")) for address in asked)


def test_location_and_the_openapi_document_lead_back_through_the_proxy(url, name):
    response = httpx.post(f"{url}fit", json=fit_body(name), timeout=120)
    assert httpx.get(urljoin(url, response.headers["location"])).json()["model"] == name
    assert httpx.get(f"{url}openapi.json").json()["servers"] == [{"url": "/ml/tw"}]
