import re
from pathlib import Path

import pytest

import tailwise

STATIC = Path(tailwise.__file__).parent / "service" / "static"


def test_the_page_may_load_nothing_from_elsewhere(server):
    response = server.http.get("/")
    assert response.headers["content-type"].startswith("text/html")
    policy = dict(
        rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; ")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert {policy[rule] for rule in policy if rule.endswith("-src")} == {"'none'", "'self'"}
    assert not {"/", "/static/{name}"} & set(server.http.get("/openapi.json").json()["paths"])


def test_a_file_that_has_not_changed_is_not_sent_again(server):
    first = server.http.get("/static/main.js")
    assert first.headers["content-type"].startswith("text/javascript")
    again = server.http.get("/static/main.js", headers={"if-none-match": first.headers["etag"]})
    assert again.status_code == 304


@pytest.mark.parametrize("name", ["nothing.js", "", "vendor", "%2e%2e/_page.py", "%00", "x" * 300])
def test_only_the_pages_own_files_are_served(server, name):
    response = server.http.get(f"/static/{name}")
    assert (response.status_code, response.json()["code"]) == (404, "unknown_route")


def test_the_vendored_library_is_whole_and_credited():
    library = (STATIC / "vendor" / "chart.umd.min.js").read_text("utf-8")
    assert "sourceMappingURL" not in library
    version = re.search(r"Chart\.js v(\S+)", library)[1]
    assert f"Chart.js {version}" in (STATIC / "vendor" / "README.md").read_text("utf-8")
