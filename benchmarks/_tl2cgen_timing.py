"""Times TL2cgen for benchmarks.base_model: python -m benchmarks._tl2cgen_timing FOLDER

FOLDER holds model.txt and rows.npy, and gains tl2cgen.npz.
"""

import sys
from pathlib import Path

import numpy as np
import tl2cgen
import treelite

from benchmarks._kernel_timing import SIZES, best_times

folder = Path(sys.argv[1])
model = treelite.frontend.load_lightgbm_model(folder / "model.txt")
tl2cgen.export_lib(model, "gcc", folder / "model.so", {"parallel_comp": 8, "quantize": 1})
predictor, rows = tl2cgen.Predictor(folder / "model.so", nthread=1), np.load(folder / "rows.npy")


def score(batch):
    return predictor.predict(tl2cgen.DMatrix(batch))


seconds = [best_times([score], rows, size)[0] for size in SIZES]
np.savez(folder / "tl2cgen.npz", seconds=seconds, probability=score(rows).ravel())
