"""Scoring 10 million rows: the memory of one process, and two Dask workers against one."""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks._report import Targets, table
from tailwise.system.settings import MIB
from tests.engines import ONE_THREAD, Dask
from tests.serving import clean_environment

N_FILES, FILE_ROWS, N_COLUMNS = 20, 500_000, 10
FOREST = '{"name": "forest", "n_estimators": 20}'


def draw(n, seed):
    rng = np.random.default_rng(seed)
    X = 1 + rng.pareto(1.5, (N_COLUMNS, n))
    label = X[0] * rng.lognormal(0, 0.5, n) > X[1]
    return pa.table({f"x{j}": column for j, column in enumerate(X)} | {"label": label})


def write_tables(folder):
    """The same rows as a folder, as one file, and the first tenth of them as another."""
    (folder / "parts").mkdir()
    pq.write_table(training := draw(5000, N_FILES), folder / "train.parquet")
    with (
        pq.ParquetWriter(folder / "all.parquet", training.schema) as whole,
        pq.ParquetWriter(folder / "tenth.parquet", training.schema) as tenth,
    ):
        for n in range(N_FILES):
            pq.write_table(part := draw(FILE_ROWS, n), folder / f"parts/{n}.parquet")
            whole.write_table(part)
            if n < N_FILES // 10:
                tenth.write_table(part)


def tailwise(folder, *arguments, workers=()):
    """Seconds, and the peak MiB of the largest worker, or else of the command itself."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "tailwise", *arguments]
    variables = clean_environment(threads=1) | ONE_THREAD
    process = psutil.Popen(command, cwd=folder, env=variables, stdout=DEVNULL)
    while process.poll() is None:
        peak = max(peak, *(each.memory_info().rss for each in workers or [process]))
        time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - started, peak / MIB


def on_cluster(folder, n_workers):
    """The workers first score a small file each, so that their imports are not timed."""
    (folder / "small").mkdir(exist_ok=True)
    for n in range(4):
        shutil.copy(folder / "train.parquet", folder / f"small/{n}.parquet")
    with Dask(n_workers) as cluster:
        flag = f"--scheduler={cluster.address}"
        tailwise(folder, "score", "small", f"warm-{n_workers}", flag)
        return tailwise(folder, "score", "parts", f"out-{n_workers}", flag, workers=cluster.workers)


def main():
    with tempfile.TemporaryDirectory() as name:
        write_tables(folder := Path(name))
        learners = f"--extreme={FOREST}", f"--bulk={FOREST}"
        tailwise(folder, "fit", "train.parquet", "--target=label", "--method=angular", *learners)
        tailwise(folder, "score", "train.parquet", "warm.parquet")  # which compiles the kernels
        tenth = tailwise(folder, "score", "tenth.parquet", "tenth-out.parquet")
        whole = tailwise(folder, "score", "all.parquet", "all-out.parquet")
        one, two = on_cluster(folder, 1), on_cluster(folder, 2)
        parts = [pq.read_table(folder / f"out-2/{n}.parquet") for n in range(N_FILES)]
        assert pa.concat_tables(parts).equals(pq.read_table(folder / "all-out.parquet"))

    table(
        ["run", "seconds", "peak MiB a process"],
        [
            ["1 million rows, one file", *tenth],
            ["10 million rows, one file", *whole],
            [f"10 million rows, {N_FILES} files, one worker", *one],
            [f"10 million rows, {N_FILES} files, two workers", *two],
        ],
    )
    targets = Targets()
    targets.at_most("peak memory, 10 million rows over 1 million", whole[1] / tenth[1], 1.5)
    targets.at_least("speed, two workers over one", one[0] / two[0], 1.6)
    targets.show()


if __name__ == "__main__":
    main()
