"""A server's memory over 200 refits of one model: python -m benchmarks.refits"""

import tempfile

import numpy as np

from benchmarks._report import Targets, table
from tests.serving import Server, sample

REFITS = 200
BATCH = 25


def main() -> None:
    megabytes = []
    with tempfile.TemporaryDirectory() as folder, Server(folder, cache_bytes=2**24) as server:
        for draw in range(REFITS):
            X, y = sample(2000, draw)
            server.api.fit(X, y)
            server.api.predict(X)
            fitter = sum(child.memory_info().rss for child in server.process.children())
            megabytes.append((server.process.memory_info().rss / 1e6, fitter / 1e6))
    peaks = np.reshape(megabytes, (-1, BATCH, 2)).max(axis=1)
    table(
        ["refits", "server, MB", "fitting process, MB"],
        [(BATCH * (n + 1), *peak) for n, peak in enumerate(peaks)],
    )
    targets, halfway = Targets(), peaks[len(peaks) // 2 - 1].sum()
    targets.at_most("memory after 200 refits over that after 100", peaks[-1].sum() / halfway, 1.05)
    targets.show()


if __name__ == "__main__":
    main()
