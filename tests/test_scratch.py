import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tailwise.system.scratch import scratch, sweep_scratch

HOLD = """
import sys, pathlib
from tailwise.system.scratch import scratch
with scratch(pathlib.Path(sys.argv[1])) as path:
    path.write_text("half")
    print(path, flush=True)
    sys.stdin.read()
"""


def test_a_sweep_takes_only_what_a_dead_process_left(tmp_path):
    (own := tmp_path / "tailwise-results").mkdir()
    (own / "scores").write_text("mine")
    (link := tmp_path / f".tailwise-{'0' * 16}.part").symlink_to(own)
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], stdin=pipe, stdout=pipe) as other:
        theirs = tmp_path / other.stdout.readline().decode().strip()
        sweep_scratch(tmp_path)
        assert theirs.read_text() == "half"
        other.kill()
    sweep_scratch(tmp_path)
    assert set(tmp_path.rglob("*")) == {own, own / "scores", link}


def test_a_sweep_never_takes_one_that_is_just_being_made(tmp_path):
    def use():
        for _ in range(500):
            with scratch(tmp_path) as path:
                path.write_text("whole")
                assert path.read_text() == "whole"

    with ThreadPoolExecutor(1) as pool:
        using = pool.submit(use)
        while not using.done():
            sweep_scratch(tmp_path)
        using.result()
    assert not list(tmp_path.iterdir())
