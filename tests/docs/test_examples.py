"""Each page's `python` and `sh` blocks run in order, against a server started as by `make run`."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.boosting_libraries import require_boosting_libraries
from tests.serving import Server, clean_environment
from tests.shared_data import DATA

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text())
]

# A refused request has to fail the block.
PRELUDE = 'set -e\ncurl() { command curl --silent --show-error --fail-with-body "$@"; }\n'


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("demo"), "--demo") as running:
        yield running


def copy_first_rows(source, folder):
    """A fit of the whole table would take a tenth of the suite's time."""
    lines = gzip.decompress(source.read_bytes()).splitlines(keepends=True)
    folder.mkdir(parents=True)
    (folder / source.name).write_bytes(gzip.compress(b"".join(lines[:5001])))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, demo, tmp_path, monkeypatch):
    text = page.read_text()
    if "from lightgbm" in text:
        require_boosting_libraries()
    if "../shared" in text and DATA.exists():
        copy_first_rows(DATA / "danube_flood.csv.gz", tmp_path / "shared/data")
    (folder := tmp_path / "clone").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TAILWISE_URL", demo.url)
    monkeypatch.setenv("MPLBACKEND", "agg")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment, names = clean_environment(url=demo.url) | {"PATH": path}, {}

    for language, block in BLOCK.findall(text):
        if "../shared" in block and not DATA.exists():
            pytest.skip(f"the later examples of {page.name} need ../shared/data")
        code = block.replace("localhost:8000", f"127.0.0.1:{demo.port}")
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            command = ["bash", "-c", PRELUDE + code]
            ended = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert ended.returncode == 0, code + ended.stdout + ended.stderr

    if page.name == "README.md":
        assert set(names["result"].region) == {"extreme", "bulk"}
        assert (folder / "scores.csv").read_text().count("extreme") == names["card"].k - 1


def test_the_first_curl_has_a_row_in_each_region(demo):
    assert demo.predict("demo", [[1, 2, 1, 3], [9000, 4, 2, 1]])["region"] == ["bulk", "extreme"]
