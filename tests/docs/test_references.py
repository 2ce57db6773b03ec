"""The manual leaves nothing public out, and links to nothing that is missing."""

import doctest
import re
from pathlib import Path

import pytest

import tailwise
from tailwise.cli import main
from tailwise.contract import options as _options
from tailwise.system.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "models" / "README.md"])


def unmentioned(names, *pages):
    text = "".join((ROOT / "docs" / page).read_text() for page in pages)
    return [name for name in names if not re.search(rf"`{re.escape(name)}[`=( ]", text)]


def test_every_option():
    kinds = [kind for kind in vars(_options).values() if hasattr(kind, "model_fields")]
    options = {name for kind in kinds for name in kind.model_fields}
    assert len(options) > 40
    assert unmentioned(options, "http.md", "tables.md") == []


def test_every_setting():
    settings = [f"TAILWISE_{name.upper()}" for name in Settings.model_fields]
    assert unmentioned(settings, "operations.md") == []


def test_every_public_name():
    assert unmentioned(tailwise.__all__, "python.md") == []


def test_every_code_and_topic():
    source = "".join(path.read_text() for path in (ROOT / "app").rglob("*.py"))
    names = set(re.findall(r'\b(?:notice|finding)\(\s*"(\w+)"', source))
    names |= set(re.findall(r'\bfinding\(\s*"\w+",\s*"(\w+)"', source))
    assert len(names) > 100
    assert unmentioned(names, "messages.md") == []


def test_every_command():
    verbs = [verb for group in main.commands.values() for verb in getattr(group, "commands", ())]
    assert unmentioned([*(f"tailwise {name}" for name in main.commands), *verbs], "cli.md") == []


def test_every_route(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    routes = [f"{verb.upper()} {path}" for path, verbs in paths.items() for verb in verbs]
    listed = [route for route in routes if not re.search("/v2/.*/versions", route)]
    assert unmentioned(listed, "http.md") == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_manual_needs_no_folder_beside_the_clone():
    assert [page.name for page in PAGES if "../shared" in page.read_text()] == []


def test_docstring_examples():
    runner = doctest.DocTestRunner()
    for name in tailwise.__all__:
        for examples in doctest.DocTestFinder().find(getattr(tailwise, name)):
            runner.run(examples)
    assert (runner.failures, runner.tries > 10) == (0, True)
