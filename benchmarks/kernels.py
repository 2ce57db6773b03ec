"""The runtime beside scikit-learn and ONNX Runtime: python -m benchmarks.kernels

tailwise is timed on the whole of ``Predictor.score``: ranks, routing and both forests. The peers
run the bulk forest alone. The first run installs ONNX Runtime under benchmarks/.peers/.
"""

import copy
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import sklearn
from numpy.testing import assert_allclose

from benchmarks._kernel_timing import SIZES, best_times
from benchmarks._peers import peer_bin
from benchmarks._report import Targets, table
from tailwise import TailClassifier, simulate_logistic
from tailwise.runtime import export

ROOT = Path(__file__).parents[1]
ONNX = ("onnxruntime", "skl2onnx", f"scikit-learn=={sklearn.__version__}")

# Classes that overlap grow larger trees, whose walks miss the cache more often.
TABLES = {"distinct classes": (0.1, 0.5), "overlapping classes": (0.5, 0.6)}
SPEED_UPS = {1: 100, 1000: 7}


def run_onnx(forest, rows):
    forest = copy.copy(forest)
    forest.classes_ = np.arange(2)  # the converter takes no boolean labels
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        joblib.dump(forest, folder / "forest.joblib")
        np.save(folder / "rows.npy", rows)
        command = [peer_bin("onnx", *ONNX) / "python", "-m", "benchmarks._kernel_timing", folder]
        subprocess.run(command, cwd=ROOT, check=True)
        return dict(np.load(folder / "onnx.npz"))


def compare(name, model, rows, targets):
    """Check that all three give the same answers, then yield their times for each batch size."""
    predictor, forest = (
        export(model._model.predictor),
        model._model.predictor.bulk[0].scorer.estimator,
    )
    scores, onnx = predictor.score(rows, plain=True), run_onnx(forest, rows)
    assert_allclose(scores.outputs[:, 0], model.predict_proba(rows)[:, 1], rtol=0, atol=1e-6)
    for plain in (forest.predict_proba(rows)[:, 1], onnx["probability"]):
        assert_allclose(scores.plain_outputs[:, 0], plain, rtol=0, atol=1e-5)
    print(f"{name}: {predictor.nbytes / 1e6:.1f} MB of arrays; ONNX Runtime {onnx['version']}")

    for size, onnx_time in zip(SIZES, onnx["seconds"], strict=True):
        ours, theirs = best_times([predictor.score, forest.predict_proba], rows, size)
        case = f"{name}, batch of {size:,}"
        targets.at_least(f"{case}: times scikit-learn's speed", theirs / ours, SPEED_UPS[size])
        targets.at_least(f"{case}: times ONNX Runtime's speed", onnx_time / ours, 1)
        yield name, f"{size:,}", *(1e6 * seconds / size for seconds in (theirs, onnx_time, ours))


def least_seconds(*jobs):
    def seconds(job):
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return np.min([[seconds(job) for job in jobs] for _ in range(3)], axis=0)


def peak_bytes(job):
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def scaling(predictor, rows, targets):
    tenths = [partial(predictor.score, part) for part in np.split(rows, 10)]
    whole = partial(predictor.score, rows)
    # The mean of all ten tenths, since the best of a shorter job would be luckier.
    ten, one, two = least_seconds(
        lambda: [job() for job in tenths], whole, partial(whole, threads=2)
    )
    small, large = peak_bytes(tenths[0]), peak_bytes(whole)
    table(
        ["rows", "threads", "seconds", "peak MB"],
        [
            (f"{len(rows) // 10:,}", 1, ten / 10, small / 1e6),
            (f"{len(rows):,}", 1, one, large / 1e6),
            (f"{len(rows):,}", 2, two, ""),
        ],
    )
    targets.at_least("speed-up on two threads", one / two, 1.7)
    targets.at_most("time for ten times the rows", one / (ten / 10), 11)
    targets.at_most("memory for ten times the rows", large / small, 11)


def start_up(targets):
    scripts = ["import tailwise.runtime; tailwise.runtime.warm_up()", "import sklearn.ensemble"]
    ours, theirs = least_seconds(
        *(partial(subprocess.run, [sys.executable, "-c", s], check=True) for s in scripts)
    )
    table(["start-up", "seconds"], [("cached kernels", ours), ("import sklearn.ensemble", theirs)])
    targets.at_most("start-up over importing scikit-learn", ours / theirs, 1)


def main():
    targets, lines = Targets(), []
    for name, dependence in TABLES.items():
        draw = partial(simulate_logistic, d=10, dependence=dependence)
        model = TailClassifier("angular").fit(*draw(10_000))
        lines += compare(name, model, draw(20_000, seed=1)[0], targets)
    print("\nMicroseconds a row, on one thread:\n")
    table(["table", "rows a call", "scikit-learn", "ONNX Runtime", "tailwise"], lines)
    scaling(export(model._model.predictor), draw(1_000_000, seed=2)[0], targets)
    start_up(targets)
    targets.show()


if __name__ == "__main__":
    main()
