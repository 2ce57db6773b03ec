"""Each page's `python` and `sh` blocks run in order, for a reader who has followed the README."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from tests.boosting_libraries import require_boosting_libraries
from tests.serving import Server, clean_environment

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if BLOCK.search(page.read_text())]

# A refused request has to fail the block.
PRELUDE = 'set -e\ncurl() { command curl --silent --show-error --fail-with-body "$@"; }\n'


def follow(page, server, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment, names = clean_environment(url=server.url) | {"PATH": path}, {}
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAILWISE_URL", server.url)
        patch.setenv("MPLBACKEND", "agg")
        for language, block in BLOCK.findall(page.read_text()):
            code = block.replace("localhost:8000", f"127.0.0.1:{server.port}")
            if language == "python":
                exec(compile(code, page.name, "exec"), names)
            else:
                command = ["bash", "-c", PRELUDE + code]
                ended = subprocess.run(command, env=environment, capture_output=True, text=True)
                assert ended.returncode == 0, code + ended.stdout + ended.stderr


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A server started as by `make run`."""
    with Server(tmp_path_factory.mktemp("demo"), "--demo") as running:
        yield running


@pytest.fixture(scope="module")
def after_readme(demo, tmp_path_factory):
    follow(ROOT / "README.md", demo, folder := tmp_path_factory.mktemp("clone"))
    return folder


def test_the_readme_gives_a_model_with_skill_and_its_scores(demo, after_readme):
    assert demo.api.models.get("claims", 1).evidence["overall"]["has_skill"]
    header, *rows = (after_readme / "scores.csv").read_text().splitlines()
    assert (header.split(",")[0].strip('"'), len(rows)) == ("claim_id", 2150)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, demo, after_readme, tmp_path):
    if "from lightgbm" in page.read_text():
        require_boosting_libraries()
    follow(page, demo, shutil.copytree(after_readme, tmp_path / "clone"))


def test_the_demo_has_a_row_in_each_region(demo):
    assert demo.predict("demo", [[1, 2, 1, 3], [9000, 4, 2, 1]])["region"] == ["bulk", "extreme"]
