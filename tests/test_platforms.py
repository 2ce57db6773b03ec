"""Containers and Windows, as far as Linux can stand in for them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tailwise.system.settings import Settings
from tests.serving import clean_environment, unprivileged

ON_WINDOWS = """
import sys
import asyncio, click, httpx, numba, pyarrow, sklearn.ensemble, sqlalchemy, uvicorn
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "termios", "uvloop"]))
import tailwise
for name in tailwise.__all__:
    getattr(tailwise, name)
from tailwise.cli import main
main(["serve"])
"""
ONE_KERNEL = """
from tailwise.core.compiled import kernel, writes

@kernel(writes("float64"))
def fill(out):
    out[0] = 1

print(sum(fill.stats.cache_hits.values()))
"""
IN_OLD_ZONE = """
import pyarrow as pa
from tests.tables.helpers import as_parquet, fit
def table(zone):
    moments = pa.array([0, 86_400 * 200, 3600, 7200], pa.timestamp("s", zone))
    return as_parquet(pa.table({"at": moments, "x": [1.5, 2, 3, 9], "y": [0, 1, 0, 1]}))
print(*fit(table("US/Eastern"), features=["at", "x"]).X[:, 0] * 24)
"""


def run(*command, **variables):
    environment = clean_environment() | {name: str(value) for name, value in variables.items()}
    root = Path(__file__).parents[1]
    return subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True)


def test_on_windows_all_imports_and_serve_says_what_it_needs(tmp_path):
    ended = run(sys.executable, "-c", ON_WINDOWS, TAILWISE_STORE=tmp_path / "store")
    assert ended.stderr.startswith("Error: The server needs Linux or macOS")
    assert not (tmp_path / "store").exists()


def test_kernels_load_from_a_cache_that_is_read_only(tmp_path):
    (script := tmp_path / "kernel.py").write_text(ONE_KERNEL)
    variables = {"NUMBA_CACHE_DIR": tmp_path / "cache", "TMPDIR": tmp_path}
    assert run(sys.executable, script, **variables).stdout == "0\n"
    for path in [tmp_path / "cache", *tmp_path.glob("cache/**/*")]:
        path.chmod(0o555)
    assert run(*unprivileged(), sys.executable, script, **variables).stdout == "1\n"
    assert not list(tmp_path.glob(".tailwise-*"))


def test_threads_keep_within_the_cores_allowed(monkeypatch):
    monkeypatch.delenv("TAILWISE_THREADS", raising=False)
    if not hasattr(os, "sched_setaffinity"):
        pytest.skip("this system has no affinity")
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert Settings().threads == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_time_zone_whose_old_name_the_system_lacks(tmp_path):
    hide = "[ ! -d /usr/share/zoneinfo/US ] || mount --bind $0 /usr/share/zoneinfo/US"
    hidden = ["unshare", "--mount", "sh", "-c", f'{hide} && exec "$@"', tmp_path]
    if not shutil.which("unshare") or run(*hidden, "true").returncode:
        pytest.skip("hiding a folder needs root on Linux")
    ended = run(*hidden, sys.executable, "-c", IN_OLD_ZONE)
    hours = list(map(float, ended.stdout.split()))
    assert hours == pytest.approx([-5, 24 * 200 - 4, -4, -3]), ended.stderr
