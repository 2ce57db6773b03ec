"""How benchmarks.kernels times a scorer. Run as a script, it times ONNX Runtime in the same way.

    python -m benchmarks._kernel_timing FOLDER

FOLDER holds forest.joblib and rows.npy, and gains onnx.npz.
"""

import itertools
import sys
import time
from pathlib import Path

import joblib
import numpy as np

SIZES = (1, 1000)
ROUNDS = 9
_ROUND_SECONDS = 0.2


def batches(rows, size):
    """An endless run of batches, so that no call finds the last one's path in the cache."""
    return itertools.cycle(np.split(rows, len(rows) // size))


def one_round(score, supply):
    """The mean seconds a call."""
    start = time.perf_counter()
    for calls, batch in enumerate(supply, 1):
        score(batch)
        if (elapsed := time.perf_counter() - start) > _ROUND_SECONDS:
            return elapsed / calls
    raise ValueError("the supply of batches ran out")


def best_times(scorers, rows, size):
    """Each scorer's best round. They take turns, so that a busy spell hits them all."""
    turns = [(score, batches(rows, size)) for score in scorers]
    return np.min([[one_round(*turn) for turn in turns] for _ in range(ROUNDS)], axis=0)


def time_onnx(folder):
    import onnxruntime
    from skl2onnx import to_onnx

    rows = np.load(folder / "rows.npy").astype(np.float32)
    graph = to_onnx(joblib.load(folder / "forest.joblib"), rows[:1], options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)

    def score(batch):
        return session.run(["probabilities"], {"X": batch})[0]

    seconds = [best_times([score], rows, size)[0] for size in SIZES]
    version = onnxruntime.__version__
    np.savez(folder / "onnx.npz", seconds=seconds, probability=score(rows)[:, 1], version=version)


if __name__ == "__main__":
    time_onnx(Path(sys.argv[1]))
