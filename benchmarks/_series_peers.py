"""Chronos-2 and GJR-GARCH, run in environments of their own: PEER IN.npz OUT.npz.

The input has a series' ``values`` on a regular grid, the positions of the ``origins``, and the
``horizon``. The output has the forecasts ``found`` at each origin.
"""

import sys
import time
from typing import Any

import numpy as np

QUANTILES = [0.5, 0.9, 0.99]
CONTEXT = 256


def chronos(values: Any, origins: Any, horizon: int) -> dict[str, Any]:
    """Quantiles [origins, horizon, 3] from the target's last values, and one forecast's seconds."""
    import torch
    from chronos import Chronos2Pipeline

    torch.set_num_threads(1)
    model = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
    contexts = [values[max(0, t + 1 - CONTEXT) : t + 1].astype(np.float32) for t in origins]
    found, _ = model.predict_quantiles(contexts, horizon, QUANTILES, batch_size=50)
    seconds = []
    for context in contexts[:15]:
        started = time.perf_counter()
        model.predict_quantiles([context], 1, QUANTILES)
        seconds.append(time.perf_counter() - started)
    return {"found": np.concatenate(found), "seconds": np.median(seconds)}


def garch(values: Any, origins: Any, horizon: int) -> dict[str, Any]:
    """The 0.99 quantile of the sum of the next losses, by filtered historical simulation.

    The parameters are fitted to the values before the first origin.
    """
    from arch import arch_model

    fitted = arch_model(-values[: origins[0]], o=1).fit(disp="off")
    mean, omega, alpha, gamma, beta = fitted.params
    errors = arch_model(-values, o=1).fix(fitted.params)
    random, shocks = np.random.default_rng(0), fitted.std_resid
    variance, error = errors.conditional_volatility[origins, None] ** 2, errors.resid[origins, None]
    total = 0.0
    for _ in range(horizon):
        variance = omega + (alpha + gamma * (error < 0)) * error**2 + beta * variance
        error = np.sqrt(variance) * random.permutation(np.tile(shocks, 2))
        total = total - mean - error
    return {"found": np.quantile(total, 0.99, axis=1)}


if __name__ == "__main__":
    peer, source, output = sys.argv[1:]
    given = np.load(source)
    run = {"chronos": chronos, "garch": garch}[peer]
    np.savez(output, **run(given["values"], given["origins"], int(given["horizon"])))
