"""What a request will cost in bytes and in seconds, estimated before the work is done."""

import time
from collections.abc import Sequence

import numpy as np

from tailwise.contract.options import QUANTILES, EvaluateOptions, PredictOptions
from tailwise.core.arrays import Floats
from tailwise.core.shapley import count_coalitions
from tailwise.model import NUMBER_BYTES, Encoded, Model
from tailwise.tables import Limits

from ._context import Context

_FIRST_SAMPLE, _SAMPLE_SECONDS = 16, 0.1
# What an evaluation's figures take for each row, as measured on the machines of docs/benchmarks.md.
_FIGURES_BYTES, _FIGURES_SECONDS, _QUANTILE_SECONDS = 400, 8e-6, 7e-7
_BALANCE_SECONDS = 4e-6  # of the mean, or of one layer
# A pass over a row's distribution, and each layer or shortfall that the pass gives.
_PASS_SECONDS, _INTEGRAL_SECONDS = 8e-6, 1e-6


def reply_bytes(model: Model, options: PredictOptions) -> int:
    """About how long one row's outputs are as text."""
    size = model.output_bytes + NUMBER_BYTES * options.count_numbers()
    if options.explain:
        longest = max(map(len, names := model.tail_names), default=0)
        size += NUMBER_BYTES * (len(names) + 1) + longest
    if options.reasons:
        size += NUMBER_BYTES * (len(model.schema.columns) + 1)
    return size


def integration_seconds(options: PredictOptions) -> float:
    """The processor time for one row's mean, layers and shortfalls."""
    counts = bool(options.mean), len(options.layers or ()), len(options.shortfalls or ())
    return sum(_PASS_SECONDS + _INTEGRAL_SECONDS * count for count in counts if count)


def prediction_bytes(model: Model, reply_size: int) -> int:
    """The memory to predict one row: its numbers, and its reply as arrays and twice as text."""
    return 8 * (model.predictor.n_features + model.task.n_outputs) + 3 * reply_size


def evaluation_bytes(versions: Sequence[Model], has_inputs: bool = True) -> int:
    """The memory to evaluate on one row, whose numbers and outputs are copied several times."""
    n_features = sum(model.predictor.n_features for model in versions) * has_inputs
    n_outputs = versions[0].task.n_outputs * (1 + len(versions))
    return _FIGURES_BYTES + 24 * n_features + 16 * n_outputs


def check_prediction_size(
    model: Model, n_rows: int, options: PredictOptions, limits: Limits, kept_bytes: int = 0
) -> None:
    """Refuse rows whose reasons, reply or memory would be past a limit."""
    if options.reasons:
        limits.check_reasons(n_rows, len(model.schema.columns))
    size = reply_bytes(model, options) + kept_bytes // max(n_rows, 1)
    limits.check_reply(n_rows, size)
    limits.check_memory(n_rows, prediction_bytes(model, size))


def check_prediction_time(
    model: Model, X: Floats, options: PredictOptions, context: Context
) -> None:
    """Refuse rows that could not be scored, with any reasons, within the time limit."""
    if context.limits.max_seconds is None:
        return
    n_scorings = 1 / context.threads
    if options.reasons:  # which are worked out in blocks too small to share among threads
        n_scorings += count_coalitions(len(model.schema.columns))
    seconds = _row_seconds(model, X, n_scorings, context) + integration_seconds(options)
    context.limits.check_time(len(X), seconds)


def check_evaluation_time(
    versions: Sequence[Encoded], options: EvaluateOptions, context: Context
) -> None:
    """Refuse rows on which the versions could not be scored and judged within the time limit."""
    if context.limits.max_seconds is None:
        return
    n_balances = 1 + len(options.layers or ()) if versions[0].model.task.is_numeric else 0
    seconds = _BALANCE_SECONDS * n_balances
    for model, X, *_ in versions:
        n_quantiles = len(options.quantiles or QUANTILES) if model.task.is_numeric else 0
        seconds += _FIGURES_SECONDS + _QUANTILE_SECONDS * n_quantiles
        seconds += _row_seconds(model, X, 1 / context.threads, context, plain=True)
    context.limits.check_time(len(versions[0].X), seconds)


def _row_seconds(
    model: Model, X: Floats, n_scorings: float, context: Context, plain: bool = False
) -> float:
    """The processor time to score a row of X this many times, from a sample of the rows.

    A call's overhead makes a small sample seem slow. So the sample grows until it shows that the
    work is far within the limit, or until it takes long enough to be believed.
    """
    size, random = _FIRST_SAMPLE, np.random.default_rng(0)
    while True:
        sample, started = X[random.integers(len(X), size=size)], time.thread_time()
        model.predictor.score(sample, plain=plain)
        spent = time.thread_time() - started
        seconds = n_scorings * spent / size
        is_brief = 10 * seconds * len(X) < (context.limits.max_seconds or np.inf)
        # The first sample may also pay for whatever the model prepares on first use.
        if is_brief or (spent > _SAMPLE_SECONDS and size > _FIRST_SAMPLE):
            return seconds
        size *= 2
